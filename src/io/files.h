// Finds and opens the files that a user names.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace arrow::io {
class RandomAccessFile;
}

namespace tammar::internal {

struct DataFile {
  std::string path;  ///< Absolute.
  int64_t size = 0;
  int64_t modified_nanos = 0;
};

/// The files of each location in turn: a file, a glob, or a folder with all that lies below it,
/// in the order of their paths. Folders and globs leave out names that begin with '.' or '_'. If
/// some of their files end in one of `extensions` (lower case, with the dot), only those count.
/// Throws an I/O error that names a location without files.
std::vector<DataFile> ListFiles(const std::vector<std::string>& locations,
                                const std::vector<std::string>& extensions);

/// Throws an I/O error that names the file if it is gone, or has changed since it was listed.
std::shared_ptr<arrow::io::RandomAccessFile> OpenFile(const DataFile& file);

}  // namespace tammar::internal
