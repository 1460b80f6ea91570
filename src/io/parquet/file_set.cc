#include "io/parquet/file_set.h"

#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/metadata.h>

#include <atomic>
#include <cmath>
#include <filesystem>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "core/builder.h"
#include "expr/cast.h"
#include "expr/nested.h"
#include "io/column_union.h"
#include "io/parallel.h"
#include "io/parquet/legacy_calendar.h"
#include "io/parquet/page_index.h"

namespace tammar::internal::pq {
namespace {

// Writers may record the partition columns' types, as an Arrow schema in base64.
SchemaPtr RecordedPartitions(const ParquetFile& file) {
  const auto& entries = file.metadata()->key_value_metadata();
  const int entry = entries ? entries->FindKey("tammar.partition_schema") : -1;
  if (entry < 0) return MakeSchema({});
  try {
    arrow::Result<std::string> bytes = arrow::util::base64_decode(entries->value(entry));
    arrow::io::BufferReader input(arrow::Buffer::FromString(Unwrap(std::move(bytes))));
    arrow::ipc::DictionaryMemo dictionaries;
    return ImportSchema(*Unwrap(arrow::ipc::ReadSchema(&input, &dictionaries)));
  } catch (...) {
    file.Rethrow();
  }
}

Column BoundColumn(const Type& type, const std::vector<ChunkStatistics>& chunks,
                   Value ChunkStatistics::* bound) {
  ColumnBuilder values(type);
  for (const ChunkStatistics& chunk : chunks) {
    const Value& value = chunk.*bound;
    if (value.is_null()) {
      values.AppendNulls(1);
    } else {
      values.Append(value.Repeat(1));
    }
  }
  return Column(values.Finish());
}

// Estimates the distinct values. If the row groups' ranges mostly ascend, each has values of its
// own, and the dictionaries add up. Otherwise a dictionary that is small beside its rows has
// probably met every value, and a large one says little.
std::optional<double> DistinctByDictionaries(const std::vector<ChunkStatistics>& chunks,
                                             const std::vector<RowGroup>& groups) {
  double sum = 0;
  double most = 0;
  double rows = 0;
  size_t ascending = 0;
  for (size_t i = 0; i < chunks.size(); ++i) {
    const ChunkStatistics& chunk = chunks[i];
    if (!chunk.distinct) return std::nullopt;
    sum += *chunk.distinct;
    most = std::max(most, *chunk.distinct);
    rows += static_cast<double>(groups[i].rows);
    if (i == 0 || chunk.min.is_null() || chunks[i - 1].max.is_null()) continue;
    ascending += chunk.min < chunks[i - 1].max || chunk.max == chunks[i - 1].max ? 0 : 1;
  }
  if (2 * ascending >= chunks.size()) return sum;
  return sum < rows / 4 ? std::optional(most) : std::nullopt;
}

ColumnStatistics Summarize(const Type& type, const std::vector<ChunkStatistics>& chunks,
                           const std::vector<RowGroup>& groups, double rows) {
  ColumnStatistics summary;
  if (chunks.empty()) return summary;
  for (const ChunkStatistics& chunk : chunks) {
    summary.null_share += static_cast<double>(chunk.nulls.value_or(0)) / rows;
    if (chunk.min.is_null()) continue;
    if (summary.min.is_null() || chunk.min < summary.min) summary.min = chunk.min;
    if (summary.max.is_null() || summary.max < chunk.max) summary.max = chunk.max;
  }
  summary.distinct = DistinctByDictionaries(chunks, groups);
  const double values = std::max(1.0, rows * (1 - summary.null_share));
  if (!summary.min.is_null() && !type.is_float() && type.layout() != Layout::kString) {
    const double range =
        static_cast<double>(summary.max.integer()) - static_cast<double>(summary.min.integer()) + 1;
    // Keys and dates mostly fill their range, which is then better than the dictionaries' guess.
    const bool fills_range = range <= 2 * summary.distinct.value_or(values);
    summary.distinct = fills_range ? range : summary.distinct.value_or(values);
  }
  if (summary.distinct) summary.distinct = std::clamp(*summary.distinct, 1.0, values);
  return summary;
}

}  // namespace

std::vector<ParquetFile> ReadFooters(const std::vector<DataFile>& files) {
  std::vector<std::optional<ParquetFile>> read(files.size());
  std::atomic<const ParquetFile*> latest = nullptr;
  ForEachFile(files, [&](size_t i) {
    const ParquetFile& file = read[i].emplace(files[i], latest.load());
    latest.store(&file);
  });
  std::vector<ParquetFile> footers;
  footers.reserve(files.size());
  for (auto& file : read) footers.push_back(std::move(file).value());
  return footers;
}

Zones::Zones(const Type& type, std::vector<ChunkStatistics> statistics)
    : chunks(std::move(statistics)),
      mins(BoundColumn(type, chunks, &ChunkStatistics::min)),
      maxes(type.is_float() ? Value::Double(NAN, type).Repeat(chunks.size())
                            : BoundColumn(type, chunks, &ChunkStatistics::max)) {}

FileSet::FileSet(const TableFiles& files, std::string name_column, const SchemaPtr& settled)
    : files_(ReadFooters(files.files)),
      partition_values_(files.partition_values),
      name_column_(std::move(name_column)) {
  ColumnUnion columns(files, settled);
  for (const ParquetFile& file : files_) columns.Add(file.location(), file.schema());
  std::vector<Field> fields = columns.fields();
  stored_schema_ = MakeSchema(fields);
  hidden_types_ = columns.hidden_types();
  std::ranges::copy(files.partition_columns, std::back_inserter(fields));
  if (!name_column_.empty()) fields.push_back({name_column_, TypeId::kString});
  schema_ = MakeSchema(std::move(fields));
  FindGroups();
}

FileSet::FileSet(std::vector<ParquetFile> files, const SchemaPtr& schema)
    : files_(std::move(files)), stored_schema_(schema), schema_(schema) {
  FindGroups();
}

void FileSet::FindGroups() {
  fields_.emplace(schema_);
  zones_.resize(fields_->schema()->size());
  for (const ParquetFile& file : files_) {
    int index = 0;
    for (const size_t rows : file.group_rows()) {
      if (rows > 0) groups_.push_back({&file, index, rows});
      rows_ += static_cast<double>(rows);
      ++index;
    }
  }
}

TypesByName FileSet::PartitionTypes() const {
  TypesByName types = hidden_types_;
  for (const ParquetFile& file : files_) {
    const SchemaPtr recorded = RecordedPartitions(file);
    for (const Field& field : recorded->fields()) {
      Type& type = types.try_emplace(field.name, field.type).first->second;
      type = WiderType(type, field.type).value_or(TypeId::kString);
    }
  }
  return types;
}

FileSet::Stored FileSet::Locate(const ParquetFile& file, size_t column) const {
  const std::optional<FieldColumns::Origin> origin = fields_->OriginOf(column);
  if (!origin) {
    if (column >= stored_schema_->size()) return {};
    const std::optional<size_t> position = file.schema().Find((*schema_)[column].name);
    return {position ? &file.column(*position) : nullptr};
  }
  const Stored parent = Locate(file, origin->parent);
  if (parent.column == nullptr || !parent.is_exact) return parent;
  const auto& [name, type] = (*fields_->schema())[origin->parent];
  const Type& stored = parent.column->type;
  const bool is_plain_struct = !parent.column->members.empty() && !ItemType(stored);
  if (!is_plain_struct || file.view().shapes.contains(name)) return {parent.column, false};
  if (stored == type) return {&parent.column->members[origin->position]};
  const std::optional<size_t> position = MatchFields(stored, type)[origin->position];
  return {position ? &parent.column->members[*position] : nullptr};
}

std::optional<int64_t> FileSet::FirstRowId(const ParquetFile& file, int group,
                                           size_t column) const {
  const std::optional<int64_t>& first = file.view().first_row_id;
  if (!first || column + 1 != schema_->size()) return std::nullopt;
  return *first + file.RowsBefore(group);
}

Value FileSet::AbsentValue(const ParquetFile& file, size_t column) const {
  const Field& field = (*fields_->schema())[column];
  if (fields_->OriginOf(column)) return Value::Null(field.type);
  if (file.view().defaults.contains(column)) return file.view().defaults.at(column);
  if (column < stored_schema_->size()) return Value::Null(field.type);
  if (name_column_.empty() || field.name != name_column_) {
    return partition_values_[&file - files_.data()][column - stored_schema_->size()];
  }
  const std::filesystem::path path = file.location().path;
  return Value::String(path.extension() == ".parquet" ? path.stem() : path.filename());
}

void FileSet::Translate(const ParquetFile& file, size_t column, ChunkStatistics& chunk) const {
  const Type& type = (*fields_->schema())[column].type;
  if (chunk.min.is_null()) return;
  // Text that is cast to another type, or from one, changes its order.
  const bool keeps_order =
      (chunk.min.type().layout() == Layout::kString) == (type.layout() == Layout::kString);
  if (!keeps_order || !IsPastLegacyCalendar(file, *Locate(file, column).column, chunk.min)) {
    chunk.min = chunk.max = {};
  } else if (chunk.min.type() != type) {
    try {
      chunk.min = Cast(chunk.min, type, CastMode::kLossless);
      chunk.max = Cast(chunk.max, type, CastMode::kLossless);
    } catch (const Error&) {
      chunk.min = chunk.max = {};
    }
  }
  chunk.are_bounds_exact &= !chunk.min.is_null() && !file.has_deleted_rows();
}

ChunkStatistics FileSet::StatisticsOf(const RowGroup& group, size_t column) const {
  if (const std::optional<int64_t> first = FirstRowId(*group.file, group.index, column)) {
    return {.min = Value::Integer(TypeId::kInt64, *first),
            .max = Value::Integer(TypeId::kInt64, Int128{*first} + group.rows - 1),
            .nulls = 0,
            .distinct = group.rows};
  }
  const Stored stored = Locate(*group.file, column);
  if (stored.column == nullptr) {
    const Value value = AbsentValue(*group.file, column);
    return {.min = value,
            .max = value,
            .nulls = value.is_null() ? group.rows : 0,
            .distinct = 1,
            .are_bounds_exact = !value.is_null() && !group.file->has_deleted_rows()};
  }
  // For a struct, this yields only the size.
  ChunkStatistics chunk = group.file->Statistics(group.index, *stored.column);
  Translate(*group.file, column, chunk);
  return chunk;
}

const Zones& FileSet::ZonesOf(size_t column) const {
  const std::scoped_lock lock(mutex_);
  if (zones_[column]) return *zones_[column];
  const Type& type = (*fields_->schema())[column].type;
  std::vector<ChunkStatistics> chunks;
  chunks.reserve(groups_.size());
  for (const RowGroup& group : groups_) chunks.push_back(StatisticsOf(group, column));
  auto zones = std::make_unique<Zones>(type, std::move(chunks));
  zones->summary = Summarize(type, zones->chunks, groups_, rows_);
  zones_[column] = std::move(zones);
  return *zones_[column];
}

std::optional<size_t> FileSet::CountRows() const {
  if (std::ranges::any_of(files_, &ParquetFile::has_deleted_rows)) return std::nullopt;
  size_t rows = 0;
  for (const RowGroup& group : groups_) rows += group.rows;
  return rows;
}

ColumnFacts FileSet::FactsOf(size_t column) const {
  if (!CountRows()) return {};
  const Type& type = (*fields_->schema())[column].type;
  const Zones& zones = ZonesOf(column);
  ColumnFacts facts{.values = 0};
  // The bounds of floats leave out NaN, and writers may change the sign of a zero.
  bool has_bounds = !type.is_float() && !type.is(TypeId::kNested);
  for (size_t i = 0; i < groups_.size(); ++i) {
    const ChunkStatistics& chunk = zones.chunks[i];
    has_bounds &= chunk.are_bounds_exact || chunk.nulls == groups_[i].rows;
    if (!chunk.nulls) facts.values.reset();
    if (facts.values) *facts.values += groups_[i].rows - *chunk.nulls;
  }
  if (!has_bounds) return facts;
  facts.min = zones.summary.min.is_null() ? Value::Null(type) : zones.summary.min;
  facts.max = zones.summary.max.is_null() ? Value::Null(type) : zones.summary.max;
  return facts;
}

// The largest row group stands for all, since a writer treats them alike.
bool FileSet::HasClusteredPages(size_t column) const {
  const std::scoped_lock lock(mutex_);
  const auto known = has_clustered_pages_.find(column);
  if (known != has_clustered_pages_.end()) return known->second;
  const RowGroup& group = *std::ranges::max_element(groups_, {}, &RowGroup::rows);
  const Stored stored = Locate(*group.file, column);
  const bool has_index =
      stored.column != nullptr && HasPageIndex(*group.file, group.index, *stored.column);
  const bool is_clustered =
      has_index &&
      AreClustered(ReadPageIndex(*group.file, group.index, *stored.column, *group.file->Open()));
  has_clustered_pages_[column] = is_clustered;
  return is_clustered;
}

}  // namespace tammar::internal::pq
