// Evaluates a list of aggregate calls over numbered groups.
#pragma once

#include "ops/aggregate/concatenation.h"
#include "ops/aggregate/function.h"

namespace tammar::internal {

/// Throws the query error for input that should be an aggregation's own state, and is not.
[[noreturn]] void FailForeignState();

/// Holds the states of some aggregate calls, by group. Calls share accumulators where they can:
/// sum(x), count(x) and avg(x) have one total and one count between them.
///
/// Which accumulators there are follows from the calls alone, so all modes of an aggregation agree
/// on the state columns. Not thread-safe.
class Aggregator {
 public:
  /// `run` must outlive it. Throws a query error for an unknown function.
  Aggregator(const std::vector<AggregateCall>& calls, const RunContext& run);

  /// The expressions whose values Update takes: arguments, filters and sort keys.
  const std::vector<ExprPtr>& inputs() const { return inputs_; }

  /// One of these two must be called first, with the types of inputs() or of the state columns.
  void BindInputs(std::span<const Type> types);
  void BindState(std::span<const Type> types);

  void Update(std::span<const Column> inputs, const GroupAssignment& rows);
  void Merge(std::span<const Column> state, const GroupAssignment& rows);
  /// Returns the state of `count` groups from `first`. Nothing may be added afterwards, until
  /// Clear.
  std::vector<Column> Export(size_t first, size_t count);
  /// Returns a column of results for each call, from exported state in which each row is a whole
  /// group.
  std::vector<Column> Finish(std::span<const Column> state, size_t groups) const;
  void Clear();

  /// See Accumulator::bytes.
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
  /// Returns nothing for a call that keeps no rows. The aggregator must be bound.
  std::optional<KeptRows> KeptRowsOf(size_t call) const;

 private:
  // One accumulator, shared by the calls that need it.
  struct Slot {
    const AccumulatorKind* kind;  // Null if it keeps the rows themselves.
    std::vector<size_t> inputs;
    std::optional<size_t> filter;
    size_t distinct_inputs = 0;
    bool counts = false;  // Whether it keeps each distinct value with its count.
    const AggregateCode* code = nullptr;

    std::vector<Type> types;
    size_t first_state = 0;
    size_t state_width = 0;
    AccumulatorPtr accumulator;

    SkipNulls skip() const { return kind != nullptr ? kind->skip : SkipNulls::kNever; }
  };
  // One call, and the slots that its result is made from.
  struct Entry {
    AggregateCall call;
    size_t sort_keys;  // 0 if the order of the rows makes no difference.
    const AggregateFunction* function;
    std::vector<size_t> slots;
    std::optional<JoinedSizes> joined_sizes;
  };

  void AddCall(const AggregateCall& call);
  size_t AddInput(const ExprPtr& expr);
  size_t AddSlot(Slot slot);
  void CheckTypes(const Entry& entry, std::span<const Type> types) const;
  AccumulatorPtr MakeAccumulator(const Slot& slot) const;
  // Gives `slot` its accumulator and its state columns, and returns the column after those.
  size_t Allocate(Slot& slot, size_t first_state);
  Column FinishCollected(const Entry& entry, std::span<const Column> state, size_t groups) const;

  const RunContext& run_;
  std::vector<ExprPtr> inputs_;
  std::vector<Slot> slots_;
  std::vector<Entry> entries_;
};

}  // namespace tammar::internal
