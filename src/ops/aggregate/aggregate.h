// Hash aggregation: GROUP BY and DISTINCT.
//
// A GroupTable turns each row's keys into a group number, and an Aggregator adds the row to that
// group's states. An aggregation usually runs in two modes, with an exchange between them:
//
//   rows -> Partial -> state -> exchange by key -> Final -> values
//
// A mode that gives state never spills. It emits its groups whenever they outgrow the cache, and
// passes rows through for a while if grouping does not reduce them.
//
// A mode that gives values must see all of a group before it emits it. When memory is refused, it
// writes its groups as state to hash partitions (ops/spill/spill_partitions.h), and merges each
// partition once its input has ended.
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

/// All modes of one aggregation take the same keys and aggregates.
///
/// Values come out as the keys and then the aggregates. Without keys, each channel gives exactly
/// one row.
///
/// State comes out as the keys, under their names, and then private columns from which the
/// arguments' types can be told. A key may occur in it many times, and it may be emitted before the
/// input ends.
///
/// An input without any batch gives no batch, unless the result is that one row of values.
OperatorSpecPtr AggregateSpec(AggregateOptions options);

/// The type of the result, which is unknown if that of an argument is. Throws a query error for an
/// unknown function or wrong arguments.
Type TypeOf(const AggregateCall& call, const Schema& input);

bool IsAggregateFunction(std::string_view name);
/// All names in alphabetical order, aliases included.
std::vector<std::string> AggregateFunctionNames();

/// Emits the first row that has each value of `keys`, with all its columns. It streams until it has
/// to spill.
OperatorSpecPtr DistinctSpec(std::vector<std::string> keys);

}  // namespace tammar::internal
