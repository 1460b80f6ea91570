// Reads the optional indexes of a column chunk: the page index, which has the bounds of each page,
// and the Bloom filter. A damaged index counts as missing.
//
// They are read only from local files. In a cloud each would cost a request, which takes longer
// than decoding the chunk does.
#pragma once

#include "io/parquet/parquet_file.h"

namespace tammar::internal::pq {

struct IndexedPages {
  /// The first row of each page, followed by the number of rows in the row group.
  std::vector<size_t> starts;
  std::vector<ChunkStatistics> statistics;
};

/// Here and below, `column` is not inside a list.
bool HasPageIndex(const ParquetFile& file, int group, const FileColumn& column);
/// The result has no pages unless HasPageIndex holds.
IndexedPages ReadPageIndex(const ParquetFile& file, int group, const FileColumn& column,
                           arrow::io::RandomAccessFile& input);
/// Whether the index can rule pages out: two pages have disjoint ranges, or one has only nulls.
bool AreClustered(const IndexedPages& pages);

bool HasBloomFilter(const ParquetFile& file, int group, const FileColumn& column);
/// Returns false if the chunk certainly has none of `values`, which must have the column's type and
/// not be null.
bool BloomFilterMayHold(const ParquetFile& file, int group, const FileColumn& column,
                        std::span<const Value> values, arrow::io::RandomAccessFile& input);

}  // namespace tammar::internal::pq
