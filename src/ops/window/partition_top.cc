// Each partition has a heap of the best ordinals that it has seen, with the worst of them on top. A
// row is held if it is no worse than that. Once enough new rows have come, the held ones are pruned
// against the heaps again.
#include "ops/window/partition_top.h"

#include "expr/evaluator.h"
#include "graph/order.h"
#include "graph/pending_input.h"
#include "ops/aggregate/group_table.h"
#include "ops/common/batch_columns.h"
#include "ops/common/column_access.h"
#include "ops/common/memory_pressure.h"
#include "ops/common/row_order.h"

namespace tammar::internal {
namespace {

void ReplaceWorst(std::span<int64_t> heap, int64_t ordinal) {
  size_t at = 0;
  for (size_t child = 1; child < heap.size(); child = 2 * at + 1) {
    if (child + 1 < heap.size() && heap[child + 1] > heap[child]) ++child;
    if (heap[child] <= ordinal) break;
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = ordinal;
}

class PartitionTop final : public Operator {
 public:
  PartitionTop(const PartitionTopOptions& options, ChannelContext& context, MemoryMeter& meter)
      : options_(options), context_(context), reservation_(*context.run().memory, meter) {}

  void Push(Batch batch, int /*stream*/) override {
    if (!held_) Bind(*batch.schema);
    const int64_t origin = OriginAsInteger(context_);
    std::vector<int64_t> ordinals =
        has_given_up_ ? std::vector<int64_t>() : OrdinalsOfRows(batch, origin);
    batch.columns.push_back(Value::Integer(TypeId::kInt64, origin).Repeat(batch.rows));
    batch.schema = held_->schema();
    if (has_given_up_) {
      output_.Set(std::move(batch));
      return;
    }
    if (batch.rows > 0) Hold(batch, ordinals);
    if (held_->rows() >= next_prune_) Prune();
    const size_t bytes = held_->bytes() + (groups_ ? groups_->bytes() : 0) +
                         heaps_.size() * sizeof(int64_t) + candidates_.size() * sizeof(Candidate);
    const bool must_release = MustRelease(context_, reservation_, bytes);
    if (must_release || has_given_up_) Release();
  }

  void Finish(int /*stream*/) override {
    has_ended_ = true;
    if (held_ && !has_given_up_) Release();
  }

  Poll Pull(Batch& out) override {
    if (output_.has_rows()) {
      out = output_.Take(context_.settings().batch_rows);
    } else if (held_ && !has_emitted_) {
      out = Batch::Empty(held_->schema());
    } else {
      return has_ended_ ? Poll::kFinished : Poll::kNeedsInput;
    }
    has_emitted_ = true;
    return Poll::kOutput;
  }

 private:
  struct Candidate {
    int64_t ordinal;
    uint32_t group;
  };

  size_t MinRowsToPrune() const {
    constexpr size_t kBatches = 16;
    return kBatches * context_.settings().batch_rows;
  }

  void Bind(const Schema& input) {
    held_.emplace(WithAddedFields(input, {{options_.origin_column, TypeId::kInt64}}));
    partition_ = input.IndicesOf(options_.partition);
    if (options_.key) key_.emplace(std::vector{options_.key->expr}, input);
    next_prune_ = MinRowsToPrune();
  }

  // Returns an ordinal for each row. A row with a lower ordinal sorts earlier.
  std::vector<int64_t> OrdinalsOfRows(const Batch& batch, int64_t origin) {
    if (!key_) {
      std::vector<int64_t> ordinals(batch.rows, INT64_MAX);
      // An unknown origin is the same for all rows.
      const int64_t high = origin == INT64_MAX ? INT32_MAX : origin;
      for (size_t row = 0; row < batch.rows; ++row) {
        ordinals[row] =
            high << 32 | static_cast<int64_t>(std::min<size_t>(seen_ + row, UINT32_MAX));
      }
      return ordinals;
    }
    const VectorPtr ordinals =
        Ordinals(key_->Evaluate(batch)[0], options_.key->descending, options_.key->nulls_first);
    return {ordinals->values<int64_t>(), ordinals->values<int64_t>() + batch.rows};
  }

  int64_t WorstOf(uint32_t group) const { return heaps_[group * options_.rows]; }

  void Hold(const Batch& batch, std::span<const int64_t> ordinals) {
    std::vector<Column> keys;
    for (const size_t column : partition_) keys.push_back(batch.columns[column]);
    if (keys.empty()) keys.push_back(Value::Bool(true).Repeat(batch.rows));
    if (!groups_) groups_.emplace(TypesOf(keys), context_.settings().collide_hashes);
    const uint32_t* groups = groups_->Assign(keys);
    heaps_.resize(groups_->size() * options_.rows, INT64_MAX);
    constexpr size_t kPrefetchDistance = 16;
    for (size_t row = 0; row < batch.rows; ++row) {
      const size_t ahead = std::min(row + kPrefetchDistance, batch.rows - 1);
      __builtin_prefetch(&heaps_[groups[ahead] * options_.rows]);
      if (ordinals[row] >= WorstOf(groups[row])) continue;
      ReplaceWorst(std::span(heaps_).subspan(groups[row] * options_.rows, options_.rows),
                   ordinals[row]);
    }
    std::vector<uint32_t> kept;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if (ordinals[row] > WorstOf(groups[row])) continue;
      kept.push_back(row);
      candidates_.push_back({ordinals[row], groups[row]});
    }
    held_->Append(batch, kept);
    seen_ += batch.rows;
  }

  // Takes the held rows that are still among the best.
  Batch TakeSurvivors() {
    const auto survivors = Indices::Make(candidates_.size());
    size_t count = 0;
    for (uint32_t row = 0; row < survivors->size(); ++row) {
      const Candidate candidate = candidates_[row];
      candidates_[count] = candidate;
      survivors->data()[count] = row;
      count += candidate.ordinal <= WorstOf(candidate.group) ? 1 : 0;
    }
    candidates_.resize(count);
    survivors->Truncate(count);
    return held_->Finish().Select(survivors);
  }

  void Prune() {
    constexpr double kFutileShare = 0.98;
    held_->Append(TakeSurvivors());
    next_prune_ = 3 * held_->rows() + MinRowsToPrune();
    has_given_up_ = seen_ >= 2 * MinRowsToPrune() &&
                    static_cast<double>(held_->rows()) > kFutileShare * static_cast<double>(seen_);
  }

  // Emits the held rows and forgets the heaps, which only lets more rows through later.
  void Release() {
    output_.Set(TakeSurvivors());
    groups_.reset();
    heaps_ = {};
    candidates_ = {};
    next_prune_ = MinRowsToPrune();
    reservation_.Resize(0);
  }

  const PartitionTopOptions& options_;
  ChannelContext& context_;
  Reservation reservation_;
  std::vector<size_t> partition_;
  std::optional<Evaluator> key_;

  std::optional<GroupTable> groups_;
  std::vector<int64_t> heaps_;
  std::optional<BatchBuilder> held_;
  std::vector<Candidate> candidates_;  // One for each held row.
  size_t seen_ = 0;
  size_t next_prune_ = 0;
  bool has_given_up_ = false;

  PendingInput output_;
  bool has_emitted_ = false;
  bool has_ended_ = false;
};

}  // namespace

OperatorSpecPtr PartitionTopSpec(PartitionTopOptions options) {
  std::string description = Cat("Keep the top ", options.rows);
  if (!options.partition.empty()) description += Cat(" per ", JoinText(options.partition));
  return MakeOperatorSpec<PartitionTop>(std::move(description), std::move(options));
}

}  // namespace tammar::internal
