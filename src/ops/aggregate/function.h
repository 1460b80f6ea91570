// What an aggregate function consists of, and the table of them.
#pragma once

#include "expr/expr.h"
#include "graph/context.h"
#include "ops/aggregate/accumulator.h"
#include "ops/aggregate/ranked.h"

namespace tammar::internal {

/// What a function makes its results from.
struct FinalState {
  const AggregateCall& call;
  size_t groups;
  /// The state columns of the function's accumulators, in turn. For a function without
  /// accumulators: all values of its arguments, nulls too, with group g at [offsets[g],
  /// offsets[g + 1]). If it counts values: each different value of a group, and its count.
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

/// One form of a function. A call gets the first of its name that suits it.
struct AggregateFunction {
  std::vector<std::string_view> names;
  /// Each is fed the arguments. Calls that agree in kind, arguments and filter share one.
  std::vector<const AccumulatorKind*> accumulators;
  /// Also defines the result type, and checks constant arguments: it is tried on no groups.
  Column (*finish)(const FinalState& state);
  /// Whether a type may be an argument; all may if this is null. The null type always may.
  bool (*accepts)(const Type& type) = nullptr;
  size_t min_args = 1;
  size_t max_args = 1;
  /// The arguments after these are constants, which only `finish` reads.
  size_t row_args = 1;
  /// If set, the calls with the right number of arguments that this form is for.
  bool (*suits)(const AggregateCall& call) = nullptr;
  /// Unless it is null, it follows the row's arguments. It can tell a group with a null from one
  /// without rows.
  Value constant_input;
  /// For a function without accumulators: equal values are kept once, with the sum of their
  /// constant_input.
  bool counts_values = false;
  /// If set, gives the results from sorted values. Windows then use this instead.
  Column (*from_ranks)(const AggregateCall& call, RankedGroups& ranked) = nullptr;

  // Rules ask for these, and do not compare names.

  bool depends_on_order = false;
  bool depends_on_duplicates = true;
  /// Otherwise it is null.
  bool is_zero_without_rows = false;
  Statistic statistic = Statistic::kOther;
  /// The function that makes a group's result of the results of its parts, if there is one.
  std::string_view rolls_up_by;
  /// The argument whose values are compared with each other, but are no part of the result.
  std::optional<size_t> compared_argument;
  /// The function that does the same, but compares a second argument in place of the first.
  std::string_view by_key;
  /// Set for a sketch. Gives the call whose result it estimates, which windows compute instead.
  AggregateCall (*exact_form)(AggregateCall call) = nullptr;
  /// The window function that does the same over a frame, if there is one.
  std::string_view in_windows;
};

/// Throws a query error for an unknown name or a wrong number of arguments.
const AggregateFunction& FunctionOf(const AggregateCall& call);

/// The value of an argument, as one row. Throws a query error unless it is a constant.
Column ConstantArgument(const AggregateCall& call, size_t index);

/// The same for an integer of at least `least`.
size_t ConstantCount(const AggregateCall& call, size_t index, size_t least);

/// Throws a query error unless `call` has from `least` to `most` arguments.
void CheckArgumentCount(const AggregateCall& call, size_t least, size_t most);

inline bool IsNumeric(const Type& type) { return type.is_numeric(); }
inline bool IsBoolean(const Type& type) { return type.is(TypeId::kBool); }
/// The types that have a value between any two.
inline bool IsContinuous(const Type& type) {
  return type.is_numeric() || (type.id() >= TypeId::kDate && type.id() <= TypeId::kInterval);
}
/// The type of a value between two of a date or time type: at least as fine as microseconds.
Type FinerType(const Type& type);
inline Column FirstStateColumn(const FinalState& state) { return state.columns[0]; }

// The families of functions, a source file each.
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
