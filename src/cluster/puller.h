#pragma once

#include "cluster/query_scope.h"
#include "runtime/scheduler.h"

namespace tammar::internal {

/// Gets a fragment's input from other fragments, over one stream to each.
///
/// It counts the outputs that it has had from each source channel. The counts outlive the streams,
/// so when a stream breaks or a replay replaces a producer, the new subscription goes on where the
/// old one stopped, and each output reaches the scheduler once. All its work is done on the
/// network's thread.
class Puller : public std::enable_shared_from_this<Puller> {
 public:
  /// `window` is that of the producers' OutputStores.
  Puller(QueryScope scope, FragmentPlacement place, size_t window,
         std::weak_ptr<Scheduler> scheduler)
      : scope_(std::move(scope)),
        place_(std::move(place)),
        window_(window),
        scheduler_(std::move(scheduler)) {}

  struct Producer {
    std::string address;
    /// The lanes to pull, each with the producer's channels that feed it. A channel of an extra
    /// task pulls the lanes of its home (Graph::HomeOf).
    std::map<Lane, ChannelRange> lanes;
  };

  /// Starts the streams that are new, and ends the ones that are not listed. Any thread may call
  /// it, and it never waits.
  void PullFrom(std::map<FragmentId, Producer> producers);
  /// Reports the producers that have not accepted a subscription for too long. Call it
  /// periodically, on the network's thread.
  void CheckForSilence();

 private:
  using Clock = std::chrono::steady_clock;
  class CreditReturn;
  struct Subscription {
    Producer producer;
    std::shared_ptr<PacketStream> stream;
    std::shared_ptr<CreditReturn> credits;
    std::optional<Clock::time_point> unanswered_since;
    // The last schema that the stream has sent for each edge.
    std::map<size_t, SchemaPtr> schemas;
  };

  void SetProducers(const std::map<FragmentId, Producer>& producers);
  void Open(FragmentId fragment);
  void Receive(FragmentId fragment, Packet packet);
  std::optional<IncomingOutput> Unpack(Subscription& subscription, Packet packet);

  const QueryScope scope_;
  const FragmentPlacement place_;
  const size_t window_;
  const std::weak_ptr<Scheduler> scheduler_;
  std::map<FragmentId, Subscription> subscriptions_;
  // How many outputs have been passed on, by lane and source channel.
  std::map<Lane, std::map<int, uint64_t>> received_;
};

}  // namespace tammar::internal
