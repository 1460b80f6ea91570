#include "io/file_table.h"

#include <filesystem>

#include "core/arrow_bridge.h"
#include "core/random.h"
#include "expr/scanner.h"
#include "io/hive.h"
#include "io/partitioned_table.h"
#include "io/recent_tables.h"
#include "io/text/text_file.h"

namespace tammar::internal {
namespace {

TablePtr ReopenFiles(uint64_t id, const TableFiles& files, const FileFormatPtr& format) {
  return RecentTable(id, [&] {
    std::ranges::for_each(files.files, CheckIsShared);
    return format->Open(files);
  });
}

// Pipes come after the files.
void FindFiles(const std::vector<std::string>& locations,
               const std::vector<std::string>& extensions, TableFiles& files) {
  std::vector<std::string> listed;
  std::vector<std::string> pipes;
  std::ranges::partition_copy(locations, std::back_inserter(pipes), std::back_inserter(listed),
                              IsPipe);
  if (pipes.empty() || !listed.empty()) files.files = ListFiles(listed, extensions, &files.origin);
  for (const std::string& pipe : pipes) files.files.push_back(files.pipes.Add(pipe));
}

// Adds the column of the files' paths. A path is relative unless the user named an absolute
// location that leads to it.
void AddFilenames(const std::vector<std::string>& locations, TableFiles& files) {
  if (files.FindPartition(files.filename)) files.CheckNotFilename(files.filename);
  std::error_code unknown;
  const std::string here = std::filesystem::current_path(unknown) / "";
  std::vector<std::string> absolute;
  std::ranges::copy_if(locations, std::back_inserter(absolute), [](const std::string& location) {
    return location.starts_with('/') || location.find("://") != std::string::npos;
  });
  files.partition_columns.push_back({files.filename, TypeId::kString});
  files.partition_values.resize(files.files.size());
  for (size_t i = 0; i < files.files.size(); ++i) {
    std::string path = files.files[i].path;
    if (ValidUtf8Prefix(path) < path.size()) {
      Fail(Fault::kData, "the path ", Excerpt(path), " is not UTF-8, so it cannot be a filename");
    }
    const auto leads_here = [&](const std::string& location) {
      return path.starts_with(location.substr(0, location.find_first_of(kWildcards)));
    };
    if (absolute.size() < locations.size() && path.starts_with(here) &&
        std::ranges::none_of(absolute, leads_here)) {
      path.erase(0, here.size());
    }
    files.partition_values[i].push_back(Value::String(std::move(path)));
  }
}

}  // namespace

std::optional<size_t> TableFiles::FindPartition(std::string_view name) const {
  const auto found = std::ranges::find(partition_columns, name, &Field::name);
  if (found == partition_columns.end()) return std::nullopt;
  return found - partition_columns.begin();
}

void TableFiles::CheckNotFilename(std::string_view column) const {
  if (filename.empty() || !EqualsIgnoringCase(column, filename)) return;
  Fail(Fault::kQuery, description, " has a column '", column,
       "' already; give the option filename another name for its column");
}

TableFiles TableFiles::Select(std::span<const size_t> positions) const {
  TableFiles selected{.description = description,
                      .partition_columns = partition_columns,
                      .filename = filename,
                      .pipes = pipes};
  for (const size_t position : positions) {
    selected.files.push_back(files[position]);
    if (!partition_values.empty()) selected.partition_values.push_back(partition_values[position]);
  }
  return selected;
}

FileTable::FileTable(TableFiles files) : files_(std::move(files)), id_(NextRandom()) {}

void FileTable::CheckFilename() const {
  if (files_.filename.empty()) return;
  for (const auto& [name, type] : StatedTypes()) files_.CheckNotFilename(name);
}

void FileTable::Save(Archive& archive) const {
  if (archive.is_digest()) {
    archive.Save(files_.files, files_.partition_columns, files_.partition_values, format());
    return;
  }
  archive.SaveCall<&ReopenFiles>(id_, files_, format());
}

TablePtr RecentTable(uint64_t id, const std::function<TablePtr()>& open) {
  static auto* const kRecent = new RecentTables;
  return kRecent->FindOrOpen({id}, open);
}

void CheckIsShared(const DataFile& file) {
  try {
    if (!file.cloud) OpenFile(file);
  } catch (const Error& error) {
    Fail(Fault::kIo, "a worker does not share the driver's file: ", error.what());
  }
}

TablePtr OpenFiles(const FileFormat& format, std::string_view kind,
                   const std::vector<std::string>& locations,
                   const std::vector<std::string>& extensions, const PartitionOptions& partitions,
                   const std::string& filename) {
  if (partitions.sample_files == 0) Fail(Fault::kQuery, "sample_files must be at least 1");
  TableFiles files{.filename = filename};
  FindFiles(locations, extensions, files);
  std::vector<std::string> shown;
  std::ranges::transform(locations, std::back_inserter(shown), WithoutSecrets);
  files.description = Cat(kind, " '", shown[0], '\'',
                          locations.size() > 1 ? Cat(" and ", locations.size() - 1, " more") : "");
  if (partitions.enabled) FindPartitions(shown, files);
  const bool is_partitioned = !files.partition_columns.empty();
  if (!filename.empty()) AddFilenames(shown, files);
  if (is_partitioned) return OpenPartitioned(format, std::move(files), partitions.sample_files);
  const FileTablePtr table = format.Open(std::move(files));
  table->CheckFilename();
  return table;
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
