// Commits drafts to a plain folder, which has no log: its readers read whatever data files they
// list.
#pragma once

#include "io/write/draft_output.h"

namespace tammar::internal {

class FolderOutput final : public DraftOutput {
 public:
  /// Touches no file yet. With an empty `prefix`, the files get names that no other write has, and
  /// kError refuses a folder that holds any file. With a prefix, kError refuses only files that
  /// have it, and kOverwrite replaces only those.
  FolderOutput(Destination folder, Encoding encoding, const WriteOptions& options,
               std::string prefix);

  /// Also cleans up after writers of this folder that have died.
  void Begin() override;
  /// If there is no draft but a `schema`, adds a file without rows, so that the folder keeps its
  /// columns. Commit calls this.
  void AddEmptyDraftIfNeeded(FinishedDrafts& drafts, const SchemaPtr& schema) const override;
  std::vector<WrittenFile> Commit(FinishedDrafts drafts, const SchemaPtr& schema,
                                  const std::vector<const TableFiles*>& scanned) override;
  bool HasCommitted(const std::string& first_file) const override;

 private:
  bool adds_files() const {
    return mode_ == WriteMode::kAppend || mode_ == WriteMode::kOverwritePartitions;
  }

  Listing Settled(const std::function<Listing()>& list) const;
  Listing Peek() const;
  std::vector<DataFile> FilesWithPrefix() const;
  void CheckIsFree() const;
  std::vector<DataFile> Replaced(const std::vector<StagedFile>& added,
                                 const SchemaPtr& schema) const;
  StagedFile WriteEmptyDraft(const SchemaPtr& schema) const;
  void Publish(const std::vector<StagedFile>& added, const SchemaPtr& schema,
               const std::vector<const TableFiles*>& scanned) const;

  WriteMode mode_;
  bool owns_folder_;
};

}  // namespace tammar::internal
