#include "io/write/kept_rows.h"

#include <algorithm>
#include <filesystem>
#include <random>

#include "core/arrow_bridge.h"
#include "core/builder.h"
#include "core/value.h"
#include "expr/cast.h"
#include "io/folder/walk.h"
#include "io/plain_scan.h"

namespace tammar::internal {
namespace {

std::string NameOfBytes(std::string_view bytes) {
  return Cat(std::hash<std::string_view>()(bytes), '-', bytes.size(), ".rows");
}

// The file appears atomically, since a replay and a worker that was given up for lost may both
// write the same name.
void WriteWhole(const Destination& place, std::string_view bytes) {
  Destination draft = place;
  if (!place.cloud) draft.path += Cat('-', std::random_device()());
  OutputFile file(draft, place.path);
  file.Write(bytes);
  file.Close();
  std::error_code code;
  if (!place.cloud) std::filesystem::rename(draft.path, place.path, code);
  if (code) FailOnPath("write", place.path, code);
}

// A file has the rows of one work item, so that the order of the source can be restored.
class RowKeeper : public Operator {
 public:
  RowKeeper(const Destination& folder, ChannelContext& context, MemoryMeter& /*meter*/)
      : folder_(folder), context_(context) {}

  void Push(Batch batch, int /*stream*/) override {
    constexpr size_t kFileBytes = size_t{8} << 20;
    if (rows_ && rows_->rows() > 0 && context_.origin() != origin_) Flush();
    if (!rows_) rows_.emplace(batch.schema);
    origin_ = context_.origin();
    rows_->Append(batch);
    if (rows_->bytes() >= kFileBytes) Flush();
  }

  void Finish(int /*stream*/) override {
    if (rows_) Flush();
    has_ended_ = true;
  }

  Poll Pull(Batch& out) override {
    if (written_.rows() == 0 && !has_ended_) return Poll::kNeedsInput;
    if (written_.rows() == 0 && has_emitted_) return Poll::kFinished;
    has_emitted_ = true;
    out = written_.Finish();
    return Poll::kOutput;
  }

 private:
  void Flush() {
    const Batch rows = rows_->Finish();
    std::string name;
    if (rows.rows > 0) {
      const std::string bytes = ToBytes(rows);
      name = NameOfBytes(bytes);
      WriteWhole(folder_ / name, bytes);
    }
    const std::pair report(origin_, KeptFile{std::move(name), rows.rows, rows.schema});
    written_.Append({KeptSchema(), {Value::String(ToBytes(report), TypeId::kBinary).Repeat(1)}, 1});
  }

  const Destination& folder_;
  ChannelContext& context_;
  std::optional<BatchBuilder> rows_;
  size_t origin_ = 0;
  BatchBuilder written_{KeptSchema()};
  bool has_ended_ = false;
  bool has_emitted_ = false;
};

SchemaPtr CommonSchema(const std::vector<KeptFile>& files) {
  std::vector<Field> fields = files.at(0).schema->fields();
  for (const KeptFile& file : files) {
    for (size_t i = 0; i < fields.size(); ++i) {
      const Type& other = (*file.schema)[i].type;
      if (other == fields[i].type) continue;
      const std::optional<Type> common = CommonType(fields[i].type, other);
      if (!common) {
        Fail(Fault::kData, "column '", fields[i].name, "' is ", fields[i].type,
             " in some rows and ", other, " in others; declare its type");
      }
      fields[i].type = *common;
    }
  }
  return MakeSchema(std::move(fields));
}

class KeptRows : public Table {
 public:
  KeptRows(Destination folder, SchemaPtr schema, std::vector<std::string> names, size_t rows)
      : folder_(std::move(folder)),
        schema_(std::move(schema)),
        names_(std::move(names)),
        rows_(rows) {}

  static TablePtr Make(Destination folder, SchemaPtr schema, std::vector<std::string> names,
                       size_t rows) {
    return std::make_shared<KeptRows>(std::move(folder), std::move(schema), std::move(names), rows);
  }

  std::string Describe() const override { return "kept rows"; }
  SchemaPtr schema() const override { return schema_; }
  double EstimateRows() const override { return static_cast<double>(rows_); }
  SourceSpecPtr Scan(ScanRequest request) const override {
    return PlainScan(shared_from_this(), std::move(request), names_.size(),
                     [this](const SchemaPtr& columns, ChannelContext& /*context*/) {
                       return std::make_unique<Reader>(*this, columns);
                     });
  }
  void Save(Archive& archive) const override {
    archive.SaveCall<&Make>(folder_, schema_, names_, rows_);
  }

 private:
  class Reader : public Source {
   public:
    Reader(const KeptRows& table, SchemaPtr columns)
        : table_(table), columns_(std::move(columns)) {}

    void Start(size_t item) override { item_ = item; }
    bool Next(Batch& out) override {
      if (!item_) return false;
      out = table_.Read(*item_, columns_);
      item_.reset();
      return true;
    }

   private:
    const KeptRows& table_;
    SchemaPtr columns_;
    std::optional<size_t> item_;
  };

  Batch Read(size_t item, const SchemaPtr& columns) const {
    const std::string path = (folder_ / names_[item]).path;
    const std::optional<std::string> bytes = ReadSmallFile(path, folder_.cloud);
    if (!bytes || NameOfBytes(*bytes) != NameIn(path)) {
      Fail(Fault::kIo, "'", path, "' is gone or damaged; delete '", folder_.path,
           "' to start the job afresh");
    }
    const auto all = FromBytes<Batch>(*bytes);
    Batch batch = all.Project(all.schema->IndicesOf(columns->names()), columns);
    for (size_t i = 0; i < columns->size(); ++i) {
      const Type& type = (*columns)[i].type;
      Column& column = batch.columns[i];
      if (column.type() != type) column = Cast(column, type, CastMode::kLossless);
    }
    return batch;
  }

  Destination folder_;
  SchemaPtr schema_;
  std::vector<std::string> names_;
  size_t rows_;
};

}  // namespace

OperatorSpecPtr KeepRowsSpec(Destination folder) {
  return MakeOperatorSpec<RowKeeper>("Keep the rows", std::move(folder));
}

const SchemaPtr& KeptSchema() {
  static const auto* const kSchema = new SchemaPtr(MakeSchema({{"file", TypeId::kBinary}}));
  return *kSchema;
}

std::vector<KeptFile> KeptFilesOf(const arrow::Table& emitted) {
  using Report = std::pair<size_t, KeptFile>;
  std::vector<Report> reports;
  for (const Batch& batch : ImportTable(emitted, kUserBatchRows)) {
    for (size_t row = 0; row < batch.rows; ++row) {
      reports.push_back(FromBytes<Report>(Value::At(batch.columns[0], row).text()));
    }
  }
  std::ranges::stable_sort(reports, {}, &Report::first);
  std::vector<KeptFile> files;
  for (auto& [origin, file] : reports) {
    // Files that share their schema store it once.
    if (!files.empty() && *files.back().schema == *file.schema) file.schema = files.back().schema;
    files.push_back(std::move(file));
  }
  return files;
}

TablePtr KeptTable(Destination folder, std::vector<KeptFile> files) {
  SchemaPtr schema = CommonSchema(files);
  std::vector<std::string> names;
  size_t rows = 0;
  for (KeptFile& file : files) {
    if (file.rows > 0) names.push_back(std::move(file.name));
    rows += file.rows;
  }
  return KeptRows::Make(std::move(folder), std::move(schema), std::move(names), rows);
}

}  // namespace tammar::internal
