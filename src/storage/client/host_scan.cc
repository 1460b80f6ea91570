#include "storage/client/host_scan.h"

#include <algorithm>

#include "io/parquet/pruning.h"
#include "ops/join/key_sets.h"
#include "storage/pruning.h"
#include "substrait/subplan.h"

namespace tammar::internal::storage {
namespace {

// Below this size, a message costs about the same whatever it holds.
constexpr double kSmallMessageBytes = 16 << 10;

// Estimates the bytes of a packed or Parquet row. Numbers seldom use their type's whole width.
double RowBytes(const Schema& columns) {
  constexpr double kNumberBytes = 3;
  constexpr double kVaryingBytes = 10;
  double bytes = 0;
  for (const Field& field : columns.fields()) {
    const Layout layout = field.type.layout();
    bytes += layout == Layout::kString || layout == Layout::kArrow ? kVaryingBytes : kNumberBytes;
  }
  return bytes;
}

double CountOfIntegers(Int128 least, Int128 greatest) {
  return static_cast<double>(greatest) - static_cast<double>(least) + 1;
}

}  // namespace

HostScan::HostScan(HostTable host, Subplan subplan, std::optional<PushedPlan> pushed)
    : host_(std::move(host)), inputs_(InputsOf(subplan, *host_.table->schema)) {
  const TableInfo& table = *host_.table;
  const std::vector<int64_t> fragments = FragmentsThatMayMatch(table, subplan.filters);
  double rows = 0;
  for (const int64_t fragment : fragments) rows += table.EstimateRows(fragment);
  whole_.subplan = std::move(subplan);
  if (pushed) {
    guess_ = std::move(pushed->guess);
    whole_.plan = std::move(pushed->bytes);
    whole_.result = ResultOf(whole_.subplan, inputs_);
    Subplan unfiltered = whole_.subplan;
    unfiltered.filters.clear();
    selection_.subplan = {whole_.subplan.filters,
                          ColumnRefs(InputsOf(unfiltered, *inputs_)->names())};
    selection_.plan = substrait::WriteSubplan(table.name, *inputs_, selection_.subplan);
    selection_.result = ResultOf(selection_.subplan, inputs_);
    passing_share_ = std::min(1.0, guess_->input_rows / std::max(1.0, rows));
    for (const std::string& name : inputs_->names()) {
      statistics_[name] = table.Statistics(table.schema->IndexOf(name));
    }
  }
  CutIntoItems(fragments, rows);
}

bool HostScan::HasSmallResult() const {
  constexpr double kFewGroups = 50'000;
  const Subplan& subplan = whole_.subplan;
  return guess_ && (subplan.is_grouped ? guess_->rows <= kFewGroups : !subplan.order.empty());
}

// The rows of a large result keep the client's threads busy, so it has many items. A small result
// costs the client the same however many rows it covers, so its items are large, and the storage
// side spreads each over its own threads.
void HostScan::CutIntoItems(const std::vector<int64_t>& fragments, double rows) {
  constexpr double kMillion = 1e6;
  // An aggregate gets fewer items, because larger items fold more rows into each group.
  const double enough_items = whole_.subplan.is_grouped ? 4 : 8;
  const double of_small_result = host_.connection->is_server() ? 8 * kMillion : 2 * kMillion;
  const double enough =
      HasSmallResult() ? of_small_result : std::clamp(rows / enough_items, kMillion / 8, kMillion);
  double held = enough;
  for (const int64_t fragment : fragments) {
    if (held >= enough) {
      items_.emplace_back();
      held = 0;
    }
    items_.back().push_back(fragment);
    held += host_.table->EstimateRows(fragment);
  }
}

std::vector<ColumnFilter> HostScan::OnStoredColumns(
    const std::vector<ColumnFilter>& filters) const {
  std::vector<ColumnFilter> stored;
  const std::vector<NamedExpr>& columns = whole_.subplan.columns;
  for (const auto& [name, keys] : filters) {
    const auto column = std::ranges::find(columns, name, &NamedExpr::name);
    const bool is_bare = column != columns.end() && column->expr->is(Expr::Kind::kColumn);
    if (is_bare) stored.push_back({column->expr->name, keys});
  }
  return stored;
}

bool HostScan::MayHaveKeys(int64_t fragment, const std::vector<ColumnFilter>& filters) const {
  const TableFragment& bounds = host_.table->fragments[fragment];
  return std::ranges::all_of(filters, [&](const ColumnFilter& filter) {
    const size_t column = host_.table->schema->IndexOf(filter.column);
    return pq::KeyShare(*filter.keys, {bounds.mins[column], bounds.maxes[column]}).has_value();
  });
}

std::optional<std::pair<Int128, Int128>> HostScan::IntegerBounds(
    const std::vector<int64_t>& fragments, size_t column) const {
  if (!KeyRange::Covers((*host_.table->schema)[column].type)) return std::nullopt;
  std::pair<Int128, Int128> all(INT64_MAX, INT64_MIN);
  for (const int64_t number : fragments) {
    const TableFragment& fragment = host_.table->fragments[number];
    if (fragment.mins[column].is_null()) return std::nullopt;
    all.first = std::min(all.first, fragment.mins[column].integer());
    all.second = std::max(all.second, fragment.maxes[column].integer());
  }
  return all;
}

// Estimates the rows of a request, and chooses the runtime filters to send with it. A filter is
// worth sending if it is small, or much smaller than the rows that it is expected to drop.
HostScan::RequestEstimate HostScan::EstimateRequest(
    const std::vector<int64_t>& fragments, const std::vector<ColumnFilter>& filters) const {
  RequestEstimate estimate;
  for (const int64_t fragment : fragments) estimate.rows += host_.table->EstimateRows(fragment);
  estimate.passing_rows = estimate.rows * passing_share_;
  for (const auto& [column, filter] : filters) {
    auto keys = std::dynamic_pointer_cast<const KeySet>(filter);
    if (!keys || keys->type() != inputs_->TypeOf(column)) continue;
    double share = keys->Density({}, {});
    if (const auto bounds = IntegerBounds(fragments, host_.table->schema->IndexOf(column))) {
      const auto [least, greatest] = *bounds;
      if (const auto* bitmap = dynamic_cast<const KeyBitmap*>(keys.get())) {
        keys = bitmap->Within(static_cast<int64_t>(least), static_cast<int64_t>(greatest));
      }
      // A column may use only some of the integers in its range, and the keys are among those.
      const ColumnStatistics& known = statistics_.at(column);
      const double range = CountOfIntegers(known.min.integer(), known.max.integer());
      const double density = keys->Density(Value::Integer(keys->type(), least),
                                           Value::Integer(keys->type(), greatest));
      share = std::min(1.0, density * range / known.distinct.value_or(range));
    }
    const double saved_bytes = estimate.passing_rows * (1 - share) * RowBytes(*selection_.result);
    if (static_cast<double>(keys->bytes()) > std::max(kSmallMessageBytes, saved_bytes / 2)) {
      continue;
    }
    estimate.passing_rows *= share;
    estimate.worth_sending.push_back({column, keys});
  }
  return estimate;
}

// Any few fragments are assumed to contain all the groups. If the table is clustered by a grouping
// key, they contain only as many as their share of that key's range.
double HostScan::ResultRows(const std::vector<int64_t>& fragments,
                            const RequestEstimate& estimate) const {
  const Subplan& subplan = whole_.subplan;
  if (subplan.limit) return std::min(estimate.passing_rows, static_cast<double>(*subplan.limit));
  if (!subplan.is_grouped) return estimate.passing_rows;
  double share = 1;
  for (const NamedExpr& key : subplan.columns) {
    if (!key.expr->is(Expr::Kind::kColumn)) continue;
    const auto bounds = IntegerBounds(fragments, host_.table->schema->IndexOf(key.expr->name));
    if (!bounds) continue;
    const ColumnStatistics& known = statistics_.at(key.expr->name);
    share = std::min(share, CountOfIntegers(bounds->first, bounds->second) /
                                CountOfIntegers(known.min.integer(), known.max.integer()));
  }
  // Runtime filters test the keys, and so drop whole groups.
  share *= estimate.passing_rows / std::max(1.0, estimate.rows * passing_share_);
  return std::min(estimate.passing_rows, guess_->rows * share);
}

const HostScan::PreparedSubplan* HostScan::Cheapest(const std::vector<int64_t>& fragments,
                                                    const RequestEstimate& estimate) const {
  // On the fastest network, packing, moving and unpacking this share of the rows takes as long as
  // moving them all as they are stored.
  constexpr double kBreakEvenShare = 0.6;
  const double plain = kBreakEvenShare * estimate.rows * RowBytes(*inputs_);
  const double selection = estimate.passing_rows * RowBytes(*selection_.result);
  const double whole = ResultRows(fragments, estimate) * RowBytes(*whole_.result);
  if (whole <= std::max(kSmallMessageBytes, std::min(plain, selection))) return &whole_;
  return selection <= plain ? &selection_ : nullptr;
}

StreamPtr<Batch> HostScan::ReadFragments(const std::vector<int64_t>& fragments,
                                         const std::vector<ColumnFilter>& filters,
                                         const SpillOptions& spilling,
                                         const ByteCount& bytes) const {
  ReadTask task{
      .connection = host_.connection, .table = host_.table, .fragments = fragments, .bytes = bytes};
  const RequestEstimate estimate = guess_ ? EstimateRequest(fragments, filters) : RequestEstimate();
  const PreparedSubplan* pushed =
      guess_ && host_.connection->runs_plans() ? Cheapest(fragments, estimate) : nullptr;
  if (pushed == nullptr) {
    task.local_run = std::make_shared<SubplanRun>(inputs_, whole_.subplan, filters, spilling);
    return StartRead(std::move(task));
  }
  task.local_run =
      std::make_shared<SubplanRun>(inputs_, pushed->subplan, estimate.worth_sending, spilling);
  task.result = pushed->result;
  task.request = {.kind = Request::Kind::kSubplan,
                  .table = host_.table->name,
                  .table_id = host_.table->id,
                  .fragments = fragments,
                  .plan = pushed->plan};
  for (const auto& [column, keys] : estimate.worth_sending) {
    task.request->filters.push_back({column, dynamic_cast<const KeySet&>(*keys).Save()});
  }
  StreamPtr<Batch> rows = StartRead(std::move(task));
  if (pushed == &whole_) return rows;
  const auto rest =
      std::make_shared<SubplanRun>(inputs_, whole_.subplan, std::vector<ColumnFilter>(), spilling);
  return rest->Compute(std::move(rows));
}

StreamPtr<Batch> HostScan::Read(size_t item, const std::vector<ColumnFilter>& filters,
                                const SpillOptions& spilling, const ByteCount& bytes) const {
  const std::vector<ColumnFilter> stored = OnStoredColumns(filters);
  std::vector<std::vector<int64_t>> requests;
  for (const int64_t fragment : items_[item]) {
    if (!MayHaveKeys(fragment, stored)) continue;
    if (requests.empty() || !host_.connection->is_server()) requests.emplace_back();
    requests.back().push_back(fragment);
  }
  const size_t objects_at_once = HasSmallResult() ? 8 : 3;
  return Flattened<Batch, std::vector<int64_t>>(
      StreamOf(std::move(requests)),
      [this, stored, spilling, bytes](const std::vector<int64_t>& fragments) {
        return ReadFragments(fragments, stored, spilling, bytes);
      },
      objects_at_once);
}

}  // namespace tammar::internal::storage
