#include "io/plain_file_table.h"

#include "core/arrow_bridge.h"

namespace tammar::internal {
namespace {

// Appends the wanted partition columns to the batches of a reader.
class PartitionSource : public Source {
 public:
  PartitionSource(const TableFiles& files, const PlainFileSpec& spec, SchemaPtr columns,
                  ChannelContext& context)
      : files_(files), spec_(spec), columns_(std::move(columns)) {
    std::vector<Field> stored;
    for (const Field& field : columns_->fields()) {
      const std::optional<size_t> partition = files.FindPartition(field.name);
      if (partition) {
        partitions_.push_back(*partition);
      } else {
        stored.push_back(field);
      }
    }
    reader_ = spec.open(MakeSchema(std::move(stored)), context);
  }

  void Start(size_t item) override {
    file_ = spec_.file_of(item);
    reader_->Start(item);
  }

  bool Next(Batch& out) override {
    if (!reader_->Next(out)) return false;
    out.schema = columns_;
    for (const size_t partition : partitions_) {
      out.columns.push_back(files_.partition_values[file_][partition].Repeat(out.rows));
    }
    return true;
  }

 private:
  const TableFiles& files_;
  const PlainFileSpec& spec_;
  SchemaPtr columns_;
  std::vector<size_t> partitions_;
  std::unique_ptr<Source> reader_;
  size_t file_ = 0;
};

TablePtr RejectsOf(const TablePtr& table) {
  return dynamic_cast<const FileTable&>(*table).Rejects();
}

// Bad rows are found by a scan of their own, so each comes exactly once even if workers are lost.
class RejectsTable : public Table {
 public:
  RejectsTable(FileTablePtr table, const PlainFileSpec& spec)
      : table_(std::move(table)), spec_(spec) {}

  std::string Describe() const override { return Cat("rejected rows of ", table_->Describe()); }
  SchemaPtr schema() const override { return RejectsSchema(); }
  double EstimateRows() const override {
    constexpr double kRowsPerBadRow = 100;
    return spec_.rows / kRowsPerBadRow;
  }
  SourceSpecPtr Scan(ScanRequest request) const override {
    return PlainScan(shared_from_this(), std::move(request), spec_.items, spec_.open_rejects);
  }
  void Save(Archive& archive) const override { archive.SaveCall<&RejectsOf>(TablePtr(table_)); }

 private:
  FileTablePtr table_;
  const PlainFileSpec& spec_;  // Owned by `table_`.
};

class PlainFileTable : public FileTable {
 public:
  PlainFileTable(TableFiles all, PlainFileSpec spec)
      : FileTable(std::move(all)), spec_(std::move(spec)) {
    std::vector<Field> fields = spec_.fields;
    std::ranges::copy(files().partition_columns, std::back_inserter(fields));
    schema_ = MakeSchema(std::move(fields));
    spec_.statistics.resize(schema_->size());
  }

  FileFormatPtr format() const override { return spec_.format; }
  TypesByName StatedTypes() const override { return spec_.stated_types; }
  TablePtr Rejects() const override {
    if (!spec_.open_rejects) return nullptr;
    return std::make_shared<RejectsTable>(FileTablePtr(shared_from_this(), this), spec_);
  }
  SchemaPtr schema() const override { return schema_; }
  double EstimateRows() const override { return spec_.rows; }
  ColumnStatistics Statistics(size_t column) const override { return spec_.statistics[column]; }
  SourceSpecPtr Scan(ScanRequest request) const override {
    const auto open = [this](const SchemaPtr& columns, ChannelContext& context) {
      return std::make_unique<PartitionSource>(files(), spec_, columns, context);
    };
    return PlainScan(shared_from_this(), std::move(request), spec_.items, open, spec_.file_of);
  }

 private:
  PlainFileSpec spec_;
  SchemaPtr schema_;
};

}  // namespace

FileTablePtr MakePlainFileTable(TableFiles files, PlainFileSpec spec) {
  return std::make_shared<PlainFileTable>(std::move(files), std::move(spec));
}

const SchemaPtr& RejectsSchema() {
  static const SchemaPtr kSchema = MakeSchema({{"file", TypeId::kString},
                                               {"line", TypeId::kInt64},
                                               {"reason", TypeId::kString},
                                               {"text", TypeId::kString}});
  return kSchema;
}

TypesByName TypesOf(const std::shared_ptr<arrow::Schema>& schema) {
  TypesByName types;
  if (!schema) return types;
  const SchemaPtr imported = ImportSchema(*schema);
  for (const Field& field : imported->fields()) types[field.name] = field.type;
  return types;
}

}  // namespace tammar::internal
