#include "io/lake/snapshot_table.h"

#include <arrow/table.h>

#include <filesystem>

#include "core/arrow_bridge.h"
#include "io/cloud/bucket.h"
#include "io/lake/file_index.h"
#include "io/lake/stored_columns.h"
#include "io/parallel.h"
#include "io/parquet/file_set.h"
#include "io/parquet/parquet_table.h"
#include "io/partitioned_table.h"

namespace tammar::internal {
namespace {

struct SnapshotLayout {
  struct File {
    std::shared_ptr<const std::vector<int64_t>> deleted_rows;
    std::map<size_t, Value> defaults;
    std::optional<int64_t> first_row_id;
    size_t position = 0;  // The file's position in the index.
  };

  SchemaPtr schema;
  std::vector<StoredAs> columns;
  bool ignores_case = false;
  std::map<std::string, File> files;
  std::optional<FileIndex> index;
};

using SnapshotLayoutPtr = std::shared_ptr<const SnapshotLayout>;

FileFormatPtr SnapshotFormatOf(SnapshotLayoutPtr layout);

std::vector<pq::ParquetFile> ViewFiles(const TableFiles& files, const SnapshotLayout& layout) {
  std::vector<pq::ParquetFile> footers = pq::ReadFooters(files.files);
  ForEachOnCores(footers.size(), [&](size_t i) {
    pq::ParquetFile& file = footers[i];
    const SnapshotLayout::File& entry = layout.files.at(file.location().path);
    pq::FileView view =
        MatchColumns(file, *layout.schema, layout.columns, layout.ignores_case, files.description);
    view.deleted_rows = entry.deleted_rows;
    view.defaults = entry.defaults;
    view.first_row_id = entry.first_row_id;
    file.SetView(std::move(view));
  });
  return footers;
}

// A table's log has no ETags. Workers get those that the driver has found.
void PinVersions(std::vector<DataFile>& files) {
  ForEachFile(files, [&](size_t i) {
    DataFile& file = files[i];
    if (!file.cloud || !file.etag.empty()) return;
    const std::optional<DataFile> stored = Bucket(file.cloud, file.path).Inspect(file.path);
    if (!stored) Fail(Fault::kIo, "cannot read '", file.path, "': there is no such object");
    file.etag = stored->etag;
  });
}

class SnapshotFormat : public FileFormat {
 public:
  explicit SnapshotFormat(SnapshotLayoutPtr layout) : layout_(std::move(layout)) {}

  FileTablePtr Open(TableFiles files) const override {
    PinVersions(files.files);
    auto footers = std::make_unique<const pq::FileSet>(ViewFiles(files, *layout_), layout_->schema);
    return MakeParquetTable(std::move(files), std::move(footers), SnapshotFormatOf(layout_));
  }
  FileFormatPtr For(const TableFiles& files) const override {
    SnapshotLayout narrowed{layout_->schema, layout_->columns, layout_->ignores_case};
    for (const DataFile& file : files.files) {
      narrowed.files[file.path] = layout_->files.at(file.path);
    }
    return SnapshotFormatOf(std::make_shared<const SnapshotLayout>(std::move(narrowed)));
  }
  void Prune(const TableFiles& files, const Schema& schema, const std::vector<ExprPtr>& filters,
             std::vector<size_t>& positions) const override {
    if (!layout_->index || filters.empty() || positions.empty()) return;
    const std::vector<uint8_t> may_match = layout_->index->MayMatch(schema, Conjunction(filters));
    std::erase_if(positions, [&](size_t position) {
      return may_match[layout_->files.at(files.files[position].path).position] == 0;
    });
  }
  void Save(Archive& archive) const override { archive.SaveCall<&SnapshotFormatOf>(layout_); }

