// The second half of writing a folder, on the driver: the drafts that the query reported become its
// files, and all else in the scratch folder is thrown away.
#pragma once

#include "io/write/draft_writer.h"
#include "io/write/publish.h"

namespace arrow {
class Table;
}

namespace tammar::internal {

/// Not thread-safe.
class FolderOutput {
 public:
  /// Touches nothing yet. With an empty `prefix`, the files get names that no other write has, and
  /// kError refuses a folder that holds any file. Otherwise it refuses only a name that is taken,
  /// and kOverwrite replaces only the files with that prefix.
  FolderOutput(Destination folder, Encoding encoding, const WriteOptions& options,
               std::string prefix);
  FolderOutput(const FolderOutput&) = delete;
  FolderOutput& operator=(const FolderOutput&) = delete;
  ~FolderOutput() { Discard(); }

  const DraftOptions& drafts() const { return drafts_; }

  /// Before the query runs. Throws if the mode forbids the write.
  void Begin();
  /// `drafts` has DraftSchema. Without any, and with a `schema`, a file without rows keeps that.
  /// Returns the files in the order of their names. If it throws, the old files are still there.
  std::vector<WrittenFile> Commit(const arrow::Table& drafts, const SchemaPtr& schema);

 private:
  void Discard() noexcept;
  std::vector<std::string> CheckedOldFiles() const;
  std::vector<std::string> Replaced(const std::vector<Publication>& added,
                                    const SchemaPtr& schema) const;
  std::string WriteEmptyDraft(const SchemaPtr& schema, const std::string& filename) const;

  Destination folder_;
  WriteMode mode_;
  bool owns_folder_;
  DraftOptions drafts_;
  bool has_begun_ = false;
};

}  // namespace tammar::internal
