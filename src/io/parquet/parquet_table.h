// Parquet tables, and how they are scanned.
//
// Arrow parses footers and page headers. We decode the values ourselves, so that filters run while
// a row group is decoded and no work is spent on rows that they reject. A scan discards data at
// five levels, the cheapest first:
//
//   files        by partition values                       partitioned_table.h
//   row groups   by the footer's minimum and maximum       pruning.h
//                by Bloom filters                          page_index.h
//   pages        by the page index                         page_index.h
//   codes        by testing each dictionary entry once     scan_filter.h
//   rows         by testing the decoded values             scan_filter.h
//
// A work item is a row group, or a range of a large one (scan_plan.h). Its reader (scan_source.h)
// takes a window of rows at a time, and keeps a selection of those that are still alive. Each
// filter decodes its own columns for the selected rows only, and narrows the selection. The other
// columns are decoded last, which is known as late materialization. This is how it reads `name`
// where `city = 'Oslo' and age > 60`:
//
//   row        0     1     2     3     4     5
//   city       Oslo  Rome  Oslo  Oslo  Bern  Rome     selection: 0 2 3
//   age        71    .     35    64    .     .        selection: 0 3
//   name       Ada   .     .     Bo    .     .        (a dot is never decoded)
//
// If `city` is dictionary-encoded, its three entries are compared with 'Oslo' once, and each row
// costs one look-up by its code. A page in which no row is selected is not even decompressed
// (page_cursor.h). The filters are reordered as the scan learns what each costs and rejects. A
// join's runtime filter and the bound of a top-k are filters like any other.
//
// Dictionary-encoded columns leave the scan as codes where that pays; see Materialize.
#pragma once

#include "io/file_table.h"

namespace tammar::internal {

namespace pq {
class FileSet;
}

/// Returns the table of `files`, which have these `footers` and the settled `format`.
FileTablePtr MakeParquetTable(TableFiles files, std::unique_ptr<const pq::FileSet> footers,
                              FileFormatPtr format);

/// See ListFiles for `locations`. Columns are matched by name across files.
TablePtr OpenParquet(const std::vector<std::string>& locations, const ParquetOptions& options);

}  // namespace tammar::internal
