// Storage-side execution: connections, pools and the server.
#include <algorithm>

#include "bindings/convert.h"
#include "storage/ceph/pool.h"
#include "storage_server/server.h"

namespace tammar::bindings {
namespace {

namespace storage = internal::storage;

struct StoragePool {
  explicit StoragePool(const StorageSettings& settings) : pool(storage::ConnectToPool(settings)) {}

  std::pair<int64_t, size_t> Put(const std::string& name, const Names& locations,
                                 size_t object_rows) const {
    const storage::TableInfoPtr table = pool->Put(name, locations, object_rows, RaiseInterrupts);
    return {table->rows, table->fragments.size()};
  }
  void Remove(const std::string& name) const { pool->Remove(name); }

  std::shared_ptr<storage::Pool> pool;
};

void OpenStorage(SkyhookConnection* self, const StorageSettings& settings) {
  const WithoutGil waiting;
  new (self) SkyhookConnection(storage::ConnectionAccess::Open(settings));
}

void OpenPool(StoragePool* self, const StorageSettings& settings) {
  const WithoutGil waiting;
  new (self) StoragePool(settings);
}

void RefreshStorage(const SkyhookConnection& self) {
  storage::ConnectionAccess::Get(self)->Refresh();
}

// Returns each table's rows, its number of fragments, and whether the rows are counted or
// estimated.
std::map<std::string, std::tuple<int64_t, size_t, bool>> StoredSizes(
    const SkyhookConnection& self) {
  std::map<std::string, std::tuple<int64_t, size_t, bool>> sizes;
  for (const auto& [name, table] : storage::ConnectionAccess::Get(self)->catalog()) {
    const auto is_counted = [](const storage::TableFragment& fragment) {
      return fragment.rows >= 0;
    };
    sizes[name] = {table->rows, table->fragments.size(),
                   std::ranges::all_of(table->fragments, is_counted)};
  }
  return sizes;
}

}  // namespace

void BindStorage(nb::module_& module) {
  using Text = std::string;
  nb::class_<StorageSettings>(module, "StorageSettings")
      .def(nb::init<Text, Text, Text, Text, Text, Text, int>());
  nb::class_<SkyhookConnection>(module, "StorageConnection")
      .def("__init__", OpenStorage)
      .def("refresh", RefreshStorage, Waits())
      .def("schemas", &SkyhookConnection::catalog)
      .def("sizes", StoredSizes);
  nb::class_<StoragePool>(module, "StoragePool")
      .def("__init__", OpenPool)
      .def("put", &StoragePool::Put, Waits())
      .def("remove", &StoragePool::Remove, Waits());
  nb::class_<storage::Server>(module, "StorageServer")
      .def(nb::init<storage::TableLocations, Text, int, Credentials, int, int>())
      .def("location", &storage::Server::location);
}

}  // namespace tammar::bindings
