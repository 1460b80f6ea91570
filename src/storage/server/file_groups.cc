#include "storage/server/file_groups.h"

#include "graph/lone_channel.h"
#include "io/parquet/scan_source.h"

namespace tammar::internal::storage {
namespace {

// The engine's readers run here without a scheduler.
struct OpenItem {
  RunContext run{{.batch_rows = kPlanBatchRows}, std::make_shared<MemoryBudget>(SIZE_MAX)};
  LoneChannel channel{run};
  std::shared_ptr<const void> plan;
  std::unique_ptr<Source> source;
};

NextBatch Started(const std::shared_ptr<OpenItem>& open, size_t item) {
  open->source->Start(item);
  return [open](Batch& out) { return open->source->Next(out); };
}

class ParquetFiles : public FileGroup {
 public:
  explicit ParquetFiles(const TableFiles& files) : files_(files, "") {}

  SchemaPtr schema() const override { return files_.schema(); }
  size_t parts() const override { return files_.groups().size(); }
  double EstimateRows() const override { return files_.rows(); }
  size_t FileOf(size_t part) const override {
    return files_.PositionOf(*files_.groups()[part].file);
  }
  TypesByName PartitionTypes() const override { return files_.PartitionTypes(); }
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

class PlainFiles : public FileGroup {
 public:
  explicit PlainFiles(TablePtr table) : table_(std::move(table)) {}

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

}  // namespace

std::unique_ptr<FileGroup> ParquetGroup(const TableFiles& files) {
  return std::make_unique<ParquetFiles>(files);
}

std::unique_ptr<FileGroup> PlainGroup(TablePtr table) {
  return std::make_unique<PlainFiles>(std::move(table));
}

}  // namespace tammar::internal::storage
