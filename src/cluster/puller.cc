#include "cluster/puller.h"

namespace tammar::internal {

// Gives a producer credit for outputs that have been taken, once a lane is due half its window.
// Thread-safe.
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

void Puller::PullFrom(std::map<PartId, Producer> producers) {
  scope_.network->loop().After({}, [self = shared_from_this(), producers = std::move(producers)] {
    self->SetProducers(producers);
  });
}

void Puller::SetProducers(const std::map<PartId, Producer>& producers) {
  for (const auto& [part, subscription] : subscriptions_) {
    if (!producers.contains(part)) subscription.stream->End("it is no longer wanted");
  }
  std::erase_if(subscriptions_,
                [&](const auto& entry) { return !producers.contains(entry.first); });
  for (const auto& [part, producer] : producers) {
    if (subscriptions_.contains(part)) continue;
    subscriptions_[part].producer = producer;
    Open(part);
  }
}

// A stream that breaks is opened again. If its worker is dead, the coordinator will say so.
void Puller::Open(PartId part) {
  static constexpr std::chrono::milliseconds kRetryInterval{100};
  if (!subscriptions_.contains(part)) return;
  Subscription& subscription = subscriptions_.at(part);
  if (!subscription.unanswered_since) subscription.unanswered_since = Clock::now();
  Subscribe request{.query = scope_.id, .producer = part, .is_final = place_.address.empty()};
  for (const auto& [lane, sources] : subscription.producer.lanes) {
    request.lanes[lane] = received_[lane];
  }
  const auto self = shared_from_this();
  const StreamCallbacks callbacks{
      .on_packet = [self, part](Packet packet) { self->Receive(part, std::move(packet)); },
      .on_end =
          [self, part](const std::string& /*reason*/) {
            self->scope_.network->loop().After(kRetryInterval, [self, part] { self->Open(part); });
          }};
  subscription.stream = scope_.network->Open(subscription.producer.address,
                                             ToPacket(StreamRequest(request)), callbacks);
  subscription.credits = std::make_shared<CreditReturn>(subscription.stream, window_);
}

void Puller::CheckForSilence() {
  const std::chrono::duration<double> patience(scope_.patience_seconds);
  for (auto& [part, subscription] : subscriptions_) {
    std::optional<Clock::time_point>& since = subscription.unanswered_since;
    if (!since || Clock::now() - *since < patience) continue;
    since = Clock::now();
    scope_.report(Unreachable{place_.id, part});
  }
}

void Puller::Receive(PartId part, Packet packet) {
  subscriptions_.at(part).unanswered_since.reset();
  if (packet.head.empty()) return;
  const std::shared_ptr<Scheduler> scheduler = scheduler_.lock();
  if (!scheduler) return;
  try {
    std::optional<Arrival> arrival = Unpack(subscriptions_.at(part), std::move(packet));
    if (arrival) scheduler->Receive(*std::move(arrival));
  } catch (...) {
    scheduler->Cancel(std::current_exception());
  }
}

// Nothing if an earlier attempt of the producer has sent this output.
std::optional<Arrival> Puller::Unpack(Subscription& subscription, Packet packet) {
  const auto label = FromBytes<Label>(packet.head);
  if (!label.error.empty()) Fail(Fault::kIo, label.error);
  const auto sources = subscription.producer.lanes.find(label.lane);
  if (sources == subscription.producer.lanes.end() || !sources->second.Has(label.source)) {
    Archive::FailMalformed();
  }
  const Graph& graph = *scope_.graph;
  const int home = place_.shard % graph.shards;
  const int target = label.lane.target + (place_.shard - home) * graph.task_channels;
  Arrival arrival{{label.lane.edge, label.source, target, label.sequence}, label.ends_shard};
  if (label.ends_shard) return arrival;

  SchemaPtr& schema = subscription.schemas[label.lane.edge];
  if (label.schema) schema = label.schema;
  uint64_t& count = received_[label.lane][label.source];
  if (!schema || !packet.body || label.sequence > count) Archive::FailMalformed();
  arrival.release = [credits = subscription.credits, lane = label.lane, bytes = label.bytes] {
    credits->Add(lane, bytes);
  };
  if (label.sequence < count) {
    arrival.release();
    return std::nullopt;
  }
  ++count;
  arrival.parcel.output = {
      EncodedBatch{schema, label.rows, std::move(packet.body), label.plain_size}, label.bytes,
      label.origin, label.mark};
  return arrival;
}

}  // namespace tammar::internal
