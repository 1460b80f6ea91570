#include "io/parquet/scan_plan.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "io/parquet/pruning.h"

namespace tammar::internal::pq {
namespace {

size_t FindOrAdd(std::vector<size_t>& columns, size_t column) {
  const size_t place = std::ranges::find(columns, column) - columns.begin();
  if (place == columns.size()) columns.push_back(column);
  return place;
}

}  // namespace

ScanPlan::ScanPlan(const FileSet& table, const ScanRequest& request)
    : files(table),
      columns(table.schema()->IndicesOf(request.columns)),
      output(table.schema()->Select(request.columns)) {
  const Schema& schema = *table.schema();
  std::vector<ExprPtr> conjuncts;
  for (const ExprPtr& filter : request.filters) {
    std::ranges::copy(Conjuncts(filter), std::back_inserter(conjuncts));
  }
  for (const ExprPtr& conjunct : conjuncts) {
    const NameSet used = ColumnsOf(conjunct);
    const std::vector<std::string> names(used.begin(), used.end());
    Condition condition{conjunct, schema.Select(names)};
    condition.is_movable = !CanFail(conjunct, *condition.schema) && !IsVolatile(conjunct);
    for (const size_t column : schema.IndicesOf(names)) {
      condition.inputs.push_back(FindOrAdd(columns, column));
    }
    // Conditions on the same columns become one, so that a range takes one look-up a row.
    const auto twin = std::ranges::find_if(conditions, [&](const Condition& other) {
      return other.is_movable && condition.is_movable && other.inputs == condition.inputs;
    });
    if (twin == conditions.end()) {
      conditions.push_back(std::move(condition));
    } else {
      twin->expr = Conjunction({twin->expr, conjunct});
    }
  }
  for (const ScanKeyFilter& filter : request.key_filters) {
    key_filters.push_back({filter.id, FindOrAdd(columns, schema.IndexOf(filter.column))});
  }
  groups = GroupsThatMayMatch(table, conjuncts);
}

}  // namespace tammar::internal::pq
