#include "io/plain_scan.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "io/file_table.h"

namespace tammar::internal {
namespace {

class FilteringSource : public Source {
 public:
  FilteringSource(std::unique_ptr<Source> reader, const ScanRequest& request, const Schema& read,
                  SchemaPtr output, ChannelContext& context)
      : reader_(std::move(reader)),
        output_(std::move(output)),
        output_columns_(read.IndicesOf(request.columns)),
        batch_rows_(context.settings().batch_rows) {
    if (!request.filters.empty()) predicate_.emplace(Conjunction(request.filters), read);
    for (const ScanRuntimeFilter& filter : request.runtime_filters) {
      runtime_filters_.emplace_back(read.IndexOf(filter.column),
                                    RuntimeFilterSlot::Of(filter.id, context.run()));
    }
  }

  void Start(size_t item) override { reader_->Start(item); }
  void StartDescribed(const WorkItem& item) override { reader_->StartDescribed(item); }
  bool IsReady() override { return offset_ < read_.rows || reader_->IsReady(); }

  bool Next(Batch& out) override {
    if (offset_ == read_.rows) {
      offset_ = 0;
      read_ = {};
      if (!reader_->Next(read_)) return false;
    }
    Batch batch = read_.Slice(offset_, std::min(batch_rows_, read_.rows - offset_));
    offset_ += batch.rows;
    if (predicate_) batch = predicate_->Filter(std::move(batch));
    for (const auto& [column, slot] : runtime_filters_) {
      if (!slot->filter || batch.rows == 0) continue;
      auto* pass = pass_.Scratch<uint8_t>(batch.rows);
      slot->filter->Test(*batch.columns[column].Flat(), pass);
      const IndicesPtr rows = Indices::FromMask(pass, batch.rows);
      if (rows->size() < batch.rows) batch = batch.Select(rows);
    }
    out = batch.Project(output_columns_, output_);
    return true;
  }

 private:
  std::unique_ptr<Source> reader_;
  SchemaPtr output_;
  std::vector<size_t> output_columns_;
  size_t batch_rows_;
  std::optional<Predicate> predicate_;
  std::vector<std::pair<size_t, std::shared_ptr<RuntimeFilterSlot>>> runtime_filters_;
  Batch read_;
  size_t offset_ = 0;
  Buffer pass_;
};

class PlainScanSpec : public SourceSpec {
 public:
  PlainScanSpec(TablePtr table, ScanRequest request, size_t items, OpenColumns open,
                FileOfItem file_of)
      : table_(std::move(table)),
        request_(std::move(request)),
        items_(items),
        open_(std::move(open)),
        file_of_(std::move(file_of)),
        output_(table_->schema()->Select(request_.columns)),
        read_(ColumnsToRead(*table_->schema(), request_)) {}

  std::string Describe() const override { return DescribeScan(*table_, request_); }
  SchemaPtr schema() const override { return output_; }
  size_t items() const override { return items_; }
  std::optional<size_t> FileOf(size_t item) const override {
    return file_of_ ? std::optional(file_of_(item)) : std::nullopt;
  }
  std::string PathOf(size_t file) const override { return table_->ListedFiles()->files[file].path; }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return std::make_unique<FilteringSource>(open_(read_, context), request_, *read_, output_,
                                             context);
  }

 private:
  TablePtr table_;
  ScanRequest request_;
  size_t items_;
  OpenColumns open_;
  FileOfItem file_of_;
  SchemaPtr output_;
  SchemaPtr read_;
};

}  // namespace

SchemaPtr ColumnsToRead(const Schema& table, const ScanRequest& request) {
  const SchemaPtr output = table.Select(request.columns);
  NameSet needed;
  for (const Field& field : output->fields()) needed.insert(field.name);
  for (const ExprPtr& filter : request.filters) {
    TypeOf(filter, table);
    CollectColumns(filter, needed);
  }
  for (const ScanRuntimeFilter& filter : request.runtime_filters) needed.insert(filter.column);
  std::vector<Field> fields = table.fields();
  std::erase_if(fields, [&](const Field& field) { return !needed.contains(field.name); });
  return MakeSchema(std::move(fields));
}

SourceSpecPtr PlainScan(TablePtr table, ScanRequest request, size_t items, OpenColumns open,
                        FileOfItem file_of) {
  return std::make_shared<PlainScanSpec>(std::move(table), std::move(request), items,
                                         std::move(open), std::move(file_of));
}

}  // namespace tammar::internal
