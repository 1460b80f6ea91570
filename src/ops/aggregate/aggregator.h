#pragma once

#include "ops/aggregate/concatenation.h"
#include "ops/aggregate/function.h"

namespace tammar::internal {

/// Throws the query error for input that should be an aggregation's own state, and is not.
[[noreturn]] void FailForeignState();

/// The states of some aggregate calls, by group. Which accumulators there are follows from the
/// calls alone, so all stages of an aggregation agree on the state columns. Not thread-safe.
class Aggregator {
 public:
  /// `run` must outlive it. Throws a query error for an unknown function.
  Aggregator(const std::vector<AggregateCall>& calls, const RunContext& run);

  /// What Update takes.
  const std::vector<ExprPtr>& inputs() const { return inputs_; }

  /// One of these comes first, with the types of inputs() or of the state columns.
  void BindInputs(std::span<const Type> types);
  void BindState(std::span<const Type> types);

  void Update(std::span<const Column> inputs, const Assignment& rows);
  void Merge(std::span<const Column> state, const Assignment& rows);
  /// The state of some groups. Nothing may be added afterwards, until Clear.
  std::vector<Column> Export(size_t first, size_t count);
  /// A column for each call, from exported state in which each row is a whole group.
  std::vector<Column> Finish(std::span<const Column> state, size_t groups) const;
  void Clear();

  /// A function of the rows' values alone.
  size_t bytes() const;
  /// Whether a state can be as large as the rows behind it.
  bool keeps_rows() const;

  /// The state columns in which a call keeps its rows: a list for each argument and sort key.
  struct KeptRows {
    size_t first_state;
    size_t state_width;
    size_t distinct_columns;
    size_t sort_keys;
  };
  /// Nothing for a call that keeps none. Only once it is bound.
  std::optional<KeptRows> KeptRowsOf(size_t call) const;

 private:
  // One accumulator, shared by the calls that need it.
  struct Slot {
    const AccumulatorKind* kind;  // Null if it collects the rows.
    std::vector<size_t> inputs;
    std::optional<size_t> filter;
    size_t distinct_inputs = 0;
    bool counts = false;  // It collects values with their counts.
    const AggregateCode* code = nullptr;

    std::vector<Type> types;
    size_t first_state = 0;
    size_t state_width = 0;
    AccumulatorPtr accumulator;

    SkipNulls skip() const { return kind != nullptr ? kind->skip : SkipNulls::kNever; }
  };
  struct Entry {
    AggregateCall call;
    size_t sort_keys;  // None if the order of the rows makes no difference.
    const AggregateFunction* function;
    std::vector<size_t> slots;
    std::optional<JoinedSizes> joined_sizes;
  };

  void AddCall(const AggregateCall& call);
  size_t AddInput(const ExprPtr& expr);
  size_t AddSlot(Slot slot);
  void CheckTypes(const Entry& entry, std::span<const Type> types) const;
  AccumulatorPtr MakeAccumulator(const Slot& slot) const;
  size_t Place(Slot& slot, size_t first_state);
  Column FinishCollected(const Entry& entry, std::span<const Column> state, size_t groups) const;

  const RunContext& run_;
  std::vector<ExprPtr> inputs_;
  std::vector<Slot> slots_;
  std::vector<Entry> entries_;
};

}  // namespace tammar::internal
