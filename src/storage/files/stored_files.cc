#include "storage/files/stored_files.h"

#include <algorithm>
#include <cmath>

#include "core/ascii.h"
#include "core/source_digest.h"
#include "io/csv/csv_table.h"
#include "io/folder/data_files.h"
#include "io/hive.h"
#include "io/ipc/ipc_table.h"
#include "io/json/json_table.h"
#include "plan/plan.h"

namespace tammar::internal::storage {
namespace {

enum class Format : uint8_t { kParquet, kCsv, kJson, kIpc };

const std::map<std::string, Format>& FormatsByEnding() {
  static const auto kFormats = [] {
    std::map<std::string, Format> formats;
    for (const std::string& end : kParquetEndings) formats[end] = Format::kParquet;
    for (const char* end : {".arrow", ".arrows", ".feather", ".ipc"}) formats[end] = Format::kIpc;
    for (const std::string packed : {"", ".gz", ".zst"}) {
      for (const std::string& end : kCsvEndings) formats[end + packed] = Format::kCsv;
      for (const char* end : {".json", ".jsonl", ".ndjson"}) formats[end + packed] = Format::kJson;
    }
    return formats;
  }();
  return kFormats;
}

Format FormatOf(const DataFile& file) {
  const std::string name = AsciiLower(file.path);
  for (const auto& [ending, format] : FormatsByEnding()) {
    if (name.ends_with(ending)) return format;
  }
  // Any text passes for CSV, so only the formats that have magic bytes are recognized by content.
  const std::string_view content = EndingByContent(file);
  if (content == ".parquet") return Format::kParquet;
  if (content == ".arrow") return Format::kIpc;
  Fail(Fault::kIo, "'", file.path, "' has no extension of Parquet, CSV, JSON or Arrow IPC");
}

std::vector<std::string> PathsOf(const std::vector<DataFile>& files) {
  std::vector<std::string> paths;
  for (const DataFile& file : files) paths.push_back(file.path);
  return paths;
}

}  // namespace

TableFiles ListTableFiles(const std::vector<std::string>& locations) {
  std::vector<std::string> endings;
  for (const auto& entry : FormatsByEnding()) endings.push_back(entry.first);
  TableFiles files{.files = ListFiles(locations, endings)};
  FindPartitions(locations, files);
  return files;
}

std::string IdOfFiles(const TableFiles& files) {
  return Cat(std::hash<std::string>()(ToBytes(files) + SourceDigest()));
}

StoredFiles::StoredFiles(const std::string& name, TableFiles files)
    : files_(std::move(files)), info_{name, IdOfFiles(files_)} {
  std::map<Format, std::vector<size_t>> by_format;
  for (size_t i = 0; i < files_.files.size(); ++i) {
    by_format[FormatOf(files_.files[i])].push_back(i);
  }
  const std::vector<size_t> of_parquet = std::move(by_format[Format::kParquet]);
  by_format.erase(Format::kParquet);
  const pq::FileSet footers(files_.Select(of_parquet), "");
  TypesByName stated = footers.PartitionTypes();
  // The partition columns are already known from the table's locations, so readers need not look.
  const PartitionOptions unpartitioned{.enabled = false};
  for (const auto& [format, positions] : by_format) {
    const std::vector<std::string> paths = PathsOf(files_.Select(positions).files);
    if (format == Format::kCsv) {
      AddOtherFiles(OpenCsv(paths, {.partitions = unpartitioned}), positions);
    } else if (format == Format::kJson) {
      AddOtherFiles(OpenJson(paths, {.partitions = unpartitioned}), positions);
    } else {
      const TablePtr table = OpenIpc(paths, {.partitions = unpartitioned});
      const SchemaPtr schema = table->schema();
      for (const Field& field : schema->fields()) stated.emplace(field.name, field.type);
      AddOtherFiles(table, positions);
    }
  }
  TypePartitions(stated, /*are_from_files=*/true, files_);
  info_.schema = UnionSchema(footers.stored_schema());
  AddRowGroups(footers, of_parquet);
  for (const OtherFiles& others : others_) AddOtherFragments(others);
}

void StoredFiles::AddOtherFiles(const TablePtr& table, const std::vector<size_t>& positions) {
  if (files_.partition_columns.empty()) {
    others_.push_back({table, positions[0]});
    return;
  }
  // Each file has partition values of its own, so it is opened by itself, in the common format.
  const FileFormatPtr settled = dynamic_cast<const FileTable&>(*table).format();
  for (const size_t file : positions) {
    others_.push_back({settled->Open({.files = {files_.files[file]}}), file});
  }
}

SchemaPtr StoredFiles::UnionSchema(const SchemaPtr& of_parquet) const {
  std::vector<SchemaPtr> schemas = {of_parquet};
  for (const OtherFiles& others : others_) schemas.push_back(others.table->schema());
  for (SchemaPtr& schema : schemas) {
    std::vector<std::string> names = schema->names();
    std::erase_if(names, [&](const auto& name) { return files_.FindPartition(name).has_value(); });
    schema = schema->Select(names);
  }
  std::vector<Field> fields = UnionOfColumns(schemas, info_.name, "files");
  std::ranges::copy(files_.partition_columns, std::back_inserter(fields));
  return MakeSchema(std::move(fields));
}

// A folder's value overrides a column of the same name in the file, which is hidden by renaming it.
pq::FileView StoredFiles::ViewOf(const pq::ParquetFile& file, size_t position) const {
  pq::FileView view{.names = file.schema().names()};
  for (std::string& name : view.names) {
    if (files_.FindPartition(name)) name = PrivateName(name);
  }
  const size_t partitions = files_.partition_columns.size();
  for (size_t i = 0; i < partitions; ++i) {
    view.defaults[info_.schema->size() - partitions + i] = files_.partition_values[position][i];
  }
  return view;
}

void StoredFiles::AddRowGroups(const pq::FileSet& footers, const std::vector<size_t>& positions) {
  std::vector<pq::ParquetFile> viewed;
  const pq::ParquetFile* previous = nullptr;
  for (const pq::RowGroup& group : footers.groups()) {
    if (group.file == previous) continue;
    previous = group.file;
    viewed.push_back(*group.file);
    viewed.back().SetView(ViewOf(*group.file, positions[footers.PositionOf(*group.file)]));
  }
  parquet_ = std::make_shared<const pq::FileSet>(std::move(viewed), info_.schema);
  info_.rows = static_cast<int64_t>(parquet_->rows());
  for (const pq::RowGroup& group : parquet_->groups()) {
    info_.fragments.push_back({static_cast<int64_t>(group.rows)});
  }
  for (size_t column = 0; column < info_.schema->size(); ++column) {
    const pq::Zones& zones = parquet_->ZonesOf(column);
    for (size_t i = 0; i < info_.fragments.size(); ++i) {
      info_.fragments[i].AddBounds((*info_.schema)[column].type, zones.chunks[i].min,
                                   zones.chunks[i].max);
    }
    if (!others_.empty()) continue;
    info_.distinct_values.push_back(std::llround(zones.summary.distinct.value_or(0)));
    info_.nulls.push_back(std::llround(zones.summary.null_share * parquet_->rows()));
  }
}

void StoredFiles::AddOtherFragments(const OtherFiles& files) {
  info_.rows += static_cast<int64_t>(files.table->EstimateRows());
  TableFragment fragment;
  for (const Field& field : info_.schema->fields()) {
    const std::optional<size_t> partition = files_.FindPartition(field.name);
    const Value value = partition ? files_.partition_values[files.first_file][*partition] : Value();
    fragment.AddBounds(field.type, value, value);
  }
  const size_t items = files.table->Scan({})->items();
  for (size_t item = 0; item < items; ++item) {
    other_fragments_.push_back({&files, item});
    info_.fragments.push_back(fragment);
  }
}

}  // namespace tammar::internal::storage
