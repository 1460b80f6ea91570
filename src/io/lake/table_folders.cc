#include "io/lake/table_folders.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/error.h"
#include "io/parallel.h"
#include "io/s3/bucket.h"

namespace tammar::internal {
namespace {

std::string_view FolderAbove(std::string_view path) { return path.substr(0, path.rfind('/')); }

// Such as v3.metadata.json or 00003-UUID.gz.metadata.json.
bool IsIcebergMetadata(std::string_view path) {
  std::string_view name = path.substr(path.rfind('/') + 1);
  name.remove_prefix(name.starts_with('v') ? 1 : 0);
  return name.find_first_of("0123456789") == 0 &&
         (name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz"));
}

void AddFoldersAbove(std::string_view path, bool is_local, std::set<std::string>& folders) {
  while (!path.empty()) {
    path = FolderAbove(path);
    if ((!is_local && path.ends_with(":/")) || !folders.emplace(path).second) return;
    if (!is_local) continue;
    std::error_code code;
    if (!path.ends_with("/..") && !std::filesystem::is_symlink(path, code)) continue;
    const std::filesystem::path target = std::filesystem::canonical(path, code);
    if (!code) AddFoldersAbove((target / "").native(), is_local, folders);
    if (path.ends_with("/..")) return;
  }
}

std::vector<std::string> EntriesOf(const std::string& folder, const S3AccessPtr& s3) {
  std::vector<std::string> paths;
  if (!s3) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
      paths.push_back(entry.path());
    }
    return paths;
  }
  try {
    for (const DataFile& file : Bucket(s3, folder).List(folder, /*recursive=*/false).files) {
      paths.push_back(file.path);
    }
  } catch (const Error& error) {
    // Keys are often good for one prefix only.
    if (std::string_view(error.what()).find("ACCESS_DENIED") == std::string_view::npos) throw;
  }
  return paths;
}

}  // namespace

std::string LakeFolder::Describe() const {
  return Cat("the ", is_delta ? "Delta" : "Iceberg", " table '", path, "'");
}

std::optional<LakeFolder> FindLakeAbove(const std::vector<std::string>& paths,
                                        const S3AccessPtr& s3) {
  std::set<std::string> folders;
  for (const std::string& path : paths) AddFoldersAbove(path, !s3, folders);
  std::vector<LakeFolder> candidates;
  for (const std::string& folder : folders) {
    for (const bool is_delta : {true, false}) candidates.push_back({folder, is_delta});
  }
  std::vector<uint8_t> is_table(candidates.size());
  ForEachOnThreads(candidates.size(), s3 ? kRequestsAtOnce : 1, [&](size_t i) {
    const auto& [path, is_delta] = candidates[i];
    is_table[i] = is_delta
                      ? !EntriesOf(path + "/_delta_log", s3).empty()
                      : std::ranges::any_of(EntriesOf(path + "/metadata", s3), IsIcebergMetadata);
  });
  if (const auto found = std::ranges::find(is_table, 1); found != is_table.end()) {
    return candidates[found - is_table.begin()];
  }
  // A table may keep its metadata in a folder of another name.
  const auto metadata = std::ranges::find_if(paths, IsIcebergMetadata);
  if (metadata == paths.end()) return std::nullopt;
  return LakeFolder{std::string(FolderAbove(*metadata))};
}

void CheckNotOfLake(const std::string& location, const std::vector<DataFile>& files) {
  const size_t named = std::min(location.find_first_of(kWildcards), location.size());
  std::set<std::string_view> seen;
  std::vector<std::string> paths;
  for (const DataFile& file : files) {
    std::string_view folder = FolderAbove(file.path);
    if (file.s3) folder = folder.substr(0, folder.find('=', named));
    if (seen.insert(folder).second) paths.push_back(file.path);
  }
  if (const std::optional<LakeFolder> table = FindLakeAbove(paths, files[0].s3)) {
    Fail(Fault::kIo, "'", location, "' has files of ", table->Describe(),
         ", which may hold deleted rows; read the table with ",
         table->is_delta ? "read_delta" : "read_iceberg");
  }
}

}  // namespace tammar::internal
