#include "plan/ranges.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "plan/order.h"
#include "plan/sample.h"

namespace tammar::internal {
namespace {

bool HasRanges(const Type& type) {
  return type.is_numeric() || type.is(TypeId::kString) || type.is(TypeId::kDate) ||
         type.is(TypeId::kTimestamp);
}

// Returns distinct, ascending values that cut `values` into at most `count` ranges. Returns none if
// one value is so frequent that its range would be nearly as much work as all rows.
std::vector<Value> BoundsOf(const Column& values, size_t count) {
  std::vector<Value> sorted;
  for (size_t row = 0; row < values.size(); ++row) {
    if (values.IsValid(row)) sorted.push_back(Value::At(values, row));
  }
  std::ranges::sort(sorted, std::less<Value>());
  std::vector<Value> bounds;
  for (size_t range = 1; range < count && !sorted.empty(); ++range) {
    const Value& bound = sorted[range * sorted.size() / count];
    const size_t repeats = std::ranges::equal_range(sorted, bound, std::less<Value>()).size();
    if (repeats > sorted.size() / 4) return {};
    if (bounds.empty() || bounds.back() < bound) bounds.push_back(bound);
  }
  return bounds;
}

}  // namespace

std::optional<Ranges> RangesOf(const PlanPtr& plan, const ExprPtr& key, Estimator& estimator) {
  constexpr double kRowsOfRange = 1 << 16;
  constexpr double kMinRanges = 64;
  constexpr double kMaxRanges = 1024;
  // Where a table is sorted by the key, each sampled item yields only about one useful bound.
  constexpr size_t kSampledItems = 128;
  if (HasUnknownType(plan->schema->fields()) || OrderOf(*plan)) return std::nullopt;
  const double rows = estimator.Of(plan).rows;
  if (rows < kManyRows || !HasRanges(TypeOf(key, *plan->schema))) return std::nullopt;
  const std::vector<Column> sample = Sample(plan, {key}, kSampledItems);
  if (sample.empty()) return std::nullopt;
  const double wanted = std::clamp(rows / kRowsOfRange, kMinRanges, kMaxRanges);
  const std::vector<Value> bounds = BoundsOf(sample[0], static_cast<size_t>(wanted));
  if (bounds.empty()) return std::nullopt;
  Exprs args = {key};
  std::ranges::transform(bounds, std::back_inserter(args), Constant);
  return Ranges{Call("_range_of", std::move(args)), bounds.size() + 2};
}

PlanPtr GroupByRange(const PlanPtr& rows, AggregateNode grouping, const Ranges& ranges) {
  // The limit drops nothing. It tells the estimates how few the groups are.
  return Replan(LimitNode{.count = ranges.count}, {Replan(std::move(grouping), {rows})});
}

}  // namespace tammar::internal
