#pragma once

#include "io/files.h"
#include "storage/catalog.h"

namespace tammar::internal::storage {

/// Throws an I/O error for a location without files.
std::vector<DataFile> ListTableFiles(const std::vector<std::string>& locations);

/// Differs if any of the files' names, sizes or times do.
std::string IdOfFiles(const std::vector<DataFile>& files);

class FileGroup;

/// A table of Parquet, CSV, JSON and Arrow IPC files, whose columns are matched by name.
/// Immutable and thread-safe.
class StoredFiles : public std::enable_shared_from_this<StoredFiles> {
 public:
  /// Reads the schemas, and throws an error that names a file for which that fails.
  StoredFiles(const std::string& name, const std::vector<DataFile>& files);
  ~StoredFiles();

  const TableInfo& info() const { return info_; }
  /// No batch is empty. Throws a query error for an unknown part or column.
  ReaderPtr Read(const std::vector<int64_t>& parts, const std::vector<std::string>& columns) const;

 private:
  void AddParts(const FileGroup& group);

  std::vector<std::unique_ptr<FileGroup>> groups_;
  /// For each part, its group and its number there.
  std::vector<std::pair<const FileGroup*, size_t>> places_;
  TableInfo info_;
};

}  // namespace tammar::internal::storage
