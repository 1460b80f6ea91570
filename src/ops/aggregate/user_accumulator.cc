#include "ops/aggregate/user_accumulator.h"

#include <arrow/array/array_base.h>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "expr/aggregate_code.h"
#include "expr/result_types.h"
#include "graph/user_output.h"
#include "ops/aggregate/row_collector.h"
#include "ops/common/flat_lists.h"

namespace tammar::internal {
namespace {

// Rows in the order of their groups: those of groups[i] are [offsets[i], offsets[i + 1]).
struct GroupedRows {
  void AddGroup(uint32_t group, uint32_t rows) {
    groups.push_back(group);
    offsets.push_back(offsets.back() + rows);
  }

  std::vector<Column> columns;
  std::vector<uint32_t> groups;
  std::vector<uint32_t> offsets = {0};
};

// Calls one step of the user's code, and returns a value for each of rows.groups.
Column RunStep(const AggregateCode& code, AggregateStep step, const GroupedRows& rows,
               const RunContext& run) {
  const Type& type = step == AggregateStep::kFinalize ? code.result_type : code.state_type;
  if (rows.groups.empty()) return Column::Nulls(type, 0);
  AggregateCode::Arrays arrays;
  for (const Column& column : rows.columns) arrays.push_back(UserArray(column, code.name));
  run.CheckCancelled();
  const InUserCode scope(run);
  const ArrowArrayPtr values = code.run(step, arrays, rows.offsets);
  Check(values->ValidateFull(), Fault::kData, Cat("aggregate '", code.name, "' gave a bad value"));
  Column column = ImportArray(values, type);
  TAMMAR_CHECK(column.size() == rows.groups.size());
  return column;
}

// Buffers rows until there are enough to repay a call of the user's code.
class BufferedRows {
 public:
  void Add(std::span<const Column> columns, const GroupAssignment& rows) {
    if (rows.ids.empty()) return;
    if (!collector_) collector_ = MakeRowCollector(TypesOf(columns), 0, false);
    Feed(*collector_, false, columns, SkipNulls::kInAnyColumn, nullptr, rows);
    count_ += rows.ids.size();
  }

  size_t count() const { return count_; }
  size_t bytes() const { return collector_ ? collector_->bytes() : 0; }

  // Removes all rows and returns them by group, each group's in their order. Groups without rows
  // are left out.
  GroupedRows Take(size_t groups) {
    GroupedRows rows;
    if (!collector_) return rows;
    collector_->Resize(groups);
    collector_->Export(0, groups, rows.columns);
    *this = {};
    FlatLists lists;
    for (Column& column : rows.columns) {
      lists = FlatLists::Of(column);
      column = lists.values;
    }
    for (uint32_t group = 0; group < groups; ++group) {
      const uint32_t size = lists.offsets[group + 1] - lists.offsets[group];
      if (size > 0) rows.AddGroup(group, size);
    }
    return rows;
  }

 private:
  AccumulatorPtr collector_;
  size_t count_ = 0;
};

class UserAccumulator final : public Accumulator {
 public:
  UserAccumulator(const AggregateCode& code, const RunContext& run) : code_(code), run_(run) {}

  void Resize(size_t groups) override { groups_ = std::max(groups_, groups); }

  void Update(std::span<const Column> args, const GroupAssignment& rows) override {
    rows_.Add(args, rows);
    const size_t enough = std::max(kMinRows, kRowsPerGroup * groups_);
    if (rows_.count() >= enough || rows_.bytes() >= kMaxRowBytes) ReduceRows();
  }

  void Merge(std::span<const Column> state, const GroupAssignment& rows) override {
    ReduceRows();
    AddStates(state[0], rows.ids);
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    if (!finished_) Finish();
    row_of_group_.resize(groups_, kNoRow);
    out.push_back(TakeOrNull(*finished_, std::span(row_of_group_).subspan(first, count)));
  }

  size_t bytes() const override { return rows_.bytes() + states_.bytes(); }

