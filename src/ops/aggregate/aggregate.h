// Hash aggregation.
#pragma once

#include "expr/expr.h"
#include "graph/operator.h"

namespace tammar::internal {

/// Whether an aggregate takes rows or state, and whether it gives values or state.
struct AggregateMode {
  bool takes_state = false;
  bool gives_state = false;

  /// Single, Partial, PartialReduce or Final.
  std::string ToString() const;
};

inline constexpr AggregateMode kSingle{false, false};
inline constexpr AggregateMode kPartial{false, true};
inline constexpr AggregateMode kPartialReduce{true, true};
inline constexpr AggregateMode kFinal{true, false};

struct AggregateOptions {
  std::vector<NamedExpr> keys;
  /// May be empty, which gives the distinct keys.
  std::vector<NamedAggregate> aggregates;
  AggregateMode mode;
};

/// All stages of one aggregation take the same keys and aggregates. Values come out as the keys and
/// then the aggregates, and without keys as exactly one row a channel. State comes out as the keys
/// under their names, then private columns that carry their own types; a key may occur in it many
/// times, and it may be emitted before the input ends. An input without any batch gives none,
/// unless the result is the one row of values.
OperatorSpecPtr AggregateSpec(AggregateOptions options);

/// Throws a query error for an unknown function or wrong arguments. Unknown if an argument is.
Type TypeOf(const AggregateCall& call, const Schema& input);

bool IsAggregateFunction(std::string_view name);
/// In alphabetical order, aliases included.
std::vector<std::string> AggregateFunctionNames();

/// Streams out, with all its columns, the first row that has each value of `keys`.
OperatorSpecPtr DistinctSpec(std::vector<std::string> keys);

}  // namespace tammar::internal
