// Rules out row groups and pages by their statistics.
#pragma once

#include "io/parquet/file_set.h"
#include "io/parquet/page_index.h"

namespace tammar::internal::pq {

/// Returns a byte for each zone, which is 0 if no row in it can pass `filter`. `zone_rows` has the
/// zones' sizes, and `zones` gives the zone map of a column by its position in `schema`.
std::vector<uint8_t> ZonesThatMayMatch(const Schema& schema, std::vector<size_t> zone_rows,
                                       const std::function<const Zones&(size_t)>& zones,
                                       const ExprPtr& filter);

/// Returns the positions in `files.groups()` of the row groups in which a row may pass all
/// `filters`.
std::vector<size_t> GroupsThatMayMatch(const FileSet& files, const std::vector<ExprPtr>& filters);

/// Rows of a row group, from `first` to before `end`.
struct RowSpan {
  size_t first;
  size_t end;
};

/// Narrows `spans`, which ascend, to the pages in which a row may pass `filter`. The filter must
/// read only `column`, and `pages` is that column's page index.
std::vector<RowSpan> InPagesThatMayMatch(const std::vector<RowSpan>& spans, const Field& column,
                                         IndexedPages pages, const ExprPtr& filter);

/// If `filter` is an equality or a short IN list on `column`, returns the values that it accepts,
/// in the column's type. The filter must read no other column.
std::optional<std::vector<Value>> LookupValues(const ExprPtr& filter, const Field& column);

/// Estimates the share of the chunk's rows that the runtime filter `keys` passes. Returns nothing
/// if certainly none does.
std::optional<double> KeyShare(const RuntimeFilter& keys, const ChunkStatistics& chunk);

}  // namespace tammar::internal::pq
