// The commit protocol of a plain folder: how a write adds and removes many files atomically.
//
// A file system can replace only one file atomically. That file is the commit record
// (folder/commit_record.h), which names the files that lie in the folder but are no part of the
// table. To replace the file A by B and C:
//
//   step                           files     record      readers see
//   1. lock the record             A         (empty)     A
//   2. record the new names        A         new B, C    A
//   3. move the drafts in          A B C     new B, C    A
//   4. record the old names        A B C     old A       B C      <- the commit
//   5. delete the old files        B C       old A       B C
//   6. delete the record           B C                   B C
//
// If the writer dies, the record stays. Recovery is the same at every step: the next writer deletes
// the files that the record names. Before step 4 that rolls the write back, and after it that
// completes the write.
//
// The record is also the writers' lock (record_lock.h). Readers take no lock; see
// folder/committed_files.h. Other tools do not know the record, and see both sets of files from
// step 3 to step 5. So a local folder is committed by one rename where that is possible
// (whole_folder.h).
#pragma once

#include "io/write/record_lock.h"

namespace tammar::internal {

/// A finished draft, and the name that the commit gives it.
struct StagedFile {
  /// The file in the scratch folder.
  DataFile draft;
  /// Its new path, relative to the folder.
  std::string name;
  int64_t rows = 0;
};

/// Moves a draft to `place`, and makes the folders that this needs. In a cloud, or if it
/// `keeps_draft`, it copies or links the draft instead.
void PlaceDraft(const DataFile& draft, const Destination& place, bool keeps_draft);

/// Waits for the writer of `folder`, if it has one. If that has died, deletes the files that its
/// record names.
void RecoverFolder(const Destination& folder);

/// Recovers each folder above `place`, since a table has the files of its subfolders too.
void RecoverFoldersAbove(const Destination& place);

/// Holds the lock of a folder from construction to destruction. Not thread-safe.
class FolderTransaction {
 public:
  /// Waits until no other writer has locked the folder or one above it, and recovers these folders.
  /// A writer that has locked a subfolder shows in a listing, and can be waited for with
  /// RecoverFolder.
  FolderTransaction(const Destination& folder, const Scratch& scratch);
  FolderTransaction(const FolderTransaction&) = delete;
  FolderTransaction& operator=(const FolderTransaction&) = delete;
  ~FolderTransaction();

  /// Puts the drafts in their places, and deletes the `removed` files, which lie below the folder.
  /// If it throws, readers have the old files, unless the message says otherwise.
  void Commit(const std::vector<StagedFile>& added, const std::vector<DataFile>& removed);

 private:
  void CommitUnderFreeNames(const std::vector<StagedFile>& added,
                            const std::vector<DataFile>& removed, bool keeps_drafts);

  const Destination& folder_;
  std::unique_ptr<RecordLock> lock_;
  /// Whether the record names files that may still be there.
  bool is_record_needed_ = false;
};

/// Removes the folders above the deleted `file` that are empty, up to but not including `root`.
void RemoveEmptyFolders(std::string_view file, std::string_view root);

}  // namespace tammar::internal
