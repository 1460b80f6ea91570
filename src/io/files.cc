#include "io/files.h"

#include <arrow/io/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <variant>

#include "core/arrow_status.h"
#include "io/cloud/bucket.h"
#include "io/cloud/object.h"
#include "io/folder/committed_files.h"
#include "io/folder/data_files.h"
#include "io/folder/part_names.h"
#include "io/folder/walk.h"
#include "io/hive.h"
#include "io/lake/table_folders.h"
#include "io/parallel.h"

namespace tammar::internal {
namespace {

namespace fs = std::filesystem;

DataFile Inspect(const fs::path& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) {
    const std::string reason = std::generic_category().message(errno);
    Fail(Fault::kIo, "cannot read '", path.string(), "': ", reason);
  }
  if (!S_ISREG(info.st_mode)) Fail(Fault::kIo, "'", path.string(), "' is not a regular file");
  return {path, info.st_size, NanosOf(info.st_mtim)};
}

// What a location turns out to be.
using Named = std::variant<DataFile, FolderOrGlob>;

// Splits at the last slash before the first wildcard.
FolderOrGlob SplitGlob(const std::string& pattern, const CloudAccessPtr& cloud) {
  const size_t slash = pattern.rfind('/', pattern.find_first_of(kWildcards));
  if (cloud) return {pattern.substr(0, slash), pattern.substr(slash + 1), cloud};
  return {fs::current_path() / pattern.substr(0, slash + 1), pattern.substr(slash + 1)};
}

Named ResolveLocal(const std::string& location) {
  if (!fs::exists(location) && HasWildcard(location)) return SplitGlob(location, nullptr);
  if (fs::is_directory(location)) return FolderOrGlob{fs::absolute(location)};
  return Inspect(fs::absolute(location));
}

// The file's path is shown in plans and errors, so what may be secret goes with its access.
DataFile ResolveOnWeb(const std::string& url, double retry_seconds) {
  CloudAccess access{.web = SecretsOf(url), .retry_seconds = retry_seconds};
  const std::string path = WithoutSecrets(url);
  const std::optional<DataFile> file =
      Bucket(std::make_shared<const CloudAccess>(std::move(access)), path).Inspect(path);
  if (file) return *file;
  Fail(Fault::kIo, "no file found at '", path, "'",
       HasWildcard(KeyOf(path)) ? "; a web server lists no files, so name each" : "");
}

// Some tools represent a folder by an empty object of the same name, so a folder takes precedence.
Named ResolveInCloud(const std::string& location, const CloudAccessPtr& cloud) {
  if (CloudOf(location) == Cloud::kWeb) return ResolveOnWeb(location, cloud->retry_seconds);
  const BucketListing named = Bucket(cloud, location).Find(location);
  if (!named.folders.empty()) return FolderOrGlob{named.folders[0], "", cloud};
  if (!named.files.empty()) return named.files[0];
  if (!HasWildcard(location)) Fail(Fault::kIo, "no file found at '", location, "'");
  return SplitGlob(location, cloud);
}

int CountSymlinksIn(fs::path path) {
  int count = 0;
  for (; path.has_relative_path(); path = path.parent_path()) count += fs::is_symlink(path) ? 1 : 0;
  return count;
}

// A link such as `latest` may lead to a folder that is listed anyway, whose rows would then be read
// twice. Of all paths to one folder, this keeps the one with the fewest links.
void DropAliasedFolders(std::vector<DataFile>& files) {
  std::set<std::string_view> folders;
  for (const DataFile& file : files) folders.insert(FolderOf(file.path));
  RealPaths real;
  std::map<std::string, std::string_view> best_by_target;
  std::set<std::string, std::less<>> aliases;
  for (std::string_view folder : folders) {
    const auto [best, is_first] = best_by_target.try_emplace(real.Of(Cat(folder, '/')), folder);
    if (is_first) continue;
    if (CountSymlinksIn(folder) < CountSymlinksIn(best->second)) std::swap(best->second, folder);
    aliases.emplace(folder);
  }
  std::erase_if(files, [&](const DataFile& file) { return aliases.contains(FolderOf(file.path)); });
}

// Local paths are compared name by name, so that `a/b` comes before `a.csv`. Those of a cloud are
// compared byte by byte, as the cloud lists them.
bool ComesBefore(const DataFile& a, const DataFile& b) {
  const auto [left, right] = std::ranges::mismatch(a.path, b.path);
  if (left == a.path.end() || right == b.path.end()) return right != b.path.end();
  const auto rank = [&](unsigned char c) { return c == '/' && !a.cloud ? 0 : c; };
  return rank(*left) < rank(*right);
}

// Reduces what a folder or a glob has yielded to the files of the table, and sorts them.
void KeepTableFiles(std::vector<DataFile>& files, const std::string& location,
                    const std::vector<std::string>& extensions) {
  if (files.empty()) Fail(Fault::kIo, "no file found at '", location, "'");
  if (!files[0].cloud) DropAliasedFolders(files);
  KeepFilesToRead(files, extensions);
  std::ranges::sort(files, ComesBefore);
  files.erase(std::ranges::unique(files, {}, &DataFile::path).begin(), files.end());
  for (DataFile& file : files) {
    if (file.size == kNoRegularFile) file = Inspect(file.path);
  }
  // Lake tables consist of Parquet or ORC files, so other readers need not look for one.
  if (HasEnding(".parquet", extensions) || HasEnding(".orc", extensions)) {
    CheckNotOfLake(location, files);
  }
}

}  // namespace

