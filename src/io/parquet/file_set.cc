#include "io/parquet/file_set.h"

#include <cmath>
#include <filesystem>
#include <unordered_map>

#include "core/builder.h"
#include "expr/cast.h"

namespace tammar::internal::pq {
namespace {

// Large integers may still lose digits as doubles: the scan checks each value as it casts.
std::optional<Type> WiderType(const Type& a, const Type& b) {
  if (a == b || b.is(TypeId::kNull)) return a;
  if (a.is(TypeId::kNull)) return b;
  const auto is_moment = [](const Type& type) {
    return type.is(TypeId::kDate) || type.is(TypeId::kTimestamp);
  };
  if (a.is_numeric() && b.is_numeric()) {
    return a.is_float() || b.is_float() ? TypeId::kFloat64 : CommonType(a, b);
  }
  const bool is_one_kind = a.id() == b.id() || (is_moment(a) && is_moment(b));
  return is_one_kind && a.zone().empty() == b.zone().empty() ? CommonType(a, b) : std::nullopt;
}

std::vector<Field> UniteColumns(const std::vector<ParquetFile>& files) {
  std::vector<Field> fields;
  std::unordered_map<std::string_view, size_t> positions;
  for (const ParquetFile& file : files) {
    for (const Field& field : file.schema().fields()) {
      const auto [entry, is_new] = positions.emplace(field.name, fields.size());
      if (is_new) fields.push_back(field);
      Type& type = fields[entry->second].type;
      const std::optional<Type> wider = WiderType(type, field.type);
      if (!wider) {
        Fail(Fault::kData, "column '", field.name, "' is ", field.type, " in '",
             file.location().path, "', but ", type, " in the files before it");
      }
      type = *wider;
    }
  }
  return fields;
}

Column BoundColumn(const Type& type, const std::vector<ChunkStatistics>& chunks,
                   Value ChunkStatistics::* bound) {
  ColumnBuilder values(type);
  for (const ChunkStatistics& chunk : chunks) {
    const Value& value = chunk.*bound;
    value.is_null() ? values.AppendNulls(1) : values.Append(value.Repeat(1));
  }
  return Column(values.Finish());
}

// A dictionary that is small beside its rows has probably met every value. A large one says little.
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

FileSet::FileSet(const std::vector<DataFile>& files, std::string name_column)
    : files_(files.begin(), files.end()), name_column_(std::move(name_column)) {
  std::vector<Field> fields = UniteColumns(files_);
  if (!name_column_.empty()) fields.push_back({name_column_, TypeId::kString});
  schema_ = MakeSchema(std::move(fields));
  zones_.resize(schema_->size());
  for (const ParquetFile& file : files_) {
    int index = 0;
    for (const size_t rows : file.group_rows()) {
      if (rows > 0) groups_.push_back({&file, index, rows});
      rows_ += static_cast<double>(rows);
      ++index;
    }
  }
}

Value FileSet::AbsentValue(const ParquetFile& file, size_t column) const {
  const Field& field = (*schema_)[column];
  if (name_column_.empty() || field.name != name_column_) return Value::Null(field.type);
  const std::filesystem::path path = file.location().path;
  return Value::String(path.extension() == ".parquet" ? path.stem() : path.filename());
}

ChunkStatistics FileSet::StatisticsOf(const RowGroup& group, size_t column) const {
  const Field& field = (*schema_)[column];
  const std::optional<size_t> stored = group.file->schema().Find(field.name);
  if (!stored) {
    const Value value = AbsentValue(*group.file, column);
    return {value, value, value.is_null() ? group.rows : 0, 1};
  }
  ChunkStatistics chunk = group.file->Statistics(group.index, *stored);
  if (chunk.min.is_null() || chunk.min.type() == field.type) return chunk;
  try {
    chunk.min = Cast(chunk.min, field.type, CastMode::kLossless);
    chunk.max = Cast(chunk.max, field.type, CastMode::kLossless);
  } catch (const Error&) {
    chunk.min = chunk.max = {};
  }
  return chunk;
}

const Zones& FileSet::ZonesOf(size_t column) const {
  const std::scoped_lock lock(mutex_);
  if (zones_[column]) return *zones_[column];
  const Type& type = (*schema_)[column].type;
  auto zones = std::make_unique<Zones>();
  for (const RowGroup& group : groups_) zones->chunks.push_back(StatisticsOf(group, column));
  zones->mins = BoundColumn(type, zones->chunks, &ChunkStatistics::min);
  zones->maxes = type.is_float() ? Value::Double(NAN, type).Repeat(groups_.size())
                                 : BoundColumn(type, zones->chunks, &ChunkStatistics::max);
  zones->summary = Summarize(type, zones->chunks, groups_, rows_);
  return *(zones_[column] = std::move(zones));
}

}  // namespace tammar::internal::pq
