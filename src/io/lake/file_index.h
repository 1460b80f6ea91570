// Rules out a lake table's files by what its log says of them.
#pragma once

#include "core/batch.h"
#include "expr/expr.h"
#include "tammar/snapshot.h"

namespace tammar::internal {

/// A snapshot's FileStatistics, in a form that can be sent to workers.
struct FileIndex {
  /// Returns nothing if the snapshot has no statistics.
  static std::optional<FileIndex> Of(const TableSnapshot& snapshot);

  /// Returns a byte for each file, which is 0 if no row in it passes `filter`. The filter is over
  /// `schema`.
  std::vector<uint8_t> MayMatch(const Schema& schema, const ExprPtr& filter) const;

  /// The rows of each file, or SIZE_MAX where that is not known.
  std::vector<size_t> rows;
  /// These four have a row for each file.
  Batch minima;
  Batch maxima;
  Batch null_counts;
  Batch partitions;
  std::vector<PartitionField> fields;
};

}  // namespace tammar::internal