 private:
  SnapshotLayoutPtr layout_;
};

FileFormatPtr SnapshotFormatOf(SnapshotLayoutPtr layout) {
  return std::make_shared<SnapshotFormat>(std::move(layout));
}

// Returns each file's defaults, by the positions of the table's columns.
std::vector<std::map<size_t, Value>> DefaultsOf(const TableSnapshot& snapshot,
                                                const Schema& schema) {
  if (!snapshot.defaults || snapshot.defaults->num_columns() == 0) {
    return std::vector<std::map<size_t, Value>>(snapshot.files.size());
  }
  std::vector<std::map<size_t, Value>> defaults;
  for (const Batch& batch : ImportTable(*snapshot.defaults, kUserBatchRows)) {
    const std::vector<size_t> columns = schema.IndicesOf(batch.schema->names());
    for (size_t row = 0; row < batch.rows; ++row) {
      std::map<size_t, Value>& values = defaults.emplace_back();
      for (size_t i = 0; i < columns.size(); ++i) {
        const auto& [name, type] = schema[columns[i]];
        if (batch.columns[i].type() != type || type.is(TypeId::kNested)) {
          Fail(Fault::kQuery, snapshot.description, ": cannot give column '", name,
               "' a default of ", batch.columns[i].type());
        }
        values[columns[i]] = Value::At(batch.columns[i], row);
      }
    }
  }
  return defaults;
}

}  // namespace

TablePtr OpenSnapshot(const TableSnapshot& snapshot, const FileNumbers* numbers) {
  if (!snapshot.schema) Fail(Fault::kQuery, "a snapshot needs a schema");
  const SchemaPtr schema = ImportSchema(*snapshot.schema);
  std::vector<std::map<size_t, Value>> defaults = DefaultsOf(snapshot, *schema);
  if (snapshot.columns.size() != schema->size() || defaults.size() != snapshot.files.size()) {
    Fail(Fault::kQuery, "a snapshot needs an entry for each column, and defaults for each file");
  }
  SnapshotLayout layout{schema, snapshot.columns, snapshot.ignores_case};
  layout.index = FileIndex::Of(snapshot);
  if (numbers != nullptr) {
    std::vector<Field> fields = schema->fields();
    fields.push_back({kRowId, TypeId::kInt64});
    layout.schema = MakeSchema(std::move(fields));
    layout.columns.emplace_back();
  }
  TableFiles files{.description = snapshot.description,
                   .partition_columns = schema->Select(snapshot.partition_columns)->fields(),
                   .table_id = snapshot.table_id,
                   .version = snapshot.version};
  CloudAccessPtr cloud;
  for (size_t i = 0; i < snapshot.files.size(); ++i) {
    if (numbers != nullptr && !numbers->contains(i)) continue;
    const std::string& location = snapshot.files[i].location;
    const int64_t size = snapshot.files[i].size;
    CheckLocation(location);
    if (IsRemote(location) && !cloud) cloud = CloudScope::Current();
    files.files.push_back(
        IsRemote(location)
            ? DataFile{location, size, DataFile::kNeverModified, cloud}
            : DataFile{std::filesystem::absolute(location), size, DataFile::kNeverModified});
    if (!files.partition_columns.empty()) files.partition_values.emplace_back();
    for (const auto& [name, type] : files.partition_columns) {
      const auto value = defaults[i].try_emplace(schema->IndexOf(name), Value::Null(type)).first;
      files.partition_values.back().push_back(value->second);
    }
    std::vector<int64_t> deleted_rows = snapshot.files[i].deleted_rows;
    std::ranges::sort(deleted_rows);
    SnapshotLayout::File entry{
        std::make_shared<const std::vector<int64_t>>(std::move(deleted_rows)),
        std::move(defaults[i]), std::nullopt, i};
    if (numbers != nullptr) entry.first_row_id = numbers->at(i) << kRowIdBits;
    const bool is_new = layout.files.emplace(files.files.back().path, std::move(entry)).second;
    if (!is_new) {
      Fail(Fault::kData, snapshot.description, " lists '", location, "' twice");
    }
  }
  constexpr size_t kSampleFiles = 16;
  const SnapshotFormat format(std::make_shared<const SnapshotLayout>(std::move(layout)));
  return OpenTypedPartitions(format, std::move(files), kSampleFiles);
}

}  // namespace tammar::internal
