#include "io/table.h"

#include "expr/print.h"
#include "io/file_scan.h"

namespace tammar::internal {
namespace {

// Work items are assigned by number, so every process must see the same ones.
SourceSpecPtr ScanAgain(const TablePtr& table, ScanRequest request, const SchemaPtr& schema,
                        size_t items, int channels) {
  SourceSpecPtr scan = ScanOf(table, std::move(request), channels);
  if (*scan->schema() != *schema || scan->items() != items) {
    Fail(Fault::kIo, "a worker sees other rows in ", table->Describe(), " than the driver");
  }
  return scan;
}

// Sends the whole table to workers, each of which plans the scan again.
class PortableScan : public SourceSpec {
 public:
  PortableScan(TablePtr table, ScanRequest request, int channels)
      : table_(std::move(table)),
        request_(std::move(request)),
        channels_(channels),
        scan_(table_->Scan(request_)) {}

  std::string Describe() const override { return scan_->Describe(); }
  SchemaPtr schema() const override { return scan_->schema(); }
  size_t items() const override { return scan_->items(); }
  size_t ItemBytes() const override { return scan_->ItemBytes(); }
  std::optional<int> ChannelOf(size_t item) const override {
    return channels_ > 0 ? std::optional(static_cast<int>(item % channels_)) : std::nullopt;
  }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return scan_->Open(context);
  }
  void Save(Archive& archive) const override {
    archive.SaveCall<&ScanAgain>(table_, request_, schema(), items(), channels_);
  }

 private:
  TablePtr table_;
  ScanRequest request_;
  int channels_;
  SourceSpecPtr scan_;
};

}  // namespace

SourceSpecPtr ScanOf(TablePtr table, ScanRequest request, int channels) {
  const auto files = std::dynamic_pointer_cast<const FileTable>(table);
  if (files && channels == 0) return FileScan(files, std::move(request));
  if (table->ShipsItems() && channels == 0) return table->Scan(std::move(request));
  return std::make_shared<PortableScan>(std::move(table), std::move(request), channels);
}

std::string DescribeScan(const Table& table, const ScanRequest& request) {
  std::string text = Cat("Scan ", table.Describe(), " [", JoinText(request.columns), ']');
  if (!request.filters.empty()) text += Cat(" where ", ToSql(Conjunction(request.filters)));
  for (const ScanRuntimeFilter& filter : request.runtime_filters) {
    text += Cat("; ", filter.column, " in keys of ", filter.id->description);
  }
  if (request.top) text += Cat("; ", request.top->column, " within the top");
  return text;
}

}  // namespace tammar::internal
