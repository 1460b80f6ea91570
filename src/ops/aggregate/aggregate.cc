#include "ops/aggregate/aggregate.h"

#include "expr/print.h"
#include "graph/pending_input.h"
#include "ops/aggregate/grouped_state.h"
#include "ops/aggregate/large_group.h"
#include "ops/common/memory_pressure.h"
#include "ops/spill/spill_rounds.h"

namespace tammar::internal {
namespace {

// What the partial and the final aggregation have in common.
class Aggregation : public Operator {
 public:
  Aggregation(const AggregateOptions& options, ChannelContext& context, MemoryMeter& meter)
      : options_(options), context_(context), reservation_(*context.run().memory, meter) {}

  void Push(Batch batch, int /*stream*/) final {
    if (!state_) state_.emplace(options_, *batch.schema, options_.mode.takes_state, context_.run());
    input_.Set(std::move(batch));
  }
  void Finish(int /*stream*/) override { has_ended_ = true; }

 protected:
  Poll AwaitInput() const { return input_.has_rows() ? Poll::kYield : Poll::kNeedsInput; }

  Batch Drain(size_t count) {
    // The size of a group is measured once, since the average changes as groups leave.
    if (!state_->is_draining()) group_bytes_ = state_->value_bytes() / (state_->groups() + 1);
    Batch batch = state_->Drain(RowsInBatch(count, group_bytes_));
    if (!state_->is_draining()) reservation_.Resize(0);
    return batch;
  }

  const AggregateOptions& options_;
  ChannelContext& context_;
  Reservation reservation_;
  std::optional<GroupedState> state_;
  PendingInput input_;
  size_t group_bytes_ = 0;
  bool has_ended_ = false;
};

// Gives state. It reduces as many groups as fit in the cache and then emits them, so it never
// spills.
class PartialAggregation final : public Aggregation {
 public:
  using Aggregation::Aggregation;

  Poll Pull(Batch& out) override {
    if (!state_) return has_ended_ ? Poll::kFinished : Poll::kNeedsInput;
    if (state_->is_draining()) return Emit(Drain(context_.settings().batch_rows), out);
    if (input_.has_rows()) return rows_to_pass_ > 0 ? Pass(out) : Reduce(out);
    if (!has_ended_) return Poll::kNeedsInput;
    return rows_held_ > 0 || !has_emitted_ ? Flush(out) : Poll::kFinished;
  }

 private:
  static constexpr size_t kMaxGroups = size_t{1} << 18;
  static constexpr size_t kEarlyGroups = size_t{1} << 14;
  static constexpr size_t kMaxBytes = size_t{16} << 20;
  // After a table that did not reduce its rows, this many times as many rows pass ungrouped.
  static constexpr size_t kPause = 16;
  // The groups for each 100 rows above which a table counts as not reducing its rows, and above
  // which the first table is given up early.
  static constexpr size_t kPoorReduction = 80;
  static constexpr size_t kNoReduction = 99;

  Poll Reduce(Batch& out) {
    const Batch batch = input_.Take();
    state_->Add(batch);
    rows_held_ += batch.rows;
    const bool is_refused = MustRelease(context_, reservation_, state_->bytes());
    const bool is_full = state_->groups() >= kMaxGroups || state_->value_bytes() >= kMaxBytes;
    if (is_full) has_sorted_input_ = state_->is_clustered();
    if (!is_full && !is_refused && !IsNotWorthFilling()) return AwaitInput();
    if (!options_.keys.empty() && state_->groups() * 100 > rows_held_ * kPoorReduction) {
      rows_to_pass_ = kPause * rows_held_;
    }
    return Flush(out);
  }

  // Whether to emit the table before it is full, since more rows would not be reduced by it.
  bool IsNotWorthFilling() const {
    if (state_->groups() < kEarlyGroups) return false;
    if (has_sorted_input_ && state_->is_clustered()) return true;
    // If random keys repeat so seldom, there are far more of them than a table holds. But keys may
    // also come in cycles, so only the first table is judged by this.
    return !has_emitted_ && state_->groups() * 100 > rows_held_ * kNoReduction;
  }

  Poll Pass(Batch& out) {
    const Batch batch = input_.Take(context_.settings().batch_rows);
    rows_to_pass_ -= std::min(rows_to_pass_, batch.rows);
    return Emit(state_->Convert(batch), out);
  }

  Poll Flush(Batch& out) {
    rows_held_ = 0;
    return Emit(Drain(context_.settings().batch_rows), out);
  }

  Poll Emit(Batch batch, Batch& out) {
    out = std::move(batch);
    has_emitted_ = true;
    return Poll::kOutput;
  }

