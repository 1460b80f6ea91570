// Connects to tables in a storage server or a Ceph pool. tammar/skyhook.h has the Acero node.
#pragma once

#include <map>

#include "tammar/forward.h"

namespace arrow {
template <class T>
class Result;
class Status;
namespace acero {
class NamedTableNodeOptions;
}
}  // namespace arrow

namespace tammar {

namespace internal::storage {
class Connection;
struct ConnectionAccess;
}  // namespace internal::storage

struct StorageSettings {
  /// "grpc://HOST:PORT", "grpc+tls://HOST:PORT" or "ceph://POOL".
  std::string location;

  /// The server's token. If it is empty, the environment variable TAMMAR_TOKEN is used.
  std::string token;
  /// For TLS: the server's certificate, as PEM text. It must be for the name "tammar".
  std::string certificate;

  /// Ceph's configuration file. If it is empty, Ceph searches its usual places.
  std::string config_path;
  std::string user_name = "client.admin";
  std::string cluster_name = "ceph";

  /// Seconds for which a server may be silent, or an operation of Ceph may take.
  int timeout = 60;
};

/// A link to the storage side, and a copy of its catalog. Thread-safe. Its methods throw nothing.
class SkyhookConnection {
 public:
  /// The tables' schemas, as of the last refresh.
  std::map<std::string, std::shared_ptr<arrow::Schema>> catalog() const;
  arrow::Status RefreshCatalog();
  /// Returns the options of a `named_table` node, for a declaration that runs on the storage side.
  arrow::Result<arrow::acero::NamedTableNodeOptions> MakeNamedTableOptions(
      const std::string& name) const;

 private:
  friend internal::storage::ConnectionAccess;

  std::shared_ptr<internal::storage::Connection> impl_;
};

/// Checks the link and the other side's version, and fetches the catalog. It also registers the
/// node `skyhook_source` with Acero.
arrow::Result<std::shared_ptr<SkyhookConnection>> MakeSkyhookConnection(
    const StorageSettings& settings);
/// Connects to a server, with the token in TAMMAR_TOKEN.
arrow::Result<std::shared_ptr<SkyhookConnection>> MakeSkyhookConnection(const std::string& address);
/// Connects to a Ceph pool.
arrow::Result<std::shared_ptr<SkyhookConnection>> MakeSkyhookConnection(
    const std::string& config_path, const std::string& data_pool, const std::string& user_name,
    const std::string& cluster_name);

}  // namespace tammar
