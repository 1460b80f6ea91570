#include "storage/client/connection.h"

#include <arrow/record_batch.h>

#include "core/archive.h"
#include "core/arrow_bridge.h"
#include "storage/ceph/pool.h"
#include "storage/substrait.h"

namespace tammar::internal::storage {
namespace {

class PlanOrPlainRead : public Reader {
 public:
  PlanOrPlainRead(ConnectionPtr connection, TableInfoPtr table, Request request, ByteCount bytes)
      : connection_(std::move(connection)),
        table_(std::move(table)),
        request_(std::move(request)),
        bytes_(std::move(bytes)),
        remote_(Chained({[this] { return connection_->Send(table_, request_, bytes_); }})) {}

  ArrowBatch Next() override {
    if (!local_) {
      try {
        ArrowBatch batch = remote_->Next();
        if (batch) rows_ += batch->num_rows();
        return batch;
      } catch (const Busy&) {
        local_ = Skipping(RunHere(), rows_);
      }
    }
    return local_->Next();
  }

  void Cancel() override {
    remote_->Cancel();
    plain_->Cancel();
  }

 private:
  ReaderPtr RunHere() {
    const DeclaredPlan plan = ReadSubstrait(
        request_.plan, [&](const std::string& /*name*/) { return ExportSchema(*table_->schema); });
    const auto scan = [&](const TableUse& use) -> OpenReader {
      request_.plan.clear();
      request_.columns = use.names();
      return [this] { return plain_; };
    };
    return RunPlan(BindTables(plan.root, scan), plan.names);
  }

  ConnectionPtr connection_;
  TableInfoPtr table_;
  Request request_;
  ByteCount bytes_;
  ReaderPtr remote_;
  ReaderPtr plain_ = Chained({[this] { return connection_->Send(table_, request_, bytes_); }});
  ReaderPtr local_;
  int64_t rows_ = 0;
};

}  // namespace

Catalog Connection::catalog() const {
  const std::scoped_lock lock(mutex_);
  return catalog_;
}

void Connection::Refresh() {
  Catalog fetched = FetchCatalog();
  const std::scoped_lock lock(mutex_);
  catalog_ = std::move(fetched);
}

ReaderPtr Connection::Read(const TableInfoPtr& table, const Request& request,
                           const ByteCount& bytes) {
  if (request.plan.empty()) return Send(table, request, bytes);
  return std::make_shared<PlanOrPlainRead>(shared_from_this(), table, request, bytes);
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

SkyhookConnection Handles::Open(const StorageSettings& settings) {
  SkyhookConnection handle;
  handle.impl_ = Connect(settings);
  handle.impl_->Refresh();
  return handle;
}

#ifndef TAMMAR_CEPH
std::shared_ptr<Pool> ConnectToPool(const StorageSettings& /*settings*/) {
  Fail(Fault::kQuery,
       "this build of Tammar has no Ceph support: install librados-dev and build again");
}
#endif

}  // namespace tammar::internal::storage