  size_t rows_held_ = 0;
  size_t rows_to_pass_ = 0;
  bool has_sorted_input_ = false;  // The keys of the last full table were clustered.
  bool has_emitted_ = false;
};

// Gives values. It works in rounds: first the input, then each partition that was spilled. A round
// either emits all its groups or spills them all. The exception is a group that is too large by
// itself, which becomes a LargeGroup and is emitted at the end of its round.
class FinalAggregation final : public Aggregation {
 public:
  FinalAggregation(const AggregateOptions& options, ChannelContext& context, MemoryMeter& meter)
      : Aggregation(options, context, meter), meter_(meter) {}

  void Finish(int stream) override {
    Aggregation::Finish(stream);
    if (!state_ && options_.keys.empty()) {
      state_.emplace(options_, NullInput(), false, context_.run());
    }
  }

  Poll Pull(Batch& out) override {
    if (!state_) return has_ended_ ? Poll::kFinished : Poll::kNeedsInput;
    if (is_spilling_) return SpillSome();
    if (input_.has_rows()) {
      state_->Add(input_.Take());
      CheckMemory();
      return is_spilling_ ? Poll::kYield : AwaitInput();
    }
    if (!has_ended_) return Poll::kNeedsInput;
    if (spill_.has_unread()) {
      state_->AddState(spill_.Read());
      if (spill_.has_unread()) CheckMemory();
      return Poll::kYield;
    }
    if (is_round_over_ && large_) {
      out = large_->Finish();
      large_.reset();
      return Poll::kOutput;
    }
    if (is_round_over_) {
      is_round_over_ = !spill_.OpenNext();
      return is_round_over_ ? Poll::kFinished : Poll::kYield;
    }
    if (spill_.has_written()) {
      SpillSome();
      is_round_over_ = true;
      return Poll::kYield;
    }
    out = state_->Finish(DrainOthers(context_.settings().batch_rows));
    is_round_over_ = !state_->is_draining();
    return Poll::kOutput;
  }

 private:
  // Stands in for the schema of a stream that had no batch.
  Schema NullInput() const {
    NameSet names;
    for (const NamedAggregate& aggregate : options_.aggregates) {
      CollectColumns(AggregateRef(aggregate.call), names);
    }
    std::vector<Field> fields;
    for (const std::string& name : names) fields.push_back({name, TypeId::kNull});
    return Schema(std::move(fields));
  }

  // Decides whether the groups must be spilled.
  void CheckMemory() {
    // Rows that the groups keep are copied and sorted on their way out.
    constexpr size_t kCopiesOfKeptRows = 4;
    const bool keeps_rows = state_->aggregator().keeps_rows();
    const size_t bytes = state_->bytes() * (keeps_rows ? kCopiesOfKeptRows : 1);
    const bool must_release = MustRelease(context_, reservation_, bytes);
    const bool can_release = state_->groups() > 1 ? spill_.can_split() : keeps_rows;
    is_spilling_ = must_release && can_release;
    // A group can leave the table only while none of its state has been spilled.
    seeks_large_group_ = is_spilling_ && keeps_rows && !spill_.has_written();
  }

  // Drains the state of up to `count` groups, except that of the large group, which absorbs its
  // own.
  Batch DrainOthers(size_t count) {
    Batch state = Drain(count);
    if (seeks_large_group_ && !large_) {
      large_ = LargeGroup::Find(options_, state_->aggregator(), state, context_, meter_);
    }
    return large_ ? large_->Absorb(state) : state;
  }

  Poll SpillSome() {
    const Batch state = DrainOthers(SpillRounds::kWriteRows);
    if (state.rows > 0) spill_.Write(state, std::span(state.columns).first(options_.keys.size()));
    is_spilling_ = state_->is_draining();
    seeks_large_group_ &= is_spilling_;
    return Poll::kYield;
  }

  MemoryMeter& meter_;
  SpillRounds spill_{context_.run()};
  std::unique_ptr<LargeGroup> large_;
  bool is_spilling_ = false;
  bool seeks_large_group_ = false;
  bool is_round_over_ = false;
};

}  // namespace

std::string AggregateMode::ToString() const {
  if (takes_state) return gives_state ? "PartialReduce" : "Final";
  return gives_state ? "Partial" : "Single";
}

OperatorSpecPtr AggregateSpec(AggregateOptions options) {
  std::string description = Cat("Aggregate ", options.mode);
  if (!options.aggregates.empty()) description += Cat(' ', ToSql(options.aggregates));
  if (!options.keys.empty()) description += Cat(" by ", ToSql(options.keys));
  if (options.mode.gives_state) {
    return MakeOperatorSpec<PartialAggregation>(std::move(description), std::move(options));
  }
  return MakeOperatorSpec<FinalAggregation>(std::move(description), std::move(options));
}

}  // namespace tammar::internal
