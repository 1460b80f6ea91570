// The commit record: a hidden file that a folder has while a write changes it, and after a writer
// died doing so. It names the files that lie there but are no part of the table: first the new
// ones, while they arrive, and then the old ones, while they go. Readers leave these files out, and
// the next writer deletes them. write/folder_transaction.h explains the protocol, and
// docs/writing.md has the format.
#pragma once

#include <optional>

#include "io/files.h"

namespace tammar::internal {

inline constexpr std::string_view kRecordName = ".tammar-commit";

struct CommitRecord {
  struct File {
    /// The file's path below the folder.
    std::string name;
    /// Set only for an old file. Another program may since have given its name to a new file, which
    /// the size tells apart.
    std::optional<int64_t> size;

    bool Is(const DataFile& found) const { return size.value_or(found.size) == found.size; }
  };

  /// The id of the writer's Scratch. Empty if there is no writer.
  std::string writer;
  std::vector<File> files;

  /// Whether the record names the old files, which means that the write has committed.
  bool is_committed() const { return !files.empty() && files[0].size; }
  std::string ToString() const;
  /// Empty text is a record without files. Throws an I/O error that names `path` if the text is
  /// damaged, or of a later version.
  static CommitRecord Parse(std::string_view text, const std::string& path);
};

/// Returns the record of `folder`, if it has one.
std::optional<CommitRecord> ReadRecord(const std::string& folder, const CloudAccessPtr& cloud);

}  // namespace tammar::internal
