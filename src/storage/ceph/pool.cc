#include "storage/ceph/pool.h"

#include <arrow/array/util.h>
#include <arrow/compute/api_aggregate.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "core/builder.h"
#include "expr/cast.h"
#include "storage/ceph/layout/object.h"
#include "storage/ceph/layout/object_class.h"
#include "storage/ceph/pool_catalog.h"
#include "storage/files/stored_files.h"
#include "storage/pruning.h"

namespace tammar::internal::storage {
namespace {

void CheckTableName(const std::string& name) {
  if (name.empty() || name.find('\0') != std::string::npos) {
    Fail(Fault::kQuery, "a table's name is empty or holds a zero byte");
  }
}

TableFragment FragmentOf(const Batch& rows) {
  InitializeArrowCompute();
  TableFragment fragment{static_cast<int64_t>(rows.rows)};
  for (const Column& column : rows.columns) {
    // It fails for the types that have no order.
    const auto bounds = arrow::compute::MinMax(ExportColumn(column));
    const auto bound = [&](int which) {
      if (!bounds.ok() || column.type().is(TypeId::kNested)) return Value();
      const arrow::Scalar& value = *bounds->scalar_as<arrow::StructScalar>().value[which];
      return Value::At(ImportArray(Unwrap(arrow::MakeArrayFromScalar(value, 1))), 0);
    };
    fragment.AddBounds(column.type(), bound(0), bound(1));
  }
  return fragment;
}

// Gives `write` the files' rows, an object's worth at a time.
void CutIntoObjects(const StoredFiles& files, const SchemaPtr& schema, size_t max_rows,
                    const std::function<void(const Batch&)>& write) {
  // An OSD gets through this much in a small fraction of a second.
  constexpr size_t kObjectBytes = size_t{32} << 20;
  constexpr size_t kStepRows = 256;
  BatchBuilder object(schema);
  const StreamPtr<Batch> batches =
      files.Read(FragmentsThatMayMatch(files.info(), {}), schema->names());
  while (std::optional<Batch> batch = batches->Next()) {
    if (batch->rows == 0) continue;
    for (size_t i = 0; i < schema->size(); ++i) {
      batch->columns[i] = Cast(batch->columns[i], (*schema)[i].type, CastMode::kLossless);
    }
    batch->schema = schema;
    for (size_t done = 0; done < batch->rows;) {
      const size_t count = std::min({kStepRows, batch->rows - done, max_rows - object.rows()});
      object.Append(batch->Slice(done, count));
      done += count;
      if (object.rows() == max_rows || object.bytes() >= kObjectBytes) write(object.Finish());
    }
  }
  if (object.rows() > 0) write(object.Finish());
}

class RadosPool : public Pool {
 public:
  explicit RadosPool(const StorageSettings& settings) : Pool(settings), rados_(settings) {}

  bool is_server() const override { return false; }

  StreamPtr<FetchedRows> Fetch(const TableInfo& table, const std::vector<int64_t>& fragments,
                               const SchemaPtr& columns) override {
    TAMMAR_CHECK(fragments.size() == 1);
    const std::string name = ObjectName(table.id, fragments[0]);
    const int64_t size = rados_.SizeOf(name);
    if (size < 0) FailMissing(name, table.name);
    const OpenObject object(name, size, [pool = self(), name](const Ranges& ranges) {
      return pool->rados_.Read(name, ranges);
    });
    return StreamOf<FetchedRows>({object.Fetch(columns)});
  }

  // It asks for the next reply only when the last has been taken.
  StreamPtr<Packet> Run(const Request& first) override {
    TAMMAR_CHECK(first.fragments.size() == 1);
    return Generated<Packet>(
        [pool = self(), request = first, has_more = true]() mutable -> std::optional<Packet> {
          if (!has_more) return std::nullopt;
          const Packet reply = arrow::Buffer::FromString(pool->Call(request));
          has_more = static_cast<ReplyKind>(reply->data()[0]) == ReplyKind::kMoreRows;
          request.skip += Load<int64_t>(reply->data() + 1);
          return arrow::SliceBuffer(reply, kReplyHeaderBytes);
        });
  }

