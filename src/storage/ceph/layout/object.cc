#include "storage/ceph/layout/object.h"

#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>

#include <algorithm>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "storage/ceph/layout/intervals.h"

namespace tammar::internal::storage {
namespace {

constexpr const char* kNameKey = "tammar.object";
constexpr const char* kVersionKey = "tammar.version";

class ObjectFile : public arrow::io::RandomAccessFile {
 public:
  explicit ObjectFile(ObjectBytes bytes) : bytes_(std::move(bytes)) {}

  // Parquet turns what goes wrong into text, and an unreachable OSD must not pass for damage.
  void RethrowFailure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<int64_t> GetSize() override { return bytes_.size; }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return {};
  }

  arrow::Result<int64_t> Read(int64_t size, void* out) override try {
    if (Available(size) == 0) return 0;
    const int64_t count = bytes_.read(position_, Available(size), static_cast<char*>(out));
    position_ += count;
    return count;
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    return StatusOfException();
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(Available(size)));
    ARROW_ASSIGN_OR_RAISE(const int64_t count, Read(size, buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(count));
    return buffer;
  }

 private:
  int64_t Available(int64_t wanted) const {
    return position_ < 0 ? 0 : std::max<int64_t>(std::min(wanted, bytes_.size - position_), 0);
  }

  ObjectBytes bytes_;
  int64_t position_ = 0;
  std::exception_ptr failure_;
};

void AddLeaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const parquet::arrow::SchemaField& child : field.children) AddLeaves(child, leaves);
}

}  // namespace

struct OpenObject::File {
  std::string name;
  std::shared_ptr<ObjectFile> bytes;
  std::unique_ptr<parquet::arrow::FileReader> reader;
  ArrowSchema schema;

  // Runs `step`, which returns a status. Parquet's code also throws.
  template <class Step>
  void Try(const Step& step) const {
    arrow::Status status;
    try {
      status = step();
    } catch (const std::exception& error) {
      status = arrow::Status::Invalid(error.what());
    }
    bytes->RethrowFailure();
    if (!status.ok()) Fail(Fault::kData, "the object ", name, " is damaged: ", status.message());
  }
};

class OpenObject::Rows : public Reader {
 public:
  Rows(std::shared_ptr<File> file, const std::vector<std::string>& columns)
      : file_(std::move(file)) {
    std::vector<int> leaves;
    for (const std::string& name : columns) {
      const int column = file_->schema->GetFieldIndex(name);
      if (column < 0)
        Fail(Fault::kData, "the object ", file_->name, " is damaged: it lacks '", name, "'");
      AddLeaves(file_->reader->manifest().schema_fields[column], leaves);
    }
    left_ = file_->reader->parquet_reader()->metadata()->num_rows();
    // An eighth of a full object fits a reply.
    constexpr int64_t kFewestRows = 16;
    file_->reader->set_batch_size(std::clamp(left_ / 8, kFewestRows, kPlanBatchRows));
    file_->Try([&] { return file_->reader->GetRecordBatchReader({0}, leaves).Value(&batches_); });
  }

  ArrowBatch Next() override {
    ArrowBatch batch;
    file_->Try([&] {
      ARROW_RETURN_NOT_OK(batches_->ReadNext(&batch));
      if (batch) left_ -= batch->num_rows();
      if (batch ? left_ < 0 : left_ != 0)
        return arrow::Status::Invalid("its counts of rows differ");
      return batch ? batch->Validate() : arrow::Status::OK();
    });
    return batch ? ViewAs(*batch, *file_->schema) : batch;
  }

 private:
  std::shared_ptr<File> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  int64_t left_ = 0;
};

OpenObject::OpenObject(ObjectBytes bytes) : file_(std::make_shared<File>()) {
  File& file = *file_;
  file.name = bytes.name;
  file.bytes = std::make_shared<ObjectFile>(std::move(bytes));
  int64_t version = 0;
  file.Try([&] {
    parquet::ReaderProperties pages;
    pages.set_page_checksum_verification(true);
    pages.set_footer_read_size(size_t{16} << 10);
    parquet::ArrowReaderProperties columns(/*use_threads=*/false);
    columns.set_pre_buffer(false);
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(file.bytes, pages));
    ARROW_ASSIGN_OR_RAISE(file.reader, builder.properties(columns)->Build());
    ARROW_RETURN_NOT_OK(file.reader->GetSchema(&file.schema));
    const auto labels = file.schema->metadata();
    if (!labels || labels->Get(kNameKey).ValueOr("") != file.name) {
      return arrow::Status::Invalid("it holds another object's rows");
    }
    version = std::strtoll(labels->Get(kVersionKey).ValueOr("").c_str(), nullptr, 10);
    file.schema = RestoreIntervals(*file.schema);
    return arrow::Status::OK();
  });
  CheckVersion(version, "the object " + file.name);
}

ArrowSchema OpenObject::schema() const { return ExportSchema(*ImportSchema(*file_->schema)); }

ReaderPtr OpenObject::Read(const std::vector<std::string>& columns) const {
  return std::make_shared<Rows>(file_, columns);
}

std::string ObjectName(const std::string& table_id, int64_t part) {
  return Cat("tammar.", table_id, '.', part);
}

std::string EncodeObject(const std::string& name, const Batch& rows) {
  const ArrowSchema stored = HideIntervals(*ExportSchema(*rows.schema));
  std::vector<ArrowBatch> batches;
  ExportBatch(rows, batches);
  for (ArrowBatch& batch : batches) batch = ViewAs(*batch, *stored);
  const auto table = Unwrap(arrow::Table::FromRecordBatches(stored, batches));
  const auto labels =
      arrow::key_value_metadata({kNameKey, kVersionKey}, {name, Cat(kProtocolVersion)});
  parquet::WriterProperties::Builder pages;
  pages.compression(parquet::Compression::SNAPPY)
      ->enable_page_checksum()
      ->max_row_group_length(INT64_MAX);
  const auto sink = Unwrap(arrow::io::BufferOutputStream::Create());
  Check(parquet::arrow::WriteTable(
            *table->ReplaceSchemaMetadata(labels), arrow::default_memory_pool(), sink, INT64_MAX,
            pages.build(), parquet::ArrowWriterProperties::Builder().store_schema()->build()),
        Fault::kQuery, "the table cannot be stored as Parquet");
  return Unwrap(sink->Finish())->ToString();
}

SchemaPtr StorableSchema(const Schema& schema) {
  const std::string bytes = EncodeObject("", Batch::Empty(MakeSchema(schema.fields())));
  const auto read = [&](int64_t offset, int64_t size, char* out) {
    return static_cast<int64_t>(bytes.copy(out, size, offset));
  };
  return ImportSchema(*OpenObject({"", std::ssize(bytes), read}).schema());
}

}  // namespace tammar::internal::storage
