// What an aggregate function consists of, and the table of them.
#pragma once

#include "expr/expr.h"
#include "graph/context.h"
#include "ops/aggregate/accumulator.h"
#include "ops/aggregate/ranked.h"

namespace tammar::internal {

/// The input of a function's `finish`.
struct FinalState {
  const AggregateCall& call;
  size_t groups;
  /// For a function with accumulators: their state columns, one accumulator after the other.
  ///
  /// For a function without: all values of its arguments, nulls too, with those of group g at
  /// [offsets[g], offsets[g + 1]). If it counts values, the two columns are each group's distinct
  /// values and their counts.
  std::span<const Column> columns;
  std::span<const uint32_t> offsets;
  const RunContext& run;
};

/// The statistics that rules and other operators know how to compute by other means.
enum class Statistic : uint8_t {
  kOther,
  kCount,
  kSum,
  kMean,
  kLeast,
  kGreatest,
  kMedian,
  kContinuousQuantile,
  kDiscreteQuantile,
};

inline constexpr std::string_view kRollsUpBySum = "sum";

/// One overload of an aggregate function. A call gets the first overload of its name that suits it.
struct AggregateFunction {
  std::vector<std::string_view> names;
  /// Each accumulator is fed the arguments. Calls that agree in kind, arguments and filter share
  /// one. A function without accumulators keeps its rows.
  std::vector<const AccumulatorKind*> accumulators;
  /// Computes the results. Binding calls it with no groups, to learn the result type and to check
  /// the constant arguments.
  Column (*finish)(const FinalState& state);
  /// Whether an argument may have this type. If this is null, any may. The null type always may.
  bool (*accepts)(const Type& type) = nullptr;
  size_t min_args = 1;
  size_t max_args = 1;
  /// How many arguments are read from each row. The others are constants, which only `finish`
  /// reads.
  size_t row_args = 1;
  /// If set, it decides whether this overload applies to a call with the right number of arguments.
  bool (*suits)(const AggregateCall& call) = nullptr;
  /// Unless it is null, this constant is fed as one more argument. It lets an accumulator tell a
  /// group with a null from a group without rows.
  Value constant_input;
  /// For a function without accumulators: whether equal values are kept only once, with the sum of
  /// their constant_input.
  bool counts_values = false;
  /// If set, it computes the results from each group's sorted values. Windows use it in place of
  /// `finish`.
  Column (*from_ranks)(const AggregateCall& call, RankedGroups& ranked) = nullptr;

  // The rest are properties for the optimizer, so that rules need not know functions by name.

  bool depends_on_order = false;
  bool depends_on_duplicates = true;
  /// Whether the result for no rows is 0. Otherwise it is null.
  bool is_zero_without_rows = false;
  Statistic statistic = Statistic::kOther;
  /// The function that combines the results of a group's subsets into the group's, if there is one.
  std::string_view rolls_up_by;
  /// The argument whose values are compared with each other, but never appear in the result.
  std::optional<size_t> compared_argument;
  /// The function that does the same but compares a second argument, as arg_min does for min.
  std::string_view by_key;
  /// Set for a sketch. It gives the exact call that the sketch estimates, which windows compute
  /// instead.
  AggregateCall (*exact_form)(AggregateCall call) = nullptr;
  /// The window function that does the same over a frame, if there is one.
  std::string_view in_windows;
};

/// Finds the overload for `call`. Throws a query error for an unknown name or a wrong number of
/// arguments.
const AggregateFunction& FunctionOf(const AggregateCall& call);

/// Returns the value of an argument, as one row. Throws a query error unless it is a constant.
Column ConstantArgument(const AggregateCall& call, size_t index);

/// The same for an argument that must be an integer of at least `least`.
size_t ConstantCount(const AggregateCall& call, size_t index, size_t least);

/// Throws a query error unless `call` has from `least` to `most` arguments.
void CheckArgumentCount(const AggregateCall& call, size_t least, size_t most);

inline bool IsNumeric(const Type& type) { return type.is_numeric(); }
inline bool IsBoolean(const Type& type) { return type.is(TypeId::kBool); }
/// Whether values of the type can be interpolated: numbers, dates, times and intervals.
inline bool IsContinuous(const Type& type) {
  return type.is_numeric() || (type.id() >= TypeId::kDate && type.id() <= TypeId::kInterval);
}
/// The type of a value that is interpolated between two dates or times. It is at least as fine as
/// microseconds.
Type FinerType(const Type& type);
inline Column FirstStateColumn(const FinalState& state) { return state.columns[0]; }

// The families of functions. Each is defined in a source file of its own.
std::vector<AggregateFunction> SumFunctions();
std::vector<AggregateFunction> ExtremeFunctions();
std::vector<AggregateFunction> MomentFunctions();
std::vector<AggregateFunction> QuantileFunctions();
std::vector<AggregateFunction> ConcatenationFunctions();
std::vector<AggregateFunction> SketchFunctions();
std::vector<AggregateFunction> FloatTotalFunctions();
std::vector<AggregateFunction> BitwiseFunctions();
std::vector<AggregateFunction> TopRowFunctions();
std::vector<AggregateFunction> FrequencyFunctions();
std::vector<AggregateFunction> BinFunctions();
std::vector<AggregateFunction> MedianDeviationFunctions();
std::vector<AggregateFunction> DownsamplingFunctions();

}  // namespace tammar::internal
