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
#include "storage/ceph/pool_catalog.h"
#include "storage/server/stored_files.h"

namespace tammar::internal::storage {
namespace {

void CheckTableName(const std::string& name) {
  if (name.empty() || name.find('\0') != std::string::npos) {
    Fail(Fault::kQuery, "a table's name is empty or holds a zero byte");
  }
}

Part PartOf(const Batch& rows) {
  InitializeArrowCompute();
  Part part{static_cast<int64_t>(rows.rows)};
  for (const Column& column : rows.columns) {
    // It fails for the types that have no order.
    const auto bounds = arrow::compute::MinMax(ExportColumn(column));
    const auto bound = [&](int which) {
      if (!bounds.ok() || column.type().is(TypeId::kNested)) return Value();
      const arrow::Scalar& value = *bounds->scalar_as<arrow::StructScalar>().value[which];
      return Value::At(ImportArray(Unwrap(arrow::MakeArrayFromScalar(value, 1))), 0);
    };
    part.AddBounds(column.type(), bound(0), bound(1));
  }
  return part;
}

// Gives `write` the files' rows, an object's worth at a time.
void CutIntoObjects(const StoredFiles& files, const SchemaPtr& schema, size_t most_rows,
                    const std::function<void(const Batch&)>& write) {
  // An OSD gets through this much in a small fraction of a second.
  constexpr size_t kObjectBytes = size_t{32} << 20;
  constexpr size_t kStepRows = 256;
  BatchBuilder object(schema);
  for (int64_t part = 0; part < std::ssize(files.info().parts); ++part) {
    const ReaderPtr reader = files.Read({part}, schema->names());
    while (const ArrowBatch read = reader->Next()) {
      Batch batch = ImportBatch(*read, files.info().schema);
      for (size_t i = 0; i < schema->size(); ++i) {
        batch.columns[i] = Cast(batch.columns[i], (*schema)[i].type, CastMode::kLossless);
      }
      batch.schema = schema;
      for (size_t done = 0; done < batch.rows;) {
        const size_t count = std::min({kStepRows, batch.rows - done, most_rows - object.rows()});
        object.Append(batch.Slice(done, count));
        done += count;
        if (object.rows() == most_rows || object.bytes() >= kObjectBytes) write(object.Finish());
      }
    }
  }
  if (object.rows() > 0) write(object.Finish());
}

class RadosPool : public Pool {
 public:
  explicit RadosPool(const StorageSettings& settings) : Pool(settings), rados_(settings) {}

  bool runs_plans() const override { return has_class_; }

  ReaderPtr Send(const TableInfoPtr& table, const Request& request,
                 const ByteCount& bytes) override {
    const auto self = std::static_pointer_cast<RadosPool>(shared_from_this());
    TAMMAR_CHECK(request.parts.size() == 1);
    if (!request.plan.empty()) return std::make_shared<Replies>(self, request, bytes);
    const std::string name = ObjectName(table->id, request.parts[0]);
    const int64_t object_size = rados_.SizeOf(name);
    if (object_size < 0) FailMissing(request);
    const OpenObject object({name, object_size, [=](int64_t offset, int64_t size, char* out) {
                               *bytes += size;
                               return self->rados_.Read(name, offset, size, out);
                             }});
    if (*ImportSchema(*object.schema()) != *table->schema) {
      Fail(Fault::kData, "the object ", name, " is damaged: its columns are not the table's");
    }
    return object.Read(request.columns);
  }

  TableInfoPtr Put(const std::string& name, const std::vector<std::string>& locations,
                   size_t object_rows, const std::function<void()>& check) override {
    CheckTableName(name);
    const auto files = std::make_shared<StoredFiles>(name, ListTableFiles(locations));
    const SchemaPtr schema = StorableSchema(*files->info().schema);
    LooseObjects draft = catalog_.Begin(name);
    const auto table = std::make_shared<TableInfo>(TableInfo{name, draft.id, schema});
    try {
      CutIntoObjects(*files, schema, object_rows, [&](const Batch& rows) {
        check();
        const std::string object = ObjectName(table->id, draft.count);
        const std::string bytes = EncodeObject(object, rows);
        table->rows += table->parts.emplace_back(PartOf(rows)).rows;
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
  Catalog FetchCatalog() override {
    Catalog catalog = catalog_.Tables();
    // Without a table there may be no object to call the class on.
    if (catalog.empty()) return catalog;
    std::string version;
    const int code = rados_.Call(kCatalogObject, kVersionMethod, "", version);
    has_class_ = !IsWithoutClass(code);
    if (!has_class_) return catalog;
    rados_.Check(code, "call the object class");
    CheckVersion(std::strtoll(version.c_str(), nullptr, 10),
                 "the object class in " + settings().location);
    return catalog;
  }

 private:
  // Asks for the next reply only when the rows of the last have been taken.
  class Replies : public Reader {
   public:
    Replies(std::shared_ptr<RadosPool> pool, Request request, ByteCount bytes)
        : pool_(std::move(pool)), request_(std::move(request)), bytes_(std::move(bytes)) {}

    ArrowBatch Next() override {
      while (next_ == batches_.size()) {
        if (!has_more_) return nullptr;
        const std::string reply = pool_->Run(request_);
        *bytes_ += reply.size();
        has_more_ = static_cast<ReplyKind>(reply[0]) == ReplyKind::kMoreRows;
        batches_ = DecodeBatches(std::string_view(reply).substr(1), "the reply of an OSD");
        next_ = 0;
      }
      request_.skip += batches_[next_]->num_rows();
      return std::move(batches_[next_++]);
    }

   private:
    std::shared_ptr<RadosPool> pool_;
    Request request_;
    ByteCount bytes_;
    std::vector<ArrowBatch> batches_;
    size_t next_ = 0;
    bool has_more_ = true;
  };

  // The class is not installed, the OSD may not load it, or the user may not call it.
  static bool IsWithoutClass(int code) {
    return code == -EOPNOTSUPP || code == -EPERM || code == -EACCES;
  }

  [[noreturn]] void FailMissing(const Request& request) const {
    Fail(Fault::kIo, settings().location, ": the object ",
         ObjectName(request.table_id, request.parts[0]), " is missing; if the table '",
         request.table, "' has changed, refresh and read it again");
  }

  // Returns a reply that has rows.
  std::string Run(const Request& request) {
    const std::string object = ObjectName(request.table_id, request.parts[0]);
    std::string reply;
    const int code = rados_.Call(object, kRunMethod, EncodeRequest(request), reply);
    if (code == -ENOENT) FailMissing(request);
    if (IsWithoutClass(code)) throw Busy();
    rados_.Check(code, "run a plan on " + object);
    const auto kind = static_cast<ReplyKind>(reply[0]);
    if (kind == ReplyKind::kLastRows || kind == ReplyKind::kMoreRows) return reply;
    if (kind == ReplyKind::kBusy) throw Busy();
    if (kind != ReplyKind::kError || reply.size() < 2)
      Fail(Fault::kData, "the reply of an OSD is damaged");
    Fail(static_cast<Fault>(reply[1]), settings().location, ": ", reply.substr(2));
  }

  Rados rados_;
  PoolCatalog catalog_{rados_, settings()};
  std::atomic<bool> has_class_ = true;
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
