// Lends the aggregate functions to scalar functions such as list_aggregate, which lie in a lower
// layer.
#include "expr/group_aggregator.h"

#include "expr/evaluator.h"
#include "ops/aggregate/aggregator.h"

namespace tammar::internal {
namespace {

Column AggregateAtOnce(const AggregateCall& call, const Batch& rows,
                       std::span<const uint32_t> groups, size_t count) {
  const RunContext no_run({}, nullptr);
  Aggregator aggregator({call}, no_run);
  Evaluator inputs(aggregator.inputs(), *rows.schema);
  aggregator.BindInputs(inputs.types());
  if (rows.rows > 0) {
    aggregator.Update(inputs.Evaluate(rows), GroupAssignment(groups, count, false));
  }
  return aggregator.Finish(aggregator.Export(0, count), count)[0];
}

[[maybe_unused]] const bool kSetsGroupAggregator = [] {
  group_aggregator = AggregateAtOnce;
  return true;
}();

}  // namespace
}  // namespace tammar::internal
