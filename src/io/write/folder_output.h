// The second half of writing a folder, on the driver: the drafts that the query reported become its
// files, and all else in the scratch folder is thrown away.
#pragma once

#include "io/write/draft_writer.h"
#include "io/write/turn.h"

namespace arrow {
class Table;
}

namespace tammar::internal {

struct TableFiles;

struct FinishedDrafts {
  std::vector<Publication> files;
  /// Of the rows, if there was any.
  SchemaPtr schema;
};

/// The drafts that writers with `options` have `reported`, in rows of DraftSchema.
FinishedDrafts FindDrafts(const DraftOptions& options, const arrow::Table& reported);

/// Not thread-safe.
class FolderOutput {
 public:
  /// Touches nothing yet. With an empty `prefix`, the files get names that no other write has, and
  /// kError refuses a folder that holds any file. Otherwise it refuses only a name that is taken,
  /// and kOverwrite replaces only the files with that prefix.
  FolderOutput(Destination folder, Encoding encoding, const WriteOptions& options,
               std::string prefix);

  const Destination& folder() const { return folder_; }
  const DraftOptions& drafts() const { return drafts_; }
  /// In place of the unused one, that of an earlier run whose drafts it takes over.
  void set_prefix(std::string prefix) { drafts_.prefix = std::move(prefix); }

  /// Before the query runs. Heals the folder, and throws if the mode forbids the write.
  void Begin();
  /// Without any draft, and with a `schema`, a file without rows keeps that. Commit calls this.
  void AddEmptyDraftIfNeeded(FinishedDrafts& drafts, const SchemaPtr& schema) const;
  /// `scanned` is what the query has read; see CheckNoneWasMissed. Returns the files in the order
  /// of their names. If it throws, readers have the old files, unless the message says otherwise.
  std::vector<WrittenFile> Commit(FinishedDrafts drafts, const SchemaPtr& schema,
                                  const std::vector<const TableFiles*>& scanned = {});

 private:
  bool adds_files() const {
    return mode_ == WriteMode::kAppend || mode_ == WriteMode::kOverwritePartitions;
  }

  Listing Settled(const std::function<Listing()>& list) const;
  Listing Peek() const;
  std::vector<DataFile> Namesakes() const;
  void CheckIsFree() const;
  std::vector<DataFile> Replaced(const std::vector<Publication>& added,
                                 const SchemaPtr& schema) const;
  Publication WriteEmptyDraft(const SchemaPtr& schema) const;
  void Publish(const std::vector<Publication>& added, const SchemaPtr& schema,
               const std::vector<const TableFiles*>& scanned) const;

  Destination folder_;
  WriteMode mode_;
  bool owns_folder_;
  DraftOptions drafts_;
  std::optional<Scratch> scratch_;
};

}  // namespace tammar::internal