  TableInfoPtr Put(const std::string& name, const std::vector<std::string>& locations,
                   size_t object_rows, const std::function<void()>& check) override {
    CheckTableName(name);
    const auto files = std::make_shared<StoredFiles>(name, ListTableFiles(locations));
    const SchemaPtr schema = StorableSchema(*files->info().schema);
    LooseObjects draft = catalog_.Begin(name);
    const auto table = std::make_shared<TableInfo>(TableInfo{name, draft.id, schema});
    table->distinct_values = files->info().distinct_values;
    table->nulls = files->info().nulls;
    try {
      CutIntoObjects(*files, schema, object_rows, [&](const Batch& rows) {
        check();
        const std::string object = ObjectName(table->id, draft.count);
        const std::string bytes = EncodeObject(object, rows);
        table->fragments.push_back(FragmentOf(rows));
        table->rows += table->fragments.back().rows;
        catalog_.Extend(draft);
        rados_.Write(object, bytes);
      });
    } catch (...) {
      catalog_.Discard(draft);
      throw;
    }
    catalog_.Publish(draft, *table);
    return table;
  }

  void Remove(const std::string& name) override {
    CheckTableName(name);
    catalog_.Remove(name);
  }

 protected:
  FetchedCatalog FetchCatalog() override {
    FetchedCatalog catalog{catalog_.Tables()};
    // Without a table there may be no object to call the class on.
    if (catalog.tables.empty()) return catalog;
    const int code = rados_.Call(kCatalogObject, kVersionMethod, "", catalog.identity);
    if (!IsWithoutClass(code)) rados_.Check(code, "call the object class");
    return catalog;
  }

 private:
  static constexpr size_t kReplyHeaderBytes = sizeof(ReplyKind) + sizeof(int64_t);

  std::shared_ptr<RadosPool> self() {
    return std::static_pointer_cast<RadosPool>(shared_from_this());
  }

  // The class is not installed, the OSD may not load it, or the user may not call it.
  static bool IsWithoutClass(int code) {
    return code == -EOPNOTSUPP || code == -EPERM || code == -EACCES;
  }

  [[noreturn]] void FailMissing(const std::string& object, const std::string& table) const {
    Fail(Fault::kIo, settings().location, ": the object ", object, " is missing; if the table '",
         table, "' has changed, refresh and read it again");
  }

  // Returns a reply that has rows.
  std::string Call(const Request& request) const {
    const std::string object = ObjectName(request.table_id, request.fragments[0]);
    std::string reply;
    const int code = rados_.Call(object, kRunMethod, EncodeRequest(request), reply);
    if (code == -ENOENT) FailMissing(object, request.table);
    if (IsWithoutClass(code)) throw Declined();
    rados_.Check(code, "run a plan on " + object);
    const auto kind = static_cast<ReplyKind>(reply[0]);
    const bool has_rows = kind == ReplyKind::kLastRows || kind == ReplyKind::kMoreRows;
    if (has_rows && reply.size() >= kReplyHeaderBytes) return reply;
    if (kind == ReplyKind::kBusy) throw Declined();
    if (kind != ReplyKind::kError || reply.size() < 2) {
      Fail(Fault::kData, "the reply of an OSD is damaged");
    }
    Fail(static_cast<Fault>(reply[1]), settings().location, ": ", reply.substr(2));
  }

  Rados rados_;
  PoolCatalog catalog_{rados_, settings()};
};

}  // namespace

std::shared_ptr<Pool> ConnectToPool(const StorageSettings& settings) {
  if (!settings.location.starts_with(kCephScheme) || settings.location == kCephScheme) {
    Fail(Fault::kQuery, "'", settings.location, "' is not of the form ceph://POOL");
  }
  CheckTimeout(settings.timeout);
  return std::make_shared<RadosPool>(settings);
}

}  // namespace tammar::internal::storage
