// The files of one format, as numbered parts.
#pragma once

#include "io/files.h"
#include "io/table.h"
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
  /// Negative if it is not known.
  virtual int64_t RowsOf(size_t /*part*/) const { return -1; }
  /// Nulls if they are not known.
  virtual std::pair<Value, Value> BoundsOf(size_t /*part*/, size_t /*column*/) const { return {}; }
  /// The group must outlive the result.
  virtual NextBatch Read(size_t part, const std::vector<std::string>& columns) const = 0;
};

std::unique_ptr<FileGroup> ParquetGroup(const std::vector<DataFile>& files);
/// For CSV and JSON, whose work items do not depend on the columns.
std::unique_ptr<FileGroup> TextGroup(TablePtr table);
/// In Arrow's file format or its stream format.
std::unique_ptr<FileGroup> IpcGroup(const DataFile& file);

}  // namespace tammar::internal::storage
