// The files of one format, as numbered parts.
#pragma once

#include "io/file_table.h"
#include "storage/catalog.h"

namespace tammar::internal::storage {

/// Gives false at the end.
using NextBatch = std::function<bool(Batch&)>;

/// Immutable and thread-safe.
class FileGroup {
 public:
  virtual ~FileGroup() = default;

  virtual SchemaPtr schema() const = 0;
  virtual size_t parts() const = 0;
  virtual double EstimateRows() const = 0;
  /// Which of the group's files has the part. Only a Parquet group can tell several apart.
  virtual size_t FileOf(size_t /*part*/) const { return 0; }
  /// The types that the files state for partition columns.
  virtual TypesByName PartitionTypes() const { return {}; }
  /// Negative if it is not known.
  virtual int64_t RowsOf(size_t /*part*/) const { return -1; }
  /// Nulls if they are not known.
  virtual std::pair<Value, Value> BoundsOf(size_t /*part*/, size_t /*column*/) const { return {}; }
  /// The group must outlive the result.
  virtual NextBatch Read(size_t part, const std::vector<std::string>& columns) const = 0;
};

std::unique_ptr<FileGroup> ParquetGroup(const TableFiles& files);
/// For CSV, JSON and Arrow IPC, whose work items do not depend on the columns.
std::unique_ptr<FileGroup> PlainGroup(TablePtr table);

}  // namespace tammar::internal::storage
