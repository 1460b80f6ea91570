#pragma once

#include "cluster/messages.h"
#include "net/network.h"
#include "runtime/scheduler.h"

namespace tammar::internal {

/// A part's input from other parts. It keeps one stream open to each, and passes every output on
/// once, whichever attempt of its producer sends it. All its work is on the network's thread.
class Puller : public std::enable_shared_from_this<Puller> {
 public:
  /// `window` is that of the producers' OutputStores.
  Puller(QueryId query, size_t window, std::shared_ptr<Network> network,
         std::weak_ptr<Scheduler> scheduler)
      : query_(query),
        window_(window),
        network_(std::move(network)),
        scheduler_(std::move(scheduler)) {}

  struct Producer {
    std::string address;
    /// With the source channels that the producer has for each.
    std::map<Lane, ChannelRange> lanes;
  };

  /// Starts the streams that are new, and ends the ones that are not listed. Any thread may call
  /// it, and it never waits.
  void PullFrom(std::map<PartId, Producer> producers);

 private:
  class CreditReturn;
  struct Subscription {
    Producer producer;
    std::shared_ptr<PacketStream> stream;
    std::shared_ptr<CreditReturn> credits;
    std::map<size_t, SchemaPtr> schemas;  // By edge, the last that the stream has told.
  };

  void SetProducers(const std::map<PartId, Producer>& producers);
  void Open(PartId part);
  void Receive(PartId part, Packet packet);
  std::optional<Arrival> Unpack(Subscription& subscription, Packet packet);

  const QueryId query_;
  const size_t window_;
  const std::shared_ptr<Network> network_;
  const std::weak_ptr<Scheduler> scheduler_;
  std::map<PartId, Subscription> subscriptions_;
  std::map<Lane, std::map<int, uint64_t>> received_;
};

}  // namespace tammar::internal
