// Streaming operators that hold no rows: filter, project, limit and union.
#pragma once

#include "expr/expr.h"
#include "graph/operator.h"

namespace tammar::internal {

/// Keeps the rows for which `condition` is true.
OperatorSpecPtr FilterSpec(ExprPtr condition);
/// Emits `columns`, computed from each row.
OperatorSpecPtr ProjectSpec(std::vector<NamedExpr> columns);
/// Keeps the named columns, in the order that the input has them.
OperatorSpecPtr KeepColumnsSpec(std::vector<std::string> names);
/// Appends `column`, a BIGINT that holds ChannelContext::origin.
OperatorSpecPtr AddOriginSpec(std::string column);
/// Drops a channel's first `offset` rows, passes `count`, and stops its input.
OperatorSpecPtr LimitSpec(size_t offset, size_t count);
/// Passes on the batches of streams 0 to `streams` - 1, which have one schema. With several streams
/// this is UNION ALL.
OperatorSpecPtr ForwardSpec(int streams);

}  // namespace tammar::internal
