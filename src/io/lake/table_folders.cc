#include "io/lake/table_folders.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/error.h"
#include "io/folder/walk.h"
#include "io/parallel.h"

namespace tammar::internal {
namespace {

// The name is like v3.metadata.json or 00003-UUID.gz.metadata.json.
bool IsIcebergMetadata(std::string_view path) {
  std::string_view name = NameIn(path);
  name.remove_prefix(name.starts_with('v') ? 1 : 0);
  return name.find_first_of("0123456789") == 0 &&
         (name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz"));
}

std::vector<std::string> EntriesOf(const std::string& folder, const CloudAccessPtr& cloud) {
  std::vector<std::string> paths;
  if (!cloud) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
      paths.push_back(entry.path());
    }
    return paths;
  }
  LookIfAllowed([&] {
    for (const DataFile& file : ListLevel(folder, cloud).files) paths.push_back(file.path);
  });
  return paths;
}

}  // namespace

std::string LakeFolder::Describe() const {
  return Cat("the ", is_delta ? "Delta" : "Iceberg", " table '", path, "'");
}

std::optional<LakeFolder> FindLakeAbove(const std::vector<std::string>& paths,
                                        const CloudAccessPtr& cloud) {
  std::vector<LakeFolder> candidates;
  for (const std::string& folder : FoldersAbove(paths, cloud)) {
    for (const bool is_delta : {true, false}) candidates.push_back({folder, is_delta});
  }
  std::vector<uint8_t> is_table(candidates.size());
  ForEachRequest(candidates.size(), cloud != nullptr, [&](size_t i) {
    const auto& [path, is_delta] = candidates[i];
    is_table[i] =
        is_delta ? !EntriesOf(path + "/_delta_log", cloud).empty()
                 : std::ranges::any_of(EntriesOf(path + "/metadata", cloud), IsIcebergMetadata);
  });
  if (const auto found = std::ranges::find(is_table, 1); found != is_table.end()) {
    return candidates[found - is_table.begin()];
  }
  return std::nullopt;
}

std::optional<LakeFolder> FindLakeIn(const Listing& listing) {
  for (const std::string& path : listing.hidden) {
    if (NameIn(path) == "_delta_log") return LakeFolder{std::string(FolderOf(path)), true};
  }
  const auto metadata = std::ranges::find_if(listing.files, IsIcebergMetadata, &DataFile::path);
  if (metadata == listing.files.end()) return std::nullopt;
  // A table may keep its metadata in a folder of another name.
  const std::string_view folder = FolderOf(metadata->path);
  return LakeFolder{std::string(NameIn(folder) == "metadata" ? FolderOf(folder) : folder)};
}

void CheckNotOfLake(const std::string& location, const std::vector<DataFile>& files) {
  const size_t named = std::min(location.find_first_of(kWildcards), location.size());
  std::set<std::string_view> seen;
  std::vector<std::string> paths;
  for (const DataFile& file : files) {
    std::string_view folder = FolderOf(file.path);
    if (file.cloud) folder = folder.substr(0, folder.find('=', named));
    const bool is_first = seen.insert(folder).second;
    if (is_first) paths.push_back(file.path);
  }
  if (const std::optional<LakeFolder> table = FindLakeAbove(paths, files[0].cloud)) {
    Fail(Fault::kIo, "'", location, "' has files of ", table->Describe(),
         ", which may hold deleted rows; read the table with ",
         table->is_delta ? "read_delta" : "read_iceberg");
  }
}

}  // namespace tammar::internal
