#include "storage/server/stored_files.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "core/arrow_bridge.h"
#include "expr/cast.h"
#include "io/csv/csv_table.h"
#include "io/json/json_table.h"
#include "storage/server/file_groups.h"

namespace tammar::internal::storage {
namespace {

enum class Format : uint8_t { kParquet, kCsv, kJson, kIpc };

const std::map<std::string, Format>& FormatsByEnding() {
  static const auto kFormats = [] {
    std::map<std::string, Format> formats;
    for (const char* end : {".parquet", ".parq", ".pq"}) formats[end] = Format::kParquet;
    for (const char* end : {".arrow", ".arrows", ".feather", ".ipc"}) formats[end] = Format::kIpc;
    for (const std::string packed : {"", ".gz", ".zst"}) {
      for (const char* end : {".csv", ".tsv", ".tbl"}) formats[end + packed] = Format::kCsv;
      for (const char* end : {".json", ".jsonl", ".ndjson"}) formats[end + packed] = Format::kJson;
    }
    return formats;
  }();
  return kFormats;
}

Format FormatOf(const DataFile& file) {
  std::string name = file.path;
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const auto& [ending, format] : FormatsByEnding()) {
    if (name.ends_with(ending)) return format;
  }
  Fail(Fault::kIo, "'", file.path, "' has no extension of Parquet, CSV, JSON or Arrow IPC");
}

std::vector<std::string> PathsOf(const std::vector<DataFile>& files) {
  std::vector<std::string> paths;
  for (const DataFile& file : files) paths.push_back(file.path);
  return paths;
}

SchemaPtr UnitedSchema(const std::string& table,
                       const std::vector<std::unique_ptr<FileGroup>>& groups) {
  std::vector<Field> fields;
  for (const auto& group : groups) {
    const SchemaPtr schema = group->schema();
    for (const Field& field : schema->fields()) {
      const auto known = std::ranges::find(fields, field.name, &Field::name);
      if (known == fields.end()) {
        fields.push_back(field);
      } else if (const std::optional<Type> common = CommonType(known->type, field.type)) {
        known->type = *common;
      } else {
        Fail(Fault::kData, "the column '", field.name, "' of '", table, "' is ", known->type,
             " in some files and ", field.type, " in others");
      }
    }
  }
  return MakeSchema(std::move(fields));
}

// Gives one part's rows the table's columns and types.
class PartReader : public Reader {
 public:
  PartReader(std::shared_ptr<const StoredFiles> table, const FileGroup& group, size_t part,
             SchemaPtr columns)
      : table_(std::move(table)), columns_(std::move(columns)) {
    std::vector<std::string> present = columns_->names();
    std::erase_if(present, [&](const std::string& name) { return !group.schema()->Find(name); });
    next_ = group.Read(part, present);
  }

  ArrowBatch Next() override {
    while (offset_ == read_.rows) {
      read_ = {};
      offset_ = 0;
      if (!next_(read_)) return nullptr;
      // Text that a dictionary holds once takes its full size in each row of an Arrow array.
      constexpr size_t kBatchBytes = size_t{2} << 20;
      step_ = read_.rows / (read_.Bytes() / kBatchBytes + 1) + 1;
    }
    const Batch rows = read_.Slice(offset_, std::min(step_, read_.rows - offset_));
    offset_ += rows.rows;
    std::vector<ArrowArrayPtr> arrays;
    for (const Field& field : columns_->fields())
      arrays.push_back(ExportColumn(Conformed(rows, field)));
    return arrow::RecordBatch::Make(ExportSchema(*columns_), static_cast<int64_t>(rows.rows),
                                    arrays);
  }

 private:
  Column Conformed(const Batch& read, const Field& field) const {
    const std::optional<size_t> found = read.schema->Find(field.name);
    if (!found) return Value::Null(field.type).Repeat(read.rows);
    try {
      return Cast(read.columns[*found], field.type, CastMode::kLossless);
    } catch (const Error& error) {
      Fail(Fault::kData, "column '", field.name, "' of '", table_->info().name,
           "': ", error.what());
    }
  }

  std::shared_ptr<const StoredFiles> table_;
  SchemaPtr columns_;
  NextBatch next_;
  Batch read_;
  size_t offset_ = 0;
  size_t step_ = 0;
};

}  // namespace

std::vector<DataFile> ListTableFiles(const std::vector<std::string>& locations) {
  std::vector<std::string> endings;
  for (const auto& entry : FormatsByEnding()) endings.push_back(entry.first);
  return ListFiles(locations, endings);
}

std::string IdOfFiles(const std::vector<DataFile>& files) {
  return Cat(std::hash<std::string>()(ToBytes(files)));
}

StoredFiles::StoredFiles(const std::string& name, const std::vector<DataFile>& files)
    : info_{name, IdOfFiles(files)} {
  const CsvOptions csv{.partitions = {.enabled = false}};
  const JsonOptions json{.partitions = csv.partitions};
  std::map<Format, std::vector<DataFile>> by_format;
  for (const DataFile& file : files) by_format[FormatOf(file)].push_back(file);
  for (const auto& [format, alike] : by_format) {
    if (format == Format::kParquet) groups_.push_back(ParquetGroup(alike));
    if (format == Format::kCsv) groups_.push_back(TextGroup(OpenCsv(PathsOf(alike), csv)));
    if (format == Format::kJson) groups_.push_back(TextGroup(OpenJson(PathsOf(alike), json)));
    if (format != Format::kIpc) continue;
    for (const DataFile& file : alike) groups_.push_back(IpcGroup(file));
  }
  info_.schema = UnitedSchema(name, groups_);
  for (const auto& group : groups_) AddParts(*group);
}

StoredFiles::~StoredFiles() = default;

void StoredFiles::AddParts(const FileGroup& group) {
  info_.rows += static_cast<int64_t>(group.EstimateRows());
  for (size_t index = 0, count = group.parts(); index < count; ++index) {
    places_.emplace_back(&group, index);
    Part& part = info_.parts.emplace_back(Part{group.RowsOf(index)});
    for (const Field& field : info_.schema->fields()) {
      const std::optional<size_t> column = group.schema()->Find(field.name);
      const auto [min, max] = column ? group.BoundsOf(index, *column) : std::pair<Value, Value>();
      part.AddBounds(field.type, min, max);
    }
  }
}

ReaderPtr StoredFiles::Read(const std::vector<int64_t>& parts,
                            const std::vector<std::string>& columns) const {
  const SchemaPtr wanted = info_.schema->Select(columns);
  std::vector<OpenReader> readers;
  for (const int64_t part : parts) {
    if (part < 0 || part >= std::ssize(places_)) {
      Fail(Fault::kQuery, "the table '", info_.name, "' has no part ", part);
    }
    readers.emplace_back([table = shared_from_this(), place = places_[part], wanted] {
      return std::make_shared<PartReader>(table, *place.first, place.second, wanted);
    });
  }
  return Chained(std::move(readers));
}

}  // namespace tammar::internal::storage
