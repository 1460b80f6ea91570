#include "io/folder/walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <unordered_set>

#include "core/error.h"
#include "io/cloud/listing.h"
#include "io/parallel.h"

namespace tammar::internal {
namespace {

namespace fs = std::filesystem;

bool IsAbsence(int error) { return error == ENOENT || error == ENOTDIR; }

[[noreturn]] void FailWithErrno(std::string_view verb, std::string_view path) {
  const std::string reason = std::generic_category().message(errno);
  Fail(Fault::kIo, "cannot ", verb, " '", path, "': ", reason);
}

// `name` leads from the open folder `parent` to `path`.
void AddEntry(int parent, const char* name, std::string path, Listing& found) {
  struct stat info{};
  if (fstatat(parent, name, &info, 0) != 0) {
    if (!IsAbsence(errno)) FailWithErrno("list", path);
    if (fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) != 0) return;
  }
  if (S_ISDIR(info.st_mode)) {
    found.folders.push_back(std::move(path));
    return;
  }
  found.files.push_back({std::move(path), S_ISREG(info.st_mode) ? info.st_size : kNoRegularFile,
                         NanosOf(info.st_mtim)});
}

// Without a `pattern`, every name matches.
Listing ListLocalLevel(const std::string& folder, const char* pattern, size_t most) {
  InterruptScope::Check();
  const std::string start = folder.ends_with('/') ? folder : folder + '/';
  const auto close_folder = [](DIR* open) { closedir(open); };
  const std::unique_ptr<DIR, decltype(close_folder)> entries(opendir(start.c_str()));
  if (!entries && IsAbsence(errno)) return {};
  if (!entries) FailWithErrno("list", folder);
  Listing found;
  while (!found.is_truncated) {
    errno = 0;
    const dirent* entry = readdir(entries.get());
    if (entry == nullptr && errno != 0) FailWithErrno("list", folder);
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (IsHiddenName(name)) {
      if (name != "." && name != "..") found.hidden.insert(Cat(start, name));
    } else if (found.files.size() + found.folders.size() == most) {
      found.is_truncated = true;
    } else if (pattern == nullptr || fnmatch(pattern, entry->d_name, 0) == 0) {
      AddEntry(dirfd(entries.get()), entry->d_name, Cat(start, name), found);
    }
  }
  return found;
}

// It goes depth first, so that a cycle of links soon ends in an error.
Listing WithFilesBelow(Listing found) {
  while (!found.folders.empty()) {
    const std::string folder = std::move(found.folders.back());
    found.folders.pop_back();
    found.Add(ListLocalLevel(folder, nullptr, SIZE_MAX));
  }
  return found;
}

// Adds what the rest of a glob, from `name` to `end`, matches below `path`. glob(3) is not used
// because it lacks `**`, and would silently list each file forty times in a cycle of links. Here a
// cycle ends in an error.
void AddMatches(const fs::path& path, fs::path::iterator name, const fs::path::iterator& end,
                Listing& found) {
  if (name == end) return AddEntry(AT_FDCWD, path.c_str(), path, found);
  if (!HasWildcard(name->native())) return AddMatches(path / *name, std::next(name), end, found);
  Listing matches = ListLocalLevel(path, name->c_str(), SIZE_MAX);
  if (std::next(name) == end) return found.Add(std::move(matches));
  const bool is_deep = *name == "**";
  if (is_deep) AddMatches(path, std::next(name), end, found);
  for (const std::string& folder : matches.folders) {
    AddMatches(folder, is_deep ? name : std::next(name), end, found);
  }
}

void AddFoldersAbove(std::string_view path, bool is_local, std::set<std::string>& folders) {
  while (!path.empty()) {
    path = FolderOf(path);
    if (!is_local && path.ends_with(":/")) return;
    const bool is_new = folders.emplace(path).second;
    if (!is_new) return;
    if (!is_local) continue;
    std::error_code code;
    if (!path.ends_with("/..") && !fs::is_symlink(path, code)) continue;
    const fs::path target = fs::canonical(path, code);
    if (!code) AddFoldersAbove((target / "").native(), is_local, folders);
    if (path.ends_with("/..")) return;
  }
}

}  // namespace

Listing ListLevel(const std::string& folder, const CloudAccessPtr& cloud, size_t most) {
  return cloud ? ObjectsIn({cloud, folder}, folder, most) : ListLocalLevel(folder, nullptr, most);
}

Listing ListBelow(const std::string& folder, const CloudAccessPtr& cloud) {
  return cloud ? ObjectsBelow({cloud, folder}, folder) : WithFilesBelow({.folders = {folder}});
}

Listing ListGlob(const FolderOrGlob& place) {
  if (place.cloud) return GlobObjects({place.cloud, place.folder}, place.folder, place.glob);
  const fs::path names = place.glob;
  Listing found;
  AddMatches(place.folder, names.begin(), names.end(), found);
  return WithFilesBelow(std::move(found));
}

std::optional<DataFile> FindFile(const std::string& path, const CloudAccessPtr& cloud) {
  if (cloud) return Bucket(cloud, path).Inspect(path);
  Listing found;
  AddEntry(AT_FDCWD, path.c_str(), path, found);
  return found.files.empty() ? std::nullopt : std::optional(found.files[0]);
}

std::optional<std::string> ReadSmallFile(const std::string& path, const CloudAccessPtr& cloud) {
  if (cloud) {
    std::optional<WholeObject> object = Bucket(cloud, path).Read(path);
    return object ? std::optional(std::move(object->bytes)) : std::nullopt;
  }
  const std::ifstream file(path, std::ios::binary);
  if (!file && IsAbsence(errno)) return std::nullopt;
  if (!file) FailWithErrno("read", path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

std::string_view TakeUpTo(char end, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::vector<std::string> OneFileOfEachFolder(const std::vector<DataFile>& files) {
  std::unordered_set<std::string_view> folders;
  std::vector<std::string> paths;
  for (const DataFile& file : files) {
    const bool is_first = folders.insert(FolderOf(file.path)).second;
    if (is_first) paths.push_back(file.path);
  }
  return paths;
}

std::set<std::string> FoldersAbove(const std::vector<std::string>& paths,
                                   const CloudAccessPtr& cloud) {
  std::set<std::string> folders;
  for (const std::string& path : paths) AddFoldersAbove(path, !cloud, folders);
  return folders;
}

bool IsPlantedByOtherUser(const std::string& path) {
  struct stat file{};
  struct stat folder{};
  return lstat(path.c_str(), &file) == 0 && file.st_uid != geteuid() &&
         stat(Cat(FolderOf(path), '/').c_str(), &folder) == 0 && (folder.st_mode & S_ISVTX) != 0;
}

void LookIfAllowed(const std::function<void()>& look) {
  try {
    look();
  } catch (const AccessDenied&) {  // NOLINT(bugprone-empty-catch)
    // The caller goes on as if it had found nothing.
  }
}

std::string RealPaths::Of(std::string_view path) {
  if (IsRemote(path)) return WithUsualScheme(path);
  const auto [folder, is_new] = folders_.try_emplace(std::string(FolderOf(path)));
  if (is_new) {
    std::error_code code;
    const fs::path real = fs::weakly_canonical(folder->first + '/', code);
    folder->second = ((code ? fs::path(folder->first) : real) / "").native();
  }
  return Cat(folder->second, NameIn(path));
}

}  // namespace tammar::internal
