#include "io/write/old_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "io/folder/data_files.h"
#include "io/folder/part_names.h"
#include "io/folder/walk.h"
#include "io/parallel.h"
#include "io/text/text_file.h"
#include "io/write/partition_folders.h"

namespace tammar::internal {
namespace {

// Replaces the folders of `found` by their direct children, up to `most` entries of each.
void EnterFolders(Listing& found, const CloudAccessPtr& cloud, size_t most = SIZE_MAX) {
  const std::vector<std::string> folders = std::exchange(found.folders, {});
  std::vector<Listing> levels(folders.size());
  ForEachRequest(folders.size(), cloud != nullptr,
                 [&](size_t i) { levels[i] = ListLevel(folders[i], cloud, most); });
  for (Listing& level : levels) found.Add(std::move(level));
}

void CheckCanBeUnpacked(const DataFile& file) {
  const TextFile text{file};
  if (text.is_plain()) return;
  const TextReader reader(text);  // This throws for a compression that cannot be read.
}

}  // namespace

Listing PeekBelow(const Destination& folder) {
  // These match one page of a cloud's listing, and the number of requests that go out at once.
  constexpr size_t kEntriesPerLevel = 1000;
  constexpr size_t kFoldersPerLevel = kRequestsAtOnce;
  Listing found{.folders = {folder.path}};
  while (!found.folders.empty()) {
    if (found.folders.size() > kFoldersPerLevel) {
      std::vector<std::string> all = std::exchange(found.folders, {});
      std::ranges::sort(all);
      for (size_t i = 0; i < kFoldersPerLevel; ++i) {
        found.folders.push_back(all[i * (all.size() - 1) / (kFoldersPerLevel - 1)]);
      }
      found.is_truncated = true;
    }
    EnterFolders(found, folder.cloud, kEntriesPerLevel / found.folders.size());
  }
  return found;
}

Listing ListPartitionsOf(const Destination& folder, const std::vector<StagedFile>& added,
                         const Schema& keys) {
  std::set<std::vector<std::string>> partitions;
  std::set<std::vector<std::string>> ancestors;
  for (const StagedFile& file : added) {
    partitions.insert(PartitionOf(file.name, keys));
    for (std::string_view path = file.name; path.find('/') != std::string_view::npos;) {
      path = FolderOf(path);
      ancestors.insert(FolderPartitionOf(path, keys));
    }
  }
  ancestors.emplace();
  const size_t start = folder.path.size() + 1;
  Listing found{.folders = {folder.path}};
  while (!found.folders.empty()) {
    EnterFolders(found, folder.cloud);
    std::erase_if(found.folders, [&](const std::string& path) {
      return !ancestors.contains(FolderPartitionOf(path.substr(start), keys));
    });
  }
  std::erase_if(found.files, [&](const DataFile& file) {
    return !partitions.contains(PartitionOf(file.path.substr(start), keys));
  });
  return found;
}

std::vector<DataFile> DataFilesAmong(std::vector<DataFile> files, const Encoding& encoding) {
  const std::vector<std::string> endings = encoding.endings();
  const auto others = std::ranges::partition(files, [&](const DataFile& file) {
    return HasEnding(file.path, endings) || !IsOwnFileName(file.path);
  });
  const std::vector<DataFile> in_other_format(others.begin(), others.end());
  files.erase(others.begin(), others.end());
  KeepFilesOfFormat(files, endings);
  for (const DataFile& file : files) {
    // An archive such as old.csv.zip cannot be read, and must not be deleted unread.
    const bool may_be_archive = !encoding.is_parquet() && !HasDataExtension(file.path);
    if (may_be_archive && file.size > 0) CheckCanBeUnpacked(file);
  }
  std::ranges::copy(in_other_format, std::back_inserter(files));
  return files;
}

bool IsNumbered(std::string_view name, const std::string& prefix, const std::string& extension) {
  if (!name.starts_with(prefix + '-')) return false;
  name.remove_prefix(prefix.size() + 1);
  const size_t end = name.find_first_not_of("0123456789-");
  return end != std::string_view::npos && name.substr(end).starts_with(extension);
}

bool IsOwnFileName(std::string_view path) {
  const std::string_view name = NameIn(path);
  return (PartFileName(name).time || IsNumbered(name, "part", ".csv") ||
          IsNumbered(name, "part", ".parquet")) &&
         HasDataExtension(std::string(name));
}

void CheckRemovable(const Destination& folder, const std::vector<DataFile>& files) {
  if (folder.cloud) return;
  RealPaths real;
  for (const std::string& path : OneFileOfEachFolder(files)) {
    if (real.Of(path) != path) {
      Fail(Fault::kIo, "cannot replace '", path.substr(folder.path.size() + 1), "' in '",
           folder.path, "', because it lies behind a link to another folder");
    }
    if (faccessat(AT_FDCWD, std::string(FolderOf(path)).c_str(), W_OK, AT_EACCESS) != 0) {
      FailOnPath("delete", path, {errno, std::generic_category()});
    }
  }
}

}  // namespace tammar::internal
