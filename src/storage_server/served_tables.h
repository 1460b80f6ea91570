// The server's catalog, which follows the files on disk.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "storage/files/stored_files.h"
#include "storage_server/server.h"

namespace tammar::internal::storage {

using StoredFilesPtr = std::shared_ptr<const StoredFiles>;

/// The tables of a server, as they were when their files were last listed. Thread-safe.
class ServedTables {
 public:
  /// Throws if a table cannot be opened.
  explicit ServedTables(TableLocations locations);

  /// Reopens the tables whose files have changed, and returns all tables. One that fails to open
  /// keeps its old entry, so that the others stay usable.
  std::vector<StoredFilesPtr> Refresh();
  /// Throws a query error for an unknown name, or the error with which the last refresh failed.
  StoredFilesPtr Find(const std::string& name) const;
  /// Returns the version `id` of a table. The last few versions are kept, so that one client's
  /// refresh does not end the scans of another. Throws an I/O error for any other id.
  StoredFilesPtr Find(const std::string& name, const std::string& id) const;

 private:
  struct Entry {
    StoredFilesPtr files;
    std::exception_ptr fault;
    std::deque<StoredFilesPtr> earlier;
  };

  StoredFilesPtr Reopened(const std::string& name) const;
  const Entry& EntryOf(const std::string& name) const;

  const TableLocations locations_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace tammar::internal::storage
