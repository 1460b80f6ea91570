// Names the name=value folders of a partitioned write, and recognises them again.
#pragma once

#include <unordered_map>

#include "core/batch.h"

namespace tammar::internal {

struct PartitionFolder {
  /// A relative path such as "year=2024/city=São Paulo/". Values are escaped, so that none can lead
  /// elsewhere.
  std::string path;
  /// The names of its files get these: an EmptySuffix for each value that is the empty string.
  std::string suffixes;
};

/// Numbers the partitions in the order in which their rows come, and names their folders.
class PartitionFolders {
 public:
  /// Throws a query error for a column that cannot name folders.
  static void CheckColumns(const Schema& keys);

  /// Returns each row's partition. Throws a data error for a value that is too long for a folder's
  /// name.
  std::vector<uint32_t> Assign(const Batch& keys);
  const PartitionFolder& operator[](uint32_t partition) const { return folders_[partition]; }

 private:
  std::unordered_map<std::string, uint32_t> by_bytes_;
  std::vector<PartitionFolder> folders_;
};

/// Returns the name=value folders in a file's relative path, with each name and value escaped as
/// Tammar would. The empty string is "name=".
std::vector<std::string> PartitionFoldersIn(std::string_view path);

/// As PartitionFoldersIn, for a path whose folders are those of `keys`. Equal values of their
/// types give equal results, however they are spelled.
std::vector<std::string> PartitionOf(std::string_view path, const Schema& keys);

/// As PartitionOf for the path of a folder, which does not tell the empty string from null.
std::vector<std::string> FolderPartitionOf(std::string_view folder, const Schema& keys);

/// Returns how the name of a folder of the column `name` begins.
std::string PartitionPrefix(std::string_view name);

}  // namespace tammar::internal
