// Reads one version of a Delta or Iceberg table, whose files the log has listed, as a Parquet
// table.
#pragma once

#include <map>

#include "io/table.h"
#include "tammar/snapshot.h"

namespace tammar::internal {

/// The column that tells a table's rows apart while a statement changes them.
inline const std::string kRowId = "#row id";
/// A row's id has its position in the file in this many low bits, and the file's number above them.
inline constexpr int kRowIdBits = 40;

/// The numbers that files have in row ids, by their positions in a snapshot.
using FileNumbers = std::map<size_t, int64_t>;

/// The table has all columns, and ignores equality deletes. With `numbers` it has only those files,
/// and kRowId as a last column. Clouds are reached with the settings of CloudScope.
TablePtr OpenSnapshot(const TableSnapshot& snapshot, const FileNumbers* numbers = nullptr);

}  // namespace tammar::internal
