// Finds and opens the files that a user names.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "io/cloud/access.h"

namespace arrow::io {
class RandomAccessFile;
}

namespace tammar::internal {

/// A file or a cloud's object, in the version that was listed.
struct DataFile {
  /// The value of `modified_nanos` for a file of a lake table, whose files never change.
  static constexpr int64_t kNeverModified = INT64_MIN;

  std::string path;  ///< An absolute path, or a location in a cloud.
  int64_t size = 0;
  int64_t modified_nanos = 0;
  /// Null for a local file.
  CloudAccessPtr cloud;
  /// In a cloud, the version that was listed: an ETag without quotes, or what the cloud has in its
  /// place. Empty if the object was not listed.
  std::string etag;
  /// If the file is a pipe, the path of a copy of all that it gave, which is read in its place.
  std::string copy;
};

/// What was found in one or more folders, in no order.
struct Listing {
  std::vector<DataFile> files;
  /// The subfolders that were not entered.
  std::vector<std::string> folders;
  /// The paths of the files and folders that were skipped because their names are hidden.
  std::set<std::string> hidden;
  /// Whether the listing stopped before the end.
  bool is_truncated = false;

  void Add(Listing other);
};

/// A location that stands for several files.
struct FolderOrGlob {
  /// An absolute path without wildcards.
  std::string folder;
  /// A pattern relative to the folder. If it is empty, all files below the folder count.
  std::string glob;
  /// Null for a local folder.
  CloudAccessPtr cloud;
};

/// Records how files were listed, so that a writer can tell which have been added since.
struct ListingOrigin {
  std::vector<FolderOrGlob> places;
  std::vector<std::string> extensions;
  /// When the listing began, as MicrosNow gave it.
  int64_t time = 0;
};

inline constexpr std::string_view kWildcards = "*?[";

inline bool HasWildcard(std::string_view text) {
  return text.find_first_of(kWildcards) != std::string_view::npos;
}

/// These two return what comes before the last slash of a path, and what comes after it.
inline std::string_view FolderOf(std::string_view path) { return path.substr(0, path.rfind('/')); }
inline std::string_view NameIn(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Whether a name begins with '.', or with '_' and is no partition's folder.
bool IsHiddenName(std::string_view name);

/// The path that a file: URL names, or else `location` itself. Throws as CheckLocation does.
std::string ResolveLocation(const std::string& location);

/// Lists the files of one location after the other. Each is a file, a glob, or a folder with all
/// that lies below it, in the order of their paths. Folders and globs leave out hidden names, files
/// that are not committed (folder/committed_files.h), and those of other formats than `extensions`
/// stand for (folder/data_files.h). `**` is any run of folders. Clouds go by CloudScope. Throws an
/// I/O error that names a location without files, or a folder or glob that would yield a lake
/// table's files as plain Parquet. Fills `origin` if it is given.
std::vector<DataFile> ListFiles(const std::vector<std::string>& locations,
                                const std::vector<std::string>& extensions,
                                ListingOrigin* origin = nullptr);

/// Throws an I/O error that names the file if it is gone, or has changed since it was listed.
/// In a cloud the first read does that: see OpenObject.
std::shared_ptr<arrow::io::RandomAccessFile> OpenFile(const DataFile& file);

/// Whether two listings of one path have found the same version of the file.
bool IsUnchanged(const DataFile& then, const DataFile& now);
[[noreturn]] void FailChanged(const DataFile& file);

}  // namespace tammar::internal
