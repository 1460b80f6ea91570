#include "io/parquet/parquet_table.h"

#include "io/file_recipe.h"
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
  std::unique_ptr<Source> Open(ChannelContext& context) const override {
    return pq::OpenScanSource(plan_, context);
  }

 private:
  TablePtr table_;
  ScanRequest request_;
  pq::ScanPlan plan_;
};

class ParquetTable : public Table {
 public:
  ParquetTable(const std::vector<std::string>& locations, const std::vector<DataFile>& files,
               const ParquetOptions& options)
      : files_(files, options.name_column),
        recipe_(files, options),
        description_(Cat("parquet '", locations[0], '\'',
                         locations.size() > 1 ? Cat(" and ", locations.size() - 1, " more") : "")) {
  }

  std::string Describe() const override { return description_; }
  SchemaPtr schema() const override { return files_.schema(); }
  double EstimateRows() const override { return files_.rows(); }
  ColumnStatistics Statistics(size_t column) const override {
    return files_.ZonesOf(column).summary;
  }
  SourceSpecPtr Scan(ScanRequest request) const override {
    return std::make_shared<ParquetScan>(shared_from_this(), files_, std::move(request));
  }
  void Save(Archive& archive) const override { recipe_.Save(archive); }

 private:
  pq::FileSet files_;
  FileRecipe recipe_;
  std::string description_;
};

}  // namespace

TablePtr OpenParquet(const std::vector<std::string>& locations, const ParquetOptions& options) {
  return std::make_shared<ParquetTable>(
      locations, ListFiles(locations, {".parquet", ".parq", ".pq"}), options);
}

}  // namespace tammar::internal
