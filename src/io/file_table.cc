#include "io/file_table.h"

#include <list>
#include <mutex>

#include "core/arrow_bridge.h"
#include "core/random.h"
#include "io/hive.h"
#include "io/partitioned_table.h"

namespace tammar::internal {
namespace {

class RecentTables {
 public:
  TablePtr Find(uint64_t id) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(tables_, id, &Entry::first);
    if (found == tables_.end()) return nullptr;
    tables_.splice(tables_.begin(), tables_, found);
    return found->second;
  }

  TablePtr Add(uint64_t id, TablePtr table) {
    constexpr size_t kMostTables = 64;
    const std::scoped_lock lock(mutex_);
    if (tables_.size() == kMostTables) tables_.pop_back();
    return tables_.emplace_front(id, std::move(table)).second;
  }

 private:
  using Entry = std::pair<uint64_t, TablePtr>;
  std::mutex mutex_;
  std::list<Entry> tables_;
};

TablePtr ReopenFiles(uint64_t id, const TableFiles& files, const FileFormatPtr& format) {
  return RecentTable(id, [&] {
    for (const DataFile& file : files.files) {
      try {
        if (!file.s3) OpenFile(file);
      } catch (const Error& error) {
        Fail(Fault::kIo, "a worker does not share the driver's file: ", error.what());
      }
    }
    return format->Open(files);
  });
}

}  // namespace

std::optional<size_t> TableFiles::FindPartition(std::string_view name) const {
  const auto found = std::ranges::find(partition_columns, name, &Field::name);
  if (found == partition_columns.end()) return std::nullopt;
  return found - partition_columns.begin();
}

TableFiles TableFiles::Select(std::span<const size_t> positions) const {
  TableFiles selected{.description = description, .partition_columns = partition_columns};
  for (const size_t position : positions) {
    selected.files.push_back(files[position]);
    if (!partition_values.empty()) selected.partition_values.push_back(partition_values[position]);
  }
  return selected;
}

FileTable::FileTable(TableFiles files) : files_(std::move(files)), id_(NextRandom()) {}

void FileTable::Save(Archive& archive) const {
  archive.SaveCall<&ReopenFiles>(id_, files_, format());
}

TablePtr RecentTable(uint64_t id, const std::function<TablePtr()>& open) {
  static auto* const kRecent = new RecentTables;
  const TablePtr known = kRecent->Find(id);
  return known ? known : kRecent->Add(id, open());
}

TablePtr OpenFiles(const FileFormat& format, std::string_view kind,
                   const std::vector<std::string>& locations,
                   const std::vector<std::string>& extensions, const PartitionOptions& partitions) {
  if (partitions.sample_files == 0) Fail(Fault::kQuery, "sample_files must be at least 1");
  TableFiles files{.files = ListFiles(locations, extensions)};
  files.description = Cat(kind, " '", locations[0], '\'',
                          locations.size() > 1 ? Cat(" and ", locations.size() - 1, " more") : "");
  if (partitions.enabled) FindPartitions(locations, files);
  if (files.partition_columns.empty()) return format.Open(std::move(files));
  return OpenPartitioned(format, std::move(files), partitions.sample_files);
}

void FailUnsampledColumn(const DataFile& file, std::string_view column) {
  Fail(Fault::kData, "'", file.path, "' has a further column '", column, "': ", kSampleFilesAdvice);
}

void Transfer(Archive& archive, std::shared_ptr<arrow::Schema>& schema) {
  SchemaPtr imported = schema ? ImportSchema(*schema) : nullptr;
  archive(imported);
  if (archive.is_loading() && imported) schema = ExportSchema(*imported);
}

}  // namespace tammar::internal