void Listing::Add(Listing other) {
  std::ranges::move(other.files, std::back_inserter(files));
  std::ranges::move(other.folders, std::back_inserter(folders));
  hidden.merge(other.hidden);
  is_truncated = is_truncated || other.is_truncated;
}

bool IsHiddenName(std::string_view name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos);
}

std::string ResolveLocation(const std::string& location) {
  std::string path = location;
  for (const std::string_view start : {"file://localhost/", "file:///", "file://", "file:/"}) {
    if (!location.starts_with(start)) continue;
    if (start == "file://") Fail(Fault::kQuery, "a file: URL must be file:///PATH, without a host");
    path = location.substr(start.size() - 1);
    // Many URLs are just a path with file:// before it, in which %2F is part of a folder's name. So
    // the path is decoded only if it does not exist as it stands.
    const size_t percent = path.rfind('%');
    std::error_code ignored;
    const bool is_literal = fs::exists(path.substr(0, path.find('/', percent)), ignored);
    if (!is_literal) path = PercentDecoded(path);
    break;
  }
  CheckLocation(path);
  return path;
}

std::vector<DataFile> ListFiles(const std::vector<std::string>& locations,
                                const std::vector<std::string>& extensions, ListingOrigin* origin) {
  if (locations.empty()) Fail(Fault::kQuery, "no file was named");
  std::vector<std::string> paths;
  std::ranges::transform(locations, std::back_inserter(paths), ResolveLocation);
  const CloudAccessPtr cloud =
      std::ranges::any_of(paths, IsRemote) ? CloudScope::Current() : nullptr;
  const auto for_each_location = [&](const std::function<void(size_t)>& work) {
    ForEachRequest(paths.size(), cloud != nullptr, [&](size_t i) {
      try {
        work(i);
      } catch (const fs::filesystem_error& error) {
        Fail(Fault::kIo, "cannot list '", paths[i], "': ", error.code().message());
      }
    });
  };
  ListingOrigin asked{.extensions = extensions, .time = MicrosNow()};
  std::vector<Named> named(paths.size());
  for_each_location([&](size_t i) {
    named[i] = IsRemote(paths[i]) ? ResolveInCloud(paths[i], cloud) : ResolveLocal(paths[i]);
  });
  for (const Named& one : named) {
    if (const auto* place = std::get_if<FolderOrGlob>(&one)) asked.places.push_back(*place);
  }
  // The folders are listed together, since they may be partitions of one table that a commit
  // changes at once.
  std::vector<std::vector<DataFile>> listed = ListCommitted(asked.places);
  std::vector<std::vector<DataFile>> found;
  auto next = listed.begin();
  for (const Named& one : named) {
    if (const auto* file = std::get_if<DataFile>(&one)) {
      found.push_back({*file});
    } else {
      found.push_back(std::move(*next));
      ++next;
    }
  }
  for_each_location([&](size_t i) {
    if (std::holds_alternative<DataFile>(named[i])) return;
    KeepTableFiles(found[i], paths[i], extensions);
  });
  if (origin != nullptr) *origin = std::move(asked);
  std::vector<DataFile> files;
  for (std::vector<DataFile>& some : found) std::ranges::move(some, std::back_inserter(files));
  return files;
}

std::shared_ptr<arrow::io::RandomAccessFile> OpenFile(const DataFile& file) {
  if (file.cloud) return OpenObject(file);
  const std::string& path = file.copy.empty() ? file.path : file.copy;
  if (!IsUnchanged(file, Inspect(path))) FailChanged(file);
  return Unwrap(arrow::io::ReadableFile::Open(path), Fault::kIo, file.path);
}

bool IsUnchanged(const DataFile& then, const DataFile& now) {
  if (!then.etag.empty() && !now.etag.empty()) return then.etag == now.etag;
  return then.size == now.size && (then.modified_nanos == now.modified_nanos ||
                                   then.modified_nanos == DataFile::kNeverModified);
}

void FailChanged(const DataFile& file) {
  Fail(Fault::kIo, "'", file.path, "' has changed since it was first opened; read it again");
}

}  // namespace tammar::internal
