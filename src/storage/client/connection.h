// The client's side of the storage protocol. The host is a server or a Ceph pool.
#pragma once

#include <atomic>
#include <mutex>

#include "storage/catalog.h"
#include "storage/plain_read.h"
#include "storage/protocol.h"
#include "tammar/storage.h"

namespace tammar::internal::storage {

/// Thread-safe. The streams that it returns keep it alive. Both the streams and the calls that open
/// them block on the network.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(StorageSettings settings) : settings_(std::move(settings)) {}
  virtual ~Connection() = default;

  const StorageSettings& settings() const { return settings_; }
  /// Returns the catalog as the last Refresh fetched it. It is empty before the first.
  Catalog catalog() const;
  /// Fetches the catalog, and checks the other side's version.
  void Refresh();

  /// False once it is known that the other side serves plain reads only.
  bool runs_plans() const { return runs_plans_; }
  /// A server takes several fragments in one request. A pool needs a request for each object.
  virtual bool is_server() const = 0;
  /// Whether a pushed plan gives its rows in the same order as the client does after a plain read.
  /// An OSD runs the same code on the same bytes, so it does. A server merges the results of its
  /// threads and uses Parquet's indexes, so it may not.
  bool orders_rows_as_client() const { return !is_server(); }

  /// Starts a plain read of `columns`, which must be columns of the table.
  virtual StreamPtr<FetchedRows> Fetch(const TableInfo& table,
                                       const std::vector<int64_t>& fragments,
                                       const SchemaPtr& columns) = 0;
  /// Sends a request for a plan, and returns its result. The call or the stream may throw Declined.
  virtual StreamPtr<Packet> Run(const Request& request) = 0;
  /// Runs an Acero plan on whole tables. Returns null if the host cannot, or is busy.
  virtual StreamPtr<ArrowBatch> RunWhole(const std::string& /*plan*/) { return nullptr; }

 protected:
  struct FetchedCatalog {
    Catalog tables;
    /// See OwnIdentity. Empty if the other side runs no plans.
    std::string identity;
  };
  virtual FetchedCatalog FetchCatalog() = 0;

 private:
  const StorageSettings settings_;
  std::atomic<bool> runs_plans_ = true;
  mutable std::mutex mutex_;
  Catalog catalog_;
};

using ConnectionPtr = std::shared_ptr<Connection>;

/// Connects without fetching the catalog. Throws a query error for bad settings, or an I/O error.
ConnectionPtr Connect(StorageSettings settings);
/// Like Connect, but the process keeps one connection for equal settings.
ConnectionPtr SharedConnection(const StorageSettings& settings);

ConnectionPtr ConnectToServer(StorageSettings settings);

/// Gives the engine access to the Connection inside the public SkyhookConnection.
struct ConnectionAccess {
  static const ConnectionPtr& Get(const SkyhookConnection& handle) { return handle.impl_; }
  /// Connects and fetches the catalog.
  static SkyhookConnection Open(const StorageSettings& settings);
};

}  // namespace tammar::internal::storage
