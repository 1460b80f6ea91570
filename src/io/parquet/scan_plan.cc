#include "io/parquet/scan_plan.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "io/parquet/page_cursor.h"
#include "io/parquet/pruning.h"

namespace tammar::internal::pq {
namespace {

size_t FindOrAdd(std::vector<size_t>& columns, size_t column) {
  const size_t place = std::ranges::find(columns, column) - columns.begin();
  if (place == columns.size()) columns.push_back(column);
  return place;
}

bool CanSplit(const ScanPlan& plan, const RowGroup& group) {
  const ParquetFile& file = *group.file;
  // Each part would fetch whole column chunks.
  if (file.location().s3) return false;
  return std::ranges::all_of(plan.columns, [&](size_t column) {
    const std::optional<size_t> stored = plan.files.StoredColumn(file, column);
    return !stored || (file.storage(*stored) != nullptr &&
                       PageCursor::SeeksCheaply(file, group.index, file.leaves(*stored)[0]));
  });
}

// Large row groups are split if there are too few to keep a machine's threads busy. Each part
// decodes the dictionaries again.
std::vector<ScanPlan::Item> ItemsOf(const ScanPlan& plan, const std::vector<size_t>& groups,
                                    size_t enough) {
  constexpr size_t kFewestRows = size_t{1} << 18;
  std::vector<ScanPlan::Item> items;
  for (const size_t index : groups) {
    const RowGroup& group = plan.files.groups()[index];
    size_t parts = std::min(group.rows / kFewestRows, enough / groups.size());
    if (parts < 2 || !CanSplit(plan, group)) parts = 1;
    const size_t rows = group.rows / parts;
    for (size_t part = 0; part < parts; ++part) {
      items.push_back({index, part * rows, part + 1 == parts ? group.rows : (part + 1) * rows});
    }
  }
  return items;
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
  for (const ScanRuntimeFilter& filter : request.runtime_filters) {
    runtime_filters.push_back({filter.id, FindOrAdd(columns, schema.IndexOf(filter.column))});
  }
  items = ItemsOf(*this, GroupsThatMayMatch(table, conjuncts), request.enough_items);
}

// A reader holds a page of each column.
size_t ScanPlan::ItemBytes() const {
  constexpr size_t kSampledItems = 3;
  size_t most = 0;
  for (size_t item = 0; item < items.size(); item += items.size() / kSampledItems + 1) {
    const RowGroup& group = files.groups()[items[item].group];
    size_t bytes = 0;
    for (const size_t column : columns) {
      const std::optional<size_t> stored = files.StoredColumn(*group.file, column);
      if (!stored) continue;
      for (const int leaf : group.file->leaves(*stored)) {
        bytes += PageCursor::HeldBytes(*group.file, group.index, leaf);
      }
    }
    most = std::max(most, bytes);
  }
  return most;
}

}  // namespace tammar::internal::pq
