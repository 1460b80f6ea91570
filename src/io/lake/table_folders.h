// Recognises the folders of Delta and Iceberg tables, whose files must not be read or written
// without their logs.
#pragma once

#include <optional>

#include "io/files.h"

namespace tammar::internal {

struct LakeFolder {
  std::string path;
  bool is_delta = false;

  /// Returns a phrase such as "the Delta table '/a/b'".
  std::string Describe() const;
};

/// Returns a table that has one of the absolute `paths` below it, at any depth. They need not
/// exist. `cloud` is null for local paths. A folder that we are not allowed to list counts as no
/// table.
std::optional<LakeFolder> FindLakeAbove(const std::vector<std::string>& paths,
                                        const CloudAccessPtr& cloud);

/// Returns a table whose log or metadata `listing` has met.
std::optional<LakeFolder> FindLakeIn(const Listing& listing);

/// Throws an I/O error if `files`, which a folder or a glob has yielded, are a table's. In a cloud
/// one name=value folder stands for its siblings, as each would cost requests.
void CheckNotOfLake(const std::string& location, const std::vector<DataFile>& files);

}  // namespace tammar::internal
