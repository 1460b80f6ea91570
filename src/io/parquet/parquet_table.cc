#include "io/parquet/parquet_table.h"

#include "io/folder/data_files.h"
#include "io/parquet/fetched_items.h"
#include "io/parquet/scan_source.h"

namespace tammar::internal {
namespace {

class ParquetScan : public SourceSpec {
 public:
  ParquetScan(TablePtr table, const pq::FileSet& files, ScanRequest request)
      : table_(std::move(table)), request_(std::move(request)), plan_(files, request_) {}

  std::string Describe() const override { return DescribeScan(*table_, request_); }
  SchemaPtr schema() const override { return plan_.output; }
  size_t items() const override { return plan_.items.size(); }
  std::vector<uint32_t> ReadingOrder() const override { return plan_.ReadingOrder(); }
  size_t ItemBytes() const override { return plan_.ItemBytes(); }
  std::optional<size_t> FileOf(size_t item) const override {
    return plan_.files.PositionOf(*plan_.files.groups()[plan_.items[item].group].file);
  }
  Owner FetchAhead(size_t item) const override { return pq::FetchedItems::FetchAhead(plan_, item); }
  std::string PathOf(size_t file) const override { return table_->ListedFiles()->files[file].path; }
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return pq::OpenScanSource(plan_, context);
  }

 private:
  TablePtr table_;
  ScanRequest request_;
  pq::ScanPlan plan_;
};

class ParquetTable : public FileTable {
 public:
  ParquetTable(TableFiles files, std::unique_ptr<const pq::FileSet> footers, FileFormatPtr format)
      : FileTable(std::move(files)), footers_(std::move(footers)), format_(std::move(format)) {}

  FileFormatPtr format() const override { return format_; }
  TypesByName StatedTypes() const override { return footers_->PartitionTypes(); }
  bool AreStatedByFiles() const override { return true; }
  SchemaPtr schema() const override { return footers_->schema(); }
  const FieldColumns* field_columns() const override { return &footers_->fields(); }
  std::optional<size_t> CountRows() const override { return footers_->CountRows(); }
  ColumnFacts FactsOf(size_t column) const override { return footers_->FactsOf(column); }
  bool IsColumnar() const override { return true; }
  size_t MetadataBytes() const override {
    constexpr size_t kBytesPerChunk = 900;
    return kBytesPerChunk * footers_->groups().size() * schema()->size();
  }
  double EstimateRows() const override { return footers_->rows(); }
  ColumnStatistics Statistics(size_t column) const override {
    return footers_->ZonesOf(column).summary;
  }
  SourceSpecPtr Scan(ScanRequest request) const override {
    return std::make_shared<ParquetScan>(shared_from_this(), *footers_, std::move(request));
  }

 private:
  std::unique_ptr<const pq::FileSet> footers_;
  FileFormatPtr format_;
};

FileFormatPtr ParquetFormatOf(std::string name_column, SchemaPtr settled);

class ParquetFormat : public FileFormat {
 public:
  ParquetFormat(std::string name_column, SchemaPtr settled)
      : name_column_(std::move(name_column)), settled_(std::move(settled)) {}

  FileTablePtr Open(TableFiles files) const override {
    auto footers = std::make_unique<const pq::FileSet>(files, name_column_, settled_);
    FileFormatPtr format = ParquetFormatOf(name_column_, footers->stored_schema());
    return MakeParquetTable(std::move(files), std::move(footers), std::move(format));
  }
  void Save(Archive& archive) const override {
    archive.SaveCall<&ParquetFormatOf>(name_column_, settled_);
  }

 private:
  std::string name_column_;
  SchemaPtr settled_;
};

FileFormatPtr ParquetFormatOf(std::string name_column, SchemaPtr settled) {
  return std::make_shared<ParquetFormat>(std::move(name_column), std::move(settled));
}

}  // namespace

FileTablePtr MakeParquetTable(TableFiles files, std::unique_ptr<const pq::FileSet> footers,
                              FileFormatPtr format) {
  return std::make_shared<ParquetTable>(std::move(files), std::move(footers), std::move(format));
}

TablePtr OpenParquet(const std::vector<std::string>& locations, const ParquetOptions& options) {
  return OpenFiles(ParquetFormat(options.name_column, nullptr), "parquet", locations,
                   kParquetEndings, options.partitions, options.filename);
}

}  // namespace tammar::internal
