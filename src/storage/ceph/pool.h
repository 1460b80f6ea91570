// Tables in a Ceph pool, through librados. docs/storage.md describes the layout.
#pragma once

#include "storage/client/connection.h"

namespace tammar::internal::storage {

inline constexpr std::string_view kCephScheme = "ceph://";

class Pool : public Connection {
 public:
  using Connection::Connection;

  /// Writes the files' rows as new objects of at most `object_rows`, then publishes them in one
  /// step, in place of any table of that name. `check` is called between objects, and may throw.
  /// After a failure the tables are as they were. Also removes what dead writers have left.
  virtual TableInfoPtr Put(const std::string& name, const std::vector<std::string>& locations,
                           size_t object_rows, const std::function<void()>& check) = 0;
  /// Also cancels any Put of that name. Throws a query error if there is neither table nor Put.
  virtual void Remove(const std::string& name) = 0;
};

/// Throws an I/O error, or a resources error if librados is not installed.
std::shared_ptr<Pool> ConnectToPool(const StorageSettings& settings);

}  // namespace tammar::internal::storage
