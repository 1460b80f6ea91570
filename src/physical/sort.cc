#include "physical/sort.h"

#include "ops/basic.h"
#include "ops/exchange/hold.h"
#include "ops/exchange/sorted_ranges.h"
#include "ops/sort/parallel_sort.h"
#include "ops/sort/sort_rows.h"
#include "physical/size_bound.h"

namespace tammar::internal {
namespace {

// The fewest rows that are worth a range, and so a worker, of their own.
size_t RowsOfRange(const Settings& settings) {
  constexpr size_t kBatchesOfRange = 8;
  return kBatchesOfRange * settings.batch_rows;
}

// Each channel keeps its first rows, and one channel picks among those.
PhysicalPtr TopOfChannels(const PhysicalPtr& rows, const SortNode& sort, const Schema& schema) {
  const std::string origin = PrivateName("origin");
  std::vector<SortKey> keys = sort.keys;
  keys.push_back({ColumnRef(origin)});
  const PhysicalPtr tops = Apply(
      SortSpec(
          {.keys = sort.keys, .limit = sort.limit, .origin_column = origin, .bound = sort.bound}),
      {rows});
  return KeepColumns(Apply(SortSpec({std::move(keys), sort.limit}), {OnOneChannel(tops)}),
                     schema.names());
}

std::shared_ptr<const ExchangePlanner> RangePlanner(const Partitioner& by_ranges,
                                                    const std::vector<SortOrder>& orders,
                                                    size_t rows_of_range) {
  return std::make_shared<const ExchangePlanner>(
      [=](std::span<const InputStatistics> inputs) -> std::optional<ExchangePlan> {
        const InputStatistics& input = inputs.front();
        if (!input.is_complete()) return std::nullopt;
        const auto count =
            static_cast<int>(std::clamp<size_t>(input.rows / rows_of_range, 1, by_ranges.shards));
        Partitioner planned = by_ranges;
        planned.ranges = EvenRanges(input, orders, count);
        return ExchangePlan{
            {planned},
            Cat(input.rows, " rows are sorted in ", count, count == 1 ? " range" : " ranges")};
      });
}

// A key that comes again tells no rows apart, and a sample can have each column only once.
std::vector<SortKey> WithoutRepeats(const std::vector<SortKey>& keys) {
  std::vector<SortKey> distinct;
  Exprs seen;
  for (const SortKey& key : keys) {
    if (Contains(seen, key.expr)) continue;
    seen.push_back(key.expr);
    distinct.push_back(key);
  }
  return distinct;
}

// Gives each worker a range of the keys to sort. Ties go by the rows' origins, which the exchange
// would lose, so the origin travels as the last key. That also lets many equal keys be cut into
// several ranges.
PhysicalPtr SortInRanges(PhysicalPtr rows, std::vector<SortKey> keys, const Schema& schema,
                         Planning& planning) {
  constexpr int kSampleRowsOfWorker = 1024;
  constexpr int kMinSampleRows = 16;
  const Parallelism parallelism = planning.parallelism();
  keys = WithoutRepeats(keys);
  std::vector<NamedExpr> columns = ColumnRefs(schema.names());
  std::vector<ExprPtr*> exprs;
  for (SortKey& key : keys) exprs.push_back(&key.expr);
  std::vector<std::string> names = MaterializeKeys(exprs, columns);
  names.push_back(PrivateName("origin"));
  std::vector<SortOrder> orders = OrdersOf(keys);
  orders.emplace_back();

  rows = Apply(AddOriginSpec(names.back()), {Project(rows, columns, schema)});
  const int sample_rows =
      std::max(kMinSampleRows, kSampleRowsOfWorker * parallelism.shards / rows->gives.channels);
  rows =
      Apply(HoldSpec({.sampled = names, .sample_rows = static_cast<size_t>(sample_rows)}), {rows});
  const Partitioner by_ranges{
      .kind = Partitioner::Kind::kSortedRanges, .keys = names, .shards = parallelism.shards};
  rows = AdaptiveShuffle(rows, by_ranges, parallelism,
                         RangePlanner(by_ranges, orders, RowsOfRange(planning.settings())), 0);
  SortOptions options{.keys = std::move(keys), .takes_origin_column = true};
  rows = Apply(ParallelSortSpec(std::move(options)), {rows});
  rows->gives.distribution.kind = Distribution::Kind::kRanges;
  return columns.size() == schema.size() ? rows : KeepColumns(rows, schema.names());
}

PhysicalPtr SortedRows(const PlanPtr& plan, Planning& planning) {
  const SortNode& sort = *plan->as<SortNode>();
  const PhysicalPtr rows = planning.InSequence(plan->inputs[0]);
  if (rows->gives.channels == 1) {
    return Apply(SortSpec({.keys = sort.keys, .limit = sort.limit, .bound = sort.bound}), {rows});
  }
  if (sort.limit) return TopOfChannels(rows, sort, *plan->schema);
  if (planning.parallelism().shards == 1) {
    return Received(OnOneChannel(Apply(ParallelSortSpec({sort.keys}), {rows})));
  }
  constexpr size_t kMinRanges = 4;
  const auto min_rows = static_cast<double>(kMinRanges * RowsOfRange(planning.settings()));
  // An estimate that filters drop more than 63 rows in 64 is not trusted.
  constexpr double kMaxTrustedDrop = 64;
  if (planning.EstimatedRows(plan) >= min_rows ||
      RowUpperBound(plan, planning.estimator()) >= kMaxTrustedDrop * min_rows) {
    return SortInRanges(rows, sort.keys, *plan->schema, planning);
  }
  return Apply(SortSpec({sort.keys}), {OnOneChannel(rows)});
}

}  // namespace

PhysicalPtr PlanSort(const PlanPtr& plan, Planning& planning) {
  PhysicalPtr sorted = SortedRows(plan, planning);
  sorted->gives.order = RowProperties::Order::kSorted;
  return sorted;
}

}  // namespace tammar::internal
