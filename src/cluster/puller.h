#pragma once

#include "cluster/query_scope.h"
#include "runtime/scheduler.h"

namespace tammar::internal {

/// A part's input from other parts. It keeps one stream open to each, and passes every output on
/// once, whichever attempt of its producer sends it. All its work is on the network's thread.
class Puller : public std::enable_shared_from_this<Puller> {
 public:
  /// `window` is that of the producers' OutputStores.
  Puller(QueryScope scope, PartPlace place, size_t window, std::weak_ptr<Scheduler> scheduler)
      : scope_(std::move(scope)),
        place_(std::move(place)),
        window_(window),
        scheduler_(std::move(scheduler)) {}

  struct Producer {
    std::string address;
    /// With the source channels that the producer has for each. A further task takes the lanes of
    /// its home (Graph::HomeOf).
    std::map<Lane, ChannelRange> lanes;
  };

  /// Starts the streams that are new, and ends the ones that are not listed. Any thread may call
  /// it, and it never waits.
  void PullFrom(std::map<PartId, Producer> producers);
  /// On the network's thread, now and then. It tells the coordinator of producers that have not
  /// answered for too long.
  void CheckForSilence();

 private:
  using Clock = std::chrono::steady_clock;
  class CreditReturn;
  struct Subscription {
    Producer producer;
    std::shared_ptr<PacketStream> stream;
    std::shared_ptr<CreditReturn> credits;
    std::optional<Clock::time_point> unanswered_since;
    std::map<size_t, SchemaPtr> schemas;  // By edge, the last that the stream has told.
  };

  void SetProducers(const std::map<PartId, Producer>& producers);
  void Open(PartId part);
  void Receive(PartId part, Packet packet);
  std::optional<Arrival> Unpack(Subscription& subscription, Packet packet);

  const QueryScope scope_;
  const PartPlace place_;
  const size_t window_;
  const std::weak_ptr<Scheduler> scheduler_;
  std::map<PartId, Subscription> subscriptions_;
  std::map<Lane, std::map<int, uint64_t>> received_;
};

}  // namespace tammar::internal
