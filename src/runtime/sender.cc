#include "runtime/sender.h"

#include <algorithm>

namespace tammar::internal {
namespace {

// An output is sealed once it has this many bytes.
constexpr size_t kOutputBytes = size_t{1} << 20;
// A larger batch is cut in half until it fits.
constexpr size_t kLargestBatchBytes = 2 * kOutputBytes;
// The same limit for an edge that keeps batches as they were emitted.
constexpr size_t kLargestKeptBatchBytes = 64 * kOutputBytes;
// The rows that wait in a sender take at most as much as this many full queues.
constexpr size_t kOpenQueues = 2;

}  // namespace

Sender::EdgeOperators::EdgeOperators(std::vector<OperatorSpecPtr> specs, ChannelContext& context,
                                     Emit emit)
    : specs_(std::move(specs)), meters_(specs_.size()), emit_(std::move(emit)) {
  std::erase(specs_, nullptr);
  if (specs_.empty()) return;
  pipeline_.emplace(specs_, meters_, context);
  Drain();
}

void Sender::EdgeOperators::Push(Batch batch) {
  if (!pipeline_) return emit_(std::move(batch));
  pipeline_->Push(std::move(batch), 0);
  Drain();
}

void Sender::EdgeOperators::Finish() {
  if (!pipeline_) return;
  pipeline_->Finish(0);
  Drain();
}

void Sender::EdgeOperators::Drain() {
  while (true) {
    Batch batch;
    const Poll poll = pipeline_->Pull(batch);
    if (poll == Poll::kNeedsInput || poll == Poll::kFinished) return;
    TAMMAR_CHECK(poll != Poll::kBlocked);
    if (poll == Poll::kOutput) emit_(std::move(batch));
  }
}

Sender::Sender(const Edge& edge, const Partitioner& partitioner, size_t id, SenderPlace place,
               size_t output_rows, ChannelContext& context, std::deque<RoutedOutput>& outbox,
               std::function<void(const Batch&)> learn_types)
    : edge_(edge),
      partitioner_(partitioner),
      id_(id),
      place_(place),
      output_rows_(output_rows),
      context_(context),
      outbox_(outbox),
      learn_types_(std::move(learn_types)),
      sent_(place.targets),
      marks_sent_(edge.is_ordered() ? place.targets : 0) {
  if (!edge.adaptive) MakeRouter();
}

void Sender::MakeRouter() {
  router_.emplace(partitioner_, place_.source, place_.sources, place_.targets);
  open_outputs_.resize(router_->partitions());
}

// The edge's functions run after the routing, unless the partitioner needs a column that only they
// can make.
void Sender::OpenOperators(const Schema& schema) {
  const bool has_keys = std::ranges::all_of(
      partitioner_.keys, [&](const std::string& key) { return schema.Find(key).has_value(); });
  std::vector<OperatorSpecPtr> before = {edge_.filter};
  std::vector<OperatorSpecPtr> after;
  std::ranges::copy(edge_.functions, std::back_inserter(has_keys ? after : before));
  after.push_back(edge_.projection);
  for (int partition = 0; partition < partitions(); ++partition) {
    after_routing_.push_back(std::make_unique<EdgeOperators>(
        after, context_, [this, partition](const Batch& batch) { Pack(partition, batch); }));
  }
  before_routing_ = std::make_unique<EdgeOperators>(before, context_,
                                                    [this](const Batch& batch) { Route(batch); });
}

void Sender::Send(Batch batch) {
  if (!router_) MakeRouter();
  if (!before_routing_) OpenOperators(*batch.schema);
  if (!edge_.is_ordered()) return before_routing_->Push(std::move(batch));
  schema_ = batch.schema;
  const Mark last = batch.rows == 0 ? mark_ : Mark::At(batch, batch.rows - 1);
  before_routing_->Push(std::move(batch));
  mark_ = std::max(mark_, last);
  // A target that gets few rows needs a new watermark before the other targets' inboxes fill up.
  if (2 * bytes_since_flush_ > context_.settings().queue_bytes) Flush();
}

void Sender::Route(const Batch& batch) {
  // An empty batch goes nowhere, but tells the edge its schema.
  if (batch.rows == 0) return after_routing_[0]->Push(batch);
  for (RoutedBatch& routed : router_->Route(batch)) {
    after_routing_[routed.target]->Push(std::move(routed.batch));
  }
  if (edge_.fills_outputs && open_bytes_ / kOpenQueues > context_.settings().queue_bytes) {
    SealFullest();
  }
}

// Appends rows to the partition's open output, and seals that when it is full.
void Sender::Pack(int partition, const Batch& batch) {
  // Where types are undeclared, two batches may have different ones, and so cannot be merged.
  const bool keeps_batches = edge_.keeps_batches || !edge_.untyped_code.empty();
  const size_t bytes = batch.Bytes();
  if (bytes > (keeps_batches ? kLargestKeptBatchBytes : kLargestBatchBytes) && batch.rows > 1) {
    const size_t half = batch.rows / 2;
    Pack(partition, batch.Slice(0, half));
    Pack(partition, batch.Slice(half, batch.rows - half));
    return;
  }
  learn_types_(batch);
  if (batch.rows == 0) return;
  std::optional<BatchBuilder>& open = open_outputs_[partition];
  if (open && open->rows() + batch.rows > output_rows_) Seal(partition);
  if (!open) open.emplace(batch.schema);
  const size_t bytes_before = open->bytes();
  open->Append(batch);
  const size_t bytes_after = open->bytes();
  open_bytes_ += bytes_after - bytes_before;
  if (keeps_batches || 2 * open->rows() > output_rows_ || bytes_after >= kOutputBytes) {
    Seal(partition);
  }
}

void Sender::Seal(int partition) {
  std::optional<BatchBuilder>& open = open_outputs_[partition];
  if (!open) return;
  open_bytes_ -= open->bytes();
  // Every output has a fixed cost, so that even those without columns fill an inbox.
  constexpr size_t kOverheadBytes = 256;
  const size_t bytes = open->bytes() + kOverheadBytes;
  const size_t origin = edge_.fills_outputs ? SIZE_MAX : context_.origin();
  const Output output{open->Finish(), bytes, origin, mark_};
  open.reset();
  ++batches_sealed_;
  for (const int target : router_->NextTargets(partition)) {
    outbox_.push_back({id_, context_.channel(), place_.first_target + target, sent_[target], output,
                       batches_sealed_});
    ++sent_[target];
  }
  if (edge_.is_ordered()) marks_sent_[partition] = mark_;
  bytes_since_flush_ += bytes;
}

// Seals the outputs of at least the average size. The others go on filling.
void Sender::SealFullest() {
  const size_t average = open_bytes_ / open_outputs_.size();
  for (int partition = 0; partition < partitions(); ++partition) {
    const std::optional<BatchBuilder>& open = open_outputs_[partition];
    if (open && open->bytes() >= average) Seal(partition);
  }
}

void Sender::EndStep(Mark watermark) {
  if (!edge_.fills_outputs) Flush(watermark);
}

void Sender::Flush(Mark watermark) {
  mark_ = std::max(mark_, watermark);
  for (int partition = 0; partition < partitions(); ++partition) Seal(partition);
  if (schema_) SendMarks();
  bytes_since_flush_ = 0;
}

// Sends an output without rows to each target that has not had the latest watermark.
void Sender::SendMarks() {
  const ChannelRange targets =
      edge_.Partners(context_.channel(), context_.channels(), partitions());
  for (int target = targets.first; target < targets.end; ++target) {
    if (marks_sent_[target] == mark_) continue;
    open_outputs_[target].emplace(schema_);
    Seal(target);
  }
}

bool Sender::Save(Checkpoint& checkpoint, Archive& state) {
  if (edge_.adaptive) return false;
  for (int target = 0; target < std::ssize(sent_); ++target) {
    if (sent_[target] > 0) checkpoint.sent[{id_, target}] = sent_[target];
  }
  state(router_->round_robin(), schema_, mark_, marks_sent_);
  return edge_.functions.empty();
}

void Sender::Restore(const Checkpoint& checkpoint, Archive& state) {
  for (const auto& [lane, count] : checkpoint.sent) {
    if (lane.first == id_) sent_.at(lane.second) = count;
  }
  state(router_->round_robin(), schema_, mark_, marks_sent_);
}

void Sender::Finish() {
  if (before_routing_) before_routing_->Finish();
  for (const auto& operators : after_routing_) operators->Finish();
  Flush(Mark::End());
}

}  // namespace tammar::internal
