// The client's side of the storage protocol, whichever host speaks it.
#pragma once

#include <atomic>
#include <mutex>

#include "storage/catalog.h"
#include "tammar/storage.h"

namespace tammar::internal::storage {

/// Adds up the bytes that arrive. Readers on other threads may outlive a run, so they share it.
using ByteCount = std::shared_ptr<std::atomic<size_t>>;

/// Thread-safe. The readers that it gives keep it alive.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(StorageSettings settings) : settings_(std::move(settings)) {}
  virtual ~Connection() = default;

  const StorageSettings& settings() const { return settings_; }
  /// Empty before the first refresh.
  Catalog catalog() const;
  /// Also checks the other side's version.
  void Refresh();

  /// False once it is known that the other side serves plain reads only.
  virtual bool runs_plans() const { return true; }
  /// How many rows an aggregate should cover in one request; at least one part is taken.
  virtual int64_t rows_per_request() const { return 0; }

  /// Answers `request`, for `table`. If the other side is busy, the plan runs here on plain reads,
  /// and gives the same rows.
  ReaderPtr Read(const TableInfoPtr& table, const Request& request, const ByteCount& bytes);

  /// Runs a plan on whole tables. Null if the host cannot, or is busy.
  virtual ReaderPtr RunWhole(const std::string& /*plan*/) { return nullptr; }

  /// Sends `request` as it is. Throws Busy, at once or from the reader; in the middle of a result
  /// only if the plan fixes the order of its rows.
  virtual ReaderPtr Send(const TableInfoPtr& table, const Request& request,
                         const ByteCount& bytes) = 0;

 protected:
  virtual Catalog FetchCatalog() = 0;

 private:
  const StorageSettings settings_;
  mutable std::mutex mutex_;
  Catalog catalog_;
};

using ConnectionPtr = std::shared_ptr<Connection>;

/// Fetches no catalog. Throws a query error for bad settings, and an I/O error.
ConnectionPtr Connect(StorageSettings settings);
/// As Connect, but a process makes one for equal settings, and keeps it.
ConnectionPtr SharedConnection(const StorageSettings& settings);

ConnectionPtr ConnectToServer(StorageSettings settings);

/// What lies behind a SkyhookConnection.
struct Handles {
  static const ConnectionPtr& Get(const SkyhookConnection& handle) { return handle.impl_; }
  /// Connects and fetches the catalog.
  static SkyhookConnection Open(const StorageSettings& settings);
};

}  // namespace tammar::internal::storage