 private:
  static constexpr size_t kMinRows = size_t{1} << 16;
  static constexpr size_t kRowsPerGroup = 256;
  static constexpr size_t kMaxRowBytes = size_t{64} << 20;
  static constexpr size_t kMinStateBytes = size_t{1} << 20;

  void ReduceRows() {
    if (rows_.count() == 0) return;
    const GroupedRows rows = rows_.Take(groups_);
    AddStates(RunStep(code_, AggregateStep::kUpdate, rows, run_), rows.groups);
  }

  void AddStates(const Column& states, std::span<const uint32_t> groups) {
    Keep(states, groups);
    // States are merged only when they have grown fourfold. That keeps the work linear, even if
    // merging does not shrink them.
    if (states_.bytes() >= std::max(kMinStateBytes, 4 * merged_bytes_)) MergeStates();
  }

  void Keep(const Column& states, std::span<const uint32_t> groups) {
    states_.Add({&states, 1}, GroupAssignment(groups, groups_, false));
  }

  // Leaves at most one state for each group.
  void MergeStates() {
    const GroupedRows all = states_.Take(groups_);
    if (all.groups.empty()) return;
    GroupedRows several;
    std::vector<uint32_t> several_rows;
    std::vector<uint32_t> lone_rows;
    std::vector<uint32_t> lone_groups;
    for (size_t i = 0; i < all.groups.size(); ++i) {
      const uint32_t size = all.offsets[i + 1] - all.offsets[i];
      if (size == 1) {
        lone_groups.push_back(all.groups[i]);
        lone_rows.push_back(all.offsets[i]);
        continue;
      }
      several.AddGroup(all.groups[i], size);
      for (uint32_t row = all.offsets[i]; row < all.offsets[i + 1]; ++row) {
        several_rows.push_back(row);
      }
    }
    several.columns = {all.columns[0].Select(Indices::Copy(several_rows))};
    Keep(all.columns[0].Select(Indices::Copy(lone_rows)), lone_groups);
    Keep(RunStep(code_, AggregateStep::kMerge, several, run_), several.groups);
    merged_bytes_ = states_.bytes();
  }

  void Finish() {
    ReduceRows();
    MergeStates();
    const GroupedRows states = states_.Take(groups_);
    finished_ = states.groups.empty() ? Column::Nulls(code_.state_type, 0) : states.columns[0];
    row_of_group_.assign(groups_, kNoRow);
    for (uint32_t row = 0; row < states.groups.size(); ++row) {
      row_of_group_[states.groups[row]] = row;
    }
  }

  const AggregateCode& code_;
  const RunContext& run_;
  size_t groups_ = 0;
  BufferedRows rows_;  // These rows come after all those that `states_` stands for.
  BufferedRows states_;
  size_t merged_bytes_ = 0;
  std::optional<Column> finished_;
  std::vector<uint32_t> row_of_group_;
};

Column FinishByCode(const FinalState& state) {
  const Column& states = state.columns[0];
  GroupedRows filled;
  std::vector<uint32_t> row_of_group(state.groups, kNoRow);
  for (uint32_t group = 0; group < state.groups; ++group) {
    if (!states.IsValid(group)) continue;
    row_of_group[group] = static_cast<uint32_t>(filled.groups.size());
    filled.AddGroup(group, 1);
  }
  filled.columns = {states.Select(Indices::Copy(filled.groups))};
  return TakeOrNull(RunStep(*state.call.code, AggregateStep::kFinalize, filled, state.run),
                    row_of_group);
}

}  // namespace

const AggregateFunction& UserFunction() {
  static constexpr AccumulatorKind kByCode{nullptr};
  static const AggregateFunction function{.accumulators = {&kByCode},
                                          .finish = FinishByCode,
                                          .max_args = SIZE_MAX,
                                          .row_args = SIZE_MAX,
                                          .depends_on_order = true};
  return function;
}

AccumulatorPtr MakeUserAccumulator(const AggregateCode& code, const RunContext& run) {
  return std::make_unique<UserAccumulator>(code, run);
}

}  // namespace tammar::internal
