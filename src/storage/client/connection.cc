#include "storage/client/connection.h"

#include "core/archive.h"
#include "storage/ceph/pool.h"

namespace tammar::internal::storage {

Catalog Connection::catalog() const {
  const std::scoped_lock lock(mutex_);
  return catalog_;
}

void Connection::Refresh() {
  FetchedCatalog fetched = FetchCatalog();
  runs_plans_ = fetched.identity == OwnIdentity();
  const std::scoped_lock lock(mutex_);
  catalog_ = std::move(fetched.tables);
}

ConnectionPtr Connect(StorageSettings settings) {
  if (settings.location.starts_with(kCephScheme)) return ConnectToPool(settings);
  return ConnectToServer(std::move(settings));
}

ConnectionPtr SharedConnection(const StorageSettings& settings) {
  static std::mutex mutex;
  static auto* const kKnown = new std::map<std::string, ConnectionPtr>;
  const std::scoped_lock lock(mutex);
  ConnectionPtr& connection = (*kKnown)[ToBytes(settings)];
  if (!connection) connection = Connect(settings);
  return connection;
}

SkyhookConnection ConnectionAccess::Open(const StorageSettings& settings) {
  SkyhookConnection handle;
  handle.impl_ = Connect(settings);
  handle.impl_->Refresh();
  return handle;
}

}  // namespace tammar::internal::storage
