#pragma once

#include "io/file_table.h"
#include "storage/catalog.h"

namespace tammar::internal::storage {

/// With their partition columns as text. Throws an I/O error for a location without files.
TableFiles ListTableFiles(const std::vector<std::string>& locations);

/// Differs if any of the files' names, sizes or times do.
std::string IdOfFiles(const TableFiles& files);

class FileGroup;

/// A table of Parquet, CSV, JSON and Arrow IPC files, whose columns are matched by name. Those
/// of name=value folders come last. Immutable and thread-safe.
class StoredFiles : public std::enable_shared_from_this<StoredFiles> {
 public:
  /// Reads the schemas, and throws an error that names a file for which that fails.
  StoredFiles(const std::string& name, TableFiles files);
  ~StoredFiles();

  const TableInfo& info() const { return info_; }
  /// No batch is empty. Throws a query error for an unknown part or column.
  ReaderPtr Read(const std::vector<int64_t>& parts, const std::vector<std::string>& columns) const;

 private:
  class PartReader;
  struct Group {
    std::unique_ptr<FileGroup> parts;
    /// Positions in `files_`.
    std::vector<size_t> files;
  };
  struct Place {
    const FileGroup* group;
    size_t part;
    size_t file;
  };

  void AddPlainGroups(const TablePtr& table, const std::vector<size_t>& files);
  SchemaPtr UnitedSchema() const;
  void AddParts(const Group& group);

  TableFiles files_;
  std::vector<Group> groups_;
  std::vector<Place> places_;
  TableInfo info_;
};

}  // namespace tammar::internal::storage
