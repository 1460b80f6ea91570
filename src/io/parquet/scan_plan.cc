#include "io/parquet/scan_plan.h"

#include <algorithm>
#include <numeric>

#include "expr/evaluator.h"
#include "io/parquet/page_cursor.h"
#include "io/parquet/pruning.h"
#include "io/parquet/top_scan.h"

namespace tammar::internal::pq {
namespace {

size_t FindOrAdd(std::vector<size_t>& columns, size_t column) {
  const size_t place = std::ranges::find(columns, column) - columns.begin();
  if (place == columns.size()) columns.push_back(column);
  return place;
}

bool CanSplit(const ScanPlan& plan, const RowGroup& group) {
  const ParquetFile& file = *group.file;
  // Each work item would fetch the whole column chunks.
  if (file.location().cloud) return false;
  return std::ranges::all_of(plan.columns, [&](size_t column) {
    const FileColumn* stored = plan.files.Locate(file, column).column;
    return stored == nullptr ||
           (stored->storage && PageCursor::SeeksCheaply(file, group.index, stored->leaves[0]));
  });
}

// Large row groups are split if there are too few to keep a machine's threads busy. That has a
// cost, since each item decodes the dictionaries again.
std::vector<ScanPlan::Item> ItemsOf(const ScanPlan& plan, const std::vector<size_t>& groups,
                                    size_t enough) {
  constexpr size_t kMinRows = size_t{1} << 18;
  std::vector<ScanPlan::Item> items;
  for (const size_t index : groups) {
    const RowGroup& group = plan.files.groups()[index];
    size_t slices = std::min(group.rows / kMinRows, enough / groups.size());
    if (slices < 2 || !CanSplit(plan, group)) slices = 1;
    const size_t rows = group.rows / slices;
    for (size_t slice = 0; slice < slices; ++slice) {
      const size_t end = slice + 1 == slices ? group.rows : (slice + 1) * rows;
      items.push_back({index, slice * rows, end});
    }
  }
  return items;
}

// Adds `conjunct` to the conditions of `plan`, and its columns to those that are read.
void AddCondition(const ExprPtr& conjunct, ScanPlan& plan) {
  const Schema& schema = *plan.files.fields().schema();
  const NameSet used = ColumnsOf(conjunct);
  const std::vector<std::string> names(used.begin(), used.end());
  ScanPlan::Condition condition{conjunct, schema.Select(names)};
  condition.is_movable = !CanFail(conjunct, *condition.schema) && !IsVolatile(conjunct);
  for (const size_t column : schema.IndicesOf(names)) {
    condition.inputs.push_back(FindOrAdd(plan.columns, column));
  }
  if (condition.inputs.size() == 1) {
    std::optional<std::vector<Value>> values = LookupValues(conjunct, (*condition.schema)[0]);
    if (values) plan.lookups.push_back({condition.inputs[0], *std::move(values)});
  }
  // Conditions on the same columns are merged, so that a range takes one look-up for each row.
  const auto same = std::ranges::find_if(plan.conditions, [&](const ScanPlan::Condition& other) {
    return other.is_movable && condition.is_movable && other.inputs == condition.inputs;
  });
  if (same == plan.conditions.end()) {
    plan.conditions.push_back(std::move(condition));
  } else {
    same->expr = Conjunction({same->expr, conjunct});
  }
}

}  // namespace

ScanPlan::ScanPlan(const FileSet& table, const ScanRequest& request)
    : files(table),
      columns(table.fields().schema()->IndicesOf(request.columns)),
      output(table.fields().schema()->Select(request.columns)) {
  const Schema& schema = *table.fields().schema();
  std::vector<ExprPtr> conjuncts;
  for (const ExprPtr& filter : request.filters) {
    std::ranges::copy(Conjuncts(filter), std::back_inserter(conjuncts));
  }
  for (const ExprPtr& conjunct : conjuncts) AddCondition(conjunct, *this);
  for (const ScanRuntimeFilter& filter : request.runtime_filters) {
    runtime_filters.push_back({filter.id, FindOrAdd(columns, schema.IndexOf(filter.column))});
  }
  items = ItemsOf(*this, GroupsThatMayMatch(table, conjuncts), request.enough_items);
  if (!request.top) return;
  const size_t key = schema.IndexOf(request.top->column);
  top = {*request.top, FindOrAdd(columns, key)};
  if (conjuncts.empty()) top->first_bound = BoundFromFooters(table.ZonesOf(key), top->key);
}

// Under a top-k, the row groups with the best rows come first, so that the bound soon rules out the
// others.
std::vector<uint32_t> ScanPlan::ReadingOrder() const {
  // A cloud's objects are prefetched in the order of the data, so they are read in that order.
  if (!top || items.empty() || files.groups()[0].file->location().cloud) return {};
  const std::vector<ChunkStatistics>& chunks = files.ZonesOf(columns[top->input]).chunks;
  std::vector<uint32_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) {
    return IsMorePromising(chunks[items[a].group], chunks[items[b].group], top->key);
  });
  return order;
}

// A reader holds a page of each column.
size_t ScanPlan::ItemBytes() const {
  constexpr size_t kSampledItems = 3;
  size_t most = 0;
  for (size_t item = 0; item < items.size(); item += items.size() / kSampledItems + 1) {
    const RowGroup& group = files.groups()[items[item].group];
    size_t bytes = 0;
    for (size_t input = 0; input < columns.size(); ++input) {
      const FileColumn* stored = StoredIn(*group.file, input);
      if (stored == nullptr) continue;
      for (const int leaf : stored->leaves) {
        bytes += PageCursor::HeldBytes(*group.file, group.index, leaf);
      }
    }
    most = std::max(most, bytes);
  }
  return most;
}

}  // namespace tammar::internal::pq
