#include "io/memory_table.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "io/shipped_scan.h"

namespace tammar::internal {
namespace {

TablePtr TableOfBatches(const SchemaPtr& schema, const std::vector<Batch>& batches) {
  arrow::RecordBatchVector exported;
  for (const Batch& batch : batches) ExportBatch(batch, exported);
  return MemoryTable(Unwrap(arrow::Table::FromRecordBatches(ExportSchema(*schema), exported)));
}

class ArrowRows : public Table {
 public:
  explicit ArrowRows(const arrow::Table& table)
      : schema_(ImportSchema(table)), rows_(table.num_rows()) {
    arrow::TableBatchReader reader(table);
    reader.set_chunksize(kUserBatchRows);
    items_ = Unwrap(reader.ToRecordBatches());
    std::erase_if(items_, [](const auto& item) { return item->num_rows() == 0; });
  }

  std::string Describe() const override { return Cat("memory (", rows_, " rows)"); }
  SchemaPtr schema() const override { return schema_; }
  double EstimateRows() const override { return static_cast<double>(rows_); }
  bool IsColumnar() const override { return true; }
  bool CanBeSampled() const override { return true; }
  bool ShipsItems() const override { return true; }
  SourceSpecPtr Scan(ScanRequest request) const override {
    const auto make = [this, self = shared_from_this()](size_t item, const SchemaPtr& columns) {
      Batch rows{columns, {}, static_cast<size_t>(items_[item]->num_rows())};
      for (const Field& field : columns->fields()) {
        const auto position = static_cast<int>(schema_->IndexOf(field.name));
        rows.columns.push_back(ImportArray(items_[item]->column(position), field.type));
      }
      return ItemOfRows(std::move(rows));
    };
    return ShippedScan(Describe(), schema_, std::move(request), items_.size(), make);
  }
  void Save(Archive& archive) const override {
    std::vector<Batch> batches;
    for (const auto& item : items_) batches.push_back(ImportBatch(*item, schema_));
    archive.SaveCall<&TableOfBatches>(schema_, batches);
  }

 private:
  SchemaPtr schema_;
  int64_t rows_;
  arrow::RecordBatchVector items_;
};

}  // namespace

TablePtr MemoryTable(const ArrowTable& table) {
  if (!table) Fail(Fault::kQuery, "the table is a null pointer");
  Check(table->Validate(), Fault::kData, "malformed table");
  return std::make_shared<ArrowRows>(*table);
}

}  // namespace tammar::internal
