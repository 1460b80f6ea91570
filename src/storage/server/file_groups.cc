#include "storage/server/file_groups.h"

#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "io/parquet/scan_source.h"

namespace tammar::internal::storage {
namespace {

// The engine's readers run here without a scheduler.
class LoneChannel : private RunContext, public ChannelContext {
 public:
  LoneChannel()
      : RunContext({.batch_rows = kPlanBatchRows}, std::make_shared<MemoryBudget>(SIZE_MAX)),
        ChannelContext(*this, 0, 1, {0, 1}) {}

  bool Decide(bool observed) override { return observed; }
  void WakePeers() override {}
  size_t origin() const override { return SIZE_MAX; }
};

struct OpenItem {
  LoneChannel channel;
  std::shared_ptr<const void> plan;
  std::unique_ptr<Source> source;
};

NextBatch Started(const std::shared_ptr<OpenItem>& open, size_t item) {
  open->source->Start(item);
  return [open](Batch& out) { return open->source->Next(out); };
}

class ParquetFiles : public FileGroup {
 public:
  explicit ParquetFiles(const std::vector<DataFile>& files) : files_({.files = files}, "") {}

  SchemaPtr schema() const override { return files_.schema(); }
  size_t parts() const override { return files_.groups().size(); }
  double EstimateRows() const override { return files_.rows(); }
  int64_t RowsOf(size_t part) const override { return files_.groups()[part].rows; }
  std::pair<Value, Value> BoundsOf(size_t part, size_t column) const override {
    if ((*schema())[column].type.is(TypeId::kNested)) return {};
    const pq::ChunkStatistics& chunk = files_.ZonesOf(column).chunks[part];
    return {chunk.min, chunk.max};
  }
  NextBatch Read(size_t part, const std::vector<std::string>& columns) const override {
    const auto plan = std::make_shared<pq::ScanPlan>(files_, ScanRequest{columns});
    plan->items = {{part, 0, files_.groups()[part].rows}};
    const auto open = std::make_shared<OpenItem>();
    open->plan = plan;
    open->source = pq::OpenScanSource(*plan, open->channel);
    return Started(open, 0);
  }

 private:
  pq::FileSet files_;
};

class TextFiles : public FileGroup {
 public:
  explicit TextFiles(TablePtr table) : table_(std::move(table)) {}

  SchemaPtr schema() const override { return table_->schema(); }
  size_t parts() const override { return table_->Scan({})->items(); }
  double EstimateRows() const override { return table_->EstimateRows(); }
  NextBatch Read(size_t part, const std::vector<std::string>& columns) const override {
    const SourceSpecPtr scan = table_->Scan({columns});
    const auto open = std::make_shared<OpenItem>();
    open->plan = scan;
    open->source = scan->Open(open->channel);
    return Started(open, part);
  }

 private:
  TablePtr table_;
};

// The whole file is one part.
class IpcFile : public FileGroup {
 public:
  explicit IpcFile(DataFile file) : file_(std::move(file)), schema_(ImportSchema(*Open().first)) {}

  SchemaPtr schema() const override { return schema_; }
  size_t parts() const override { return 1; }
  double EstimateRows() const override {
    constexpr double kValueBytes = 8;
    return static_cast<double>(file_.size) / (kValueBytes * std::max<double>(schema_->size(), 1));
  }
  NextBatch Read(size_t /*part*/, const std::vector<std::string>& columns) const override {
    return [this, next = Open().second, wanted = schema_->Select(columns),
            rest = ArrowBatch()](Batch& out) mutable {
      if (!rest || rest->num_rows() == 0) rest = Valid(next());
      if (!rest) return false;
      const ArrowBatch rows = rest->Slice(0, kPlanBatchRows);
      rest = rest->Slice(rows->num_rows());
      out = {wanted, {}, static_cast<size_t>(rows->num_rows())};
      for (const Field& field : wanted->fields()) {
        const ArrowArrayPtr array = rows->GetColumnByName(field.name);
        Check(array->ValidateFull(), Fault::kData, file_.path);
        out.columns.push_back(ImportArray(array));
      }
      return true;
    };
  }

 private:
  using NextRecordBatch = std::function<arrow::Result<ArrowBatch>()>;

  template <class T>
  T Valid(arrow::Result<T> result) const {
    return Unwrap(std::move(result), Fault::kData, file_.path);
  }

  std::pair<ArrowSchema, NextRecordBatch> Open() const {
    constexpr std::string_view kFileMark = "ARROW1";
    const auto input = OpenFile(file_);
    const auto checked = [](const arrow::Result<ArrowBatch>& batch) -> arrow::Result<ArrowBatch> {
      if (batch.ok() && *batch) ARROW_RETURN_NOT_OK((*batch)->Validate());
      return batch;
    };
    if (Valid(input->Read(kFileMark.size()))->ToString() != kFileMark) {
      Check(input->Seek(0), Fault::kIo, file_.path);
      const auto stream = Valid(arrow::ipc::RecordBatchStreamReader::Open(input));
      return {stream->schema(), [=] { return checked(stream->Next()); }};
    }
    const auto reader = Valid(arrow::ipc::RecordBatchFileReader::Open(input));
    return {reader->schema(), [=, next = 0]() mutable {
              if (next == reader->num_record_batches()) return checked(ArrowBatch());
              return checked(reader->ReadRecordBatch(next++));
            }};
  }

  DataFile file_;
  SchemaPtr schema_;
};

}  // namespace

std::unique_ptr<FileGroup> ParquetGroup(const std::vector<DataFile>& files) {
  return std::make_unique<ParquetFiles>(files);
}

std::unique_ptr<FileGroup> TextGroup(TablePtr table) {
  return std::make_unique<TextFiles>(std::move(table));
}

std::unique_ptr<FileGroup> IpcGroup(const DataFile& file) {
  return std::make_unique<IpcFile>(file);
}

}  // namespace tammar::internal::storage
