#include "io/lake/lake_output.h"

#include <algorithm>

#include "core/arrow_bridge.h"
#include "core/builder.h"
#include "expr/cast.h"
#include "io/folder/part_names.h"
#include "io/hive.h"
#include "io/parallel.h"
#include "io/parquet/parquet_file.h"
#include "io/write/partition_folders.h"

namespace tammar::internal {
namespace {

using ValueRows = std::vector<std::vector<Value>>;

ArrowTable TableOfValues(const std::vector<Field>& fields, const ValueRows& rows) {
  Batch batch{MakeSchema(fields), {}, rows.size()};
  for (size_t column = 0; column < fields.size(); ++column) {
    ColumnBuilder values(fields[column].type);
    for (const std::vector<Value>& row : rows) {
      if (row[column].is_null()) {
        values.AppendNulls(1);
      } else {
        values.Append(row[column].Repeat(1));
      }
    }
    batch.columns.emplace_back(values.Finish());
  }
  return ExportTable(batch);
}

// Returns the values that the folders in a file's path spell.
std::vector<Value> PartitionValuesOf(const std::string& name, const Schema& keys) {
  std::vector<Value> values;
  for (const std::string& folder : PartitionFoldersIn(name)) {
    const Type& type = keys[values.size()].type;
    const std::string spelled = folder.substr(folder.find('=') + 1);
    const Value text =
        Value::String(PercentDecoded(spelled), type.is(TypeId::kBinary) ? type : TypeId::kString);
    values.push_back(spelled == kNullFolder ? Value::Null(type) : Cast(text, type));
  }
  TAMMAR_CHECK(values.size() == keys.size());
  return values;
}

// Combines the statistics of all row groups.
pq::ChunkStatistics StatisticsOfFile(const pq::ParquetFile& file, size_t column) {
  pq::ChunkStatistics all{.nulls = 0};
  bool has_bounds = true;
  for (int group = 0; group < std::ssize(file.group_rows()); ++group) {
    const pq::ChunkStatistics chunk = file.Statistics(group, file.column(column));
    all.nulls = all.nulls && chunk.nulls ? std::optional(*all.nulls + *chunk.nulls) : std::nullopt;
    if (chunk.nulls == file.group_rows()[group]) continue;
    has_bounds &= !chunk.min.is_null();
    if (!has_bounds) continue;
    if (all.min.is_null() || chunk.min < all.min) all.min = chunk.min;
    if (all.max.is_null() || all.max < chunk.max) all.max = chunk.max;
  }
  if (!has_bounds) all.min = all.max = {};
  return all;
}

// Reads the statistics for the log from the drafts' footers. `columns` are those that the files
// hold.
FileStatistics StatisticsOfDrafts(const std::vector<StagedFile>& files,
                                  const std::vector<Field>& columns, const Schema& keys) {
  std::vector<size_t> flat;
  std::vector<Field> bounds;
  std::vector<Field> counts;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].type.is(TypeId::kNested)) continue;
    flat.push_back(i);
    bounds.push_back(columns[i]);
    counts.push_back({columns[i].name, TypeId::kInt64});
  }
  ValueRows minima(files.size());
  ValueRows maxima(files.size());
  ValueRows nulls(files.size());
  ValueRows partitions(files.size());
  ForEachRequest(files.size(), !files.empty() && files[0].draft.cloud, [&](size_t i) {
    DataFile draft = files[i].draft;
    draft.modified_nanos = DataFile::kNeverModified;
    const pq::ParquetFile file(draft, nullptr);
    for (const size_t column : flat) {
      const pq::ChunkStatistics all = StatisticsOfFile(file, column);
      const bool has_bounds = all.min.type() == columns[column].type;
      minima[i].push_back(has_bounds ? all.min : Value());
      maxima[i].push_back(has_bounds ? all.max : Value());
      nulls[i].push_back(all.nulls ? Value::Integer(TypeId::kInt64, *all.nulls) : Value());
    }
    partitions[i] = PartitionValuesOf(files[i].name, keys);
  });
  return {TableOfValues(bounds, minima), TableOfValues(bounds, maxima),
          TableOfValues(counts, nulls), TableOfValues(keys.fields(), partitions)};
}

Encoding EncodingFor(const LakeLayout& layout, const WriteOptions& options) {
  const std::string& codec = options.compression.empty() ? layout.compression : options.compression;
  return Encoding::Choose({.compression = codec, .fields = LakeFields{layout.fields}}, "");
}

}  // namespace

LakeOutput::LakeOutput(LakeTablePtr table, LakeLayout layout, LakeChange change,
                       const WriteOptions& options, std::string gather_by)
    : DraftOutput(Destination::Of(layout.folder), EncodingFor(layout, options), options),
      table_(std::move(table)),
      layout_(std::move(layout)),
      change_(std::move(change)),
      is_job_(!options.job.empty()) {
  // The name tells these files from a plain folder's, where a first commit was cut short.
  drafts_.prefix = Cat("lake-", UnusedPrefix());
  drafts_.gather_by = std::move(gather_by);
}

void LakeOutput::Begin() {
  if (change_.mode == WriteMode::kError && table_->info().exists) {
    Fail(Fault::kIo, "the ", table_->info().description,
         " exists; give the mode append, overwrite or overwrite_partitions");
  }
  scratch_.emplace(drafts_.scratch, folder_.path);
  scratch_->Sweep(folder_);
}

std::vector<WrittenFile> LakeOutput::Commit(FinishedDrafts drafts, const SchemaPtr& schema,
                                            const std::vector<const TableFiles*>& /*scanned*/) {
  const std::vector<StagedFile>& files = drafts.files;
  const SchemaPtr stored = ImportSchema(*table_->info().schema)->Select(layout_.columns);
  const SchemaPtr keys = (drafts.schema ? drafts.schema : schema)->Select(drafts_.partition_by);
  change_.statistics = StatisticsOfDrafts(files, stored->fields(), *keys);
  // Old rows must not be given up for new ones that a crash of the machine could still lose.
  const bool replaces_rows = !change_.removed.empty() || change_.mode != WriteMode::kAppend;
  const bool needs_sync = !folder_.cloud && replaces_rows && table_->info().exists;
  ForEachRequest(files.size(), folder_.cloud != nullptr, [&](size_t i) {
    if (needs_sync) SyncFile(files[i].draft.path);
    PlaceDraft(files[i].draft, folder_ / files[i].name, /*keeps_draft=*/false);
  });
  for (const StagedFile& file : files) {
    change_.added.push_back({.location = file.name, .size = file.draft.size, .rows = file.rows});
  }
  if (is_job_ && !files.empty()) change_.commit_id = NameIn(files[0].name);
  const bool is_committed = table_->Commit(change_);
  if (!is_committed) throw WriteConflict(table_->info().description);
  if (is_job_ && !table_->info().exists) table_ = table_->At(std::nullopt);
  return Finish(files);
}

bool LakeOutput::HasCommitted(const std::string& first_file) const {
  return table_->HasCommitId(std::string(NameIn(first_file)));
}

}  // namespace tammar::internal
