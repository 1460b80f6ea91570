#include "cluster/puller.h"

namespace tammar::internal {

// Gathers the credit for outputs that have been taken, and returns it to the producer once some
// lane is owed half its window. Thread-safe.
class Puller::CreditReturn {
 public:
  CreditReturn(std::shared_ptr<PacketStream> stream, size_t window)
      : stream_(std::move(stream)), window_(window) {}

  void Add(const Lane& lane, size_t bytes) {
    const std::scoped_lock lock(mutex_);
    due_[lane] += bytes;
    if (2 * due_[lane] < window_) return;
    stream_->Send({{ToBytes(due_)}});
    due_.clear();
  }

 private:
  const std::shared_ptr<PacketStream> stream_;
  const size_t window_;
  std::mutex mutex_;
  Credits due_;
};

void Puller::PullFrom(std::map<FragmentId, Producer> producers) {
  scope_.network->loop().After({}, [self = shared_from_this(), producers = std::move(producers)] {
    self->SetProducers(producers);
  });
}

void Puller::SetProducers(const std::map<FragmentId, Producer>& producers) {
  for (const auto& [fragment, subscription] : subscriptions_) {
    if (!producers.contains(fragment)) subscription.stream->End("it is no longer wanted");
  }
  std::erase_if(subscriptions_,
                [&](const auto& entry) { return !producers.contains(entry.first); });
  for (const auto& [fragment, producer] : producers) {
    if (subscriptions_.contains(fragment)) continue;
    subscriptions_[fragment].producer = producer;
    Open(fragment);
  }
}

// A stream that breaks is opened again. If its worker is dead, the coordinator will say so.
void Puller::Open(FragmentId fragment) {
  static constexpr std::chrono::milliseconds kRetryInterval{100};
  if (!subscriptions_.contains(fragment)) return;
  Subscription& subscription = subscriptions_.at(fragment);
  if (!subscription.unanswered_since) subscription.unanswered_since = Clock::now();
  Subscribe request{.query = scope_.id, .producer = fragment, .is_final = place_.address.empty()};
  for (const auto& [lane, sources] : subscription.producer.lanes) {
    request.lanes[lane] = received_[lane];
  }
  const auto self = shared_from_this();
  const StreamCallbacks callbacks{
      .on_packet = [self, fragment](Packet packet) { self->Receive(fragment, std::move(packet)); },
      .on_end =
          [self, fragment](const std::string& /*reason*/) {
            self->scope_.network->loop().After(kRetryInterval,
                                               [self, fragment] { self->Open(fragment); });
          }};
  subscription.stream = scope_.network->Open(subscription.producer.address,
                                             ToPacket(StreamRequest(request)), callbacks);
  subscription.credits = std::make_shared<CreditReturn>(subscription.stream, window_);
}

void Puller::CheckForSilence() {
  const std::chrono::duration<double> timeout(scope_.peer_timeout_seconds);
  for (auto& [fragment, subscription] : subscriptions_) {
    std::optional<Clock::time_point>& since = subscription.unanswered_since;
    if (!since || Clock::now() - *since < timeout) continue;
    since = Clock::now();
    scope_.report(Unreachable{place_.id, fragment});
  }
}

void Puller::Receive(FragmentId fragment, Packet packet) {
  subscriptions_.at(fragment).unanswered_since.reset();
  // An empty packet only accepts the subscription.
  if (packet.head.empty()) return;
  const std::shared_ptr<Scheduler> scheduler = scheduler_.lock();
  if (!scheduler) return;
  try {
    std::optional<IncomingOutput> incoming = Unpack(subscriptions_.at(fragment), std::move(packet));
    if (incoming) scheduler->Receive(*std::move(incoming));
  } catch (...) {
    scheduler->Cancel(std::current_exception());
  }
}

// Returns nothing if this output has come before, from an earlier attempt of the producer.
std::optional<IncomingOutput> Puller::Unpack(Subscription& subscription, Packet packet) {
  const auto header = FromBytes<OutputHeader>(packet.head);
  if (!header.error.empty()) Fail(Fault::kIo, header.error);
  const auto sources = subscription.producer.lanes.find(header.lane);
  if (sources == subscription.producer.lanes.end() || !sources->second.Has(header.source)) {
    Archive::FailMalformed();
  }
  const Graph& graph = *scope_.graph;
  // In an extra task, the lane names the home channel. The target is the channel that stands in for
  // it.
  const int home = place_.shard % graph.shards;
  const int target = header.lane.target + (place_.shard - home) * graph.task_channels;
  IncomingOutput incoming{{header.lane.edge, header.source, target, header.sequence},
                          header.ends_shard};
  if (header.ends_shard) return incoming;

  SchemaPtr& schema = subscription.schemas[header.lane.edge];
  if (header.schema) schema = header.schema;
  uint64_t& count = received_[header.lane][header.source];
  if (!schema || !packet.body || header.sequence > count) Archive::FailMalformed();
  incoming.release = [credits = subscription.credits, lane = header.lane, bytes = header.bytes] {
    credits->Add(lane, bytes);
  };
  if (header.sequence < count) {
    incoming.release();
    return std::nullopt;
  }
  ++count;
  incoming.routed.output = {
      EncodedBatch{schema, header.rows, std::move(packet.body), header.plain_size}, header.bytes,
      header.origin, header.mark};
  return incoming;
}

}  // namespace tammar::internal
