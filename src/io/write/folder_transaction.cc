#include "io/write/folder_transaction.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "core/error.h"
#include "core/random.h"
#include "io/folder/part_names.h"
#include "io/folder/walk.h"
#include "io/parallel.h"

namespace tammar::internal {
namespace {

namespace fs = std::filesystem;
using RecordedFiles = std::vector<CommitRecord::File>;

void DeleteRecorded(const Destination& folder, const RecordedFiles& files,
                    bool is_best_effort = false) {
  ForEachRequest(files.size(), folder.cloud != nullptr, [&](size_t i) {
    const std::string path = (folder / files[i].name).path;
    if (folder.cloud) {
      const Bucket bucket = is_best_effort ? folder.bucket().BestEffort() : folder.bucket();
      bucket.Delete(path);
      return;
    }
    const bool is_gone = unlink(path.c_str()) == 0 || errno == ENOENT || errno == ENOTDIR;
    if (!is_gone) {
      FailOnPath("delete", path, {errno, std::generic_category()});
    }
  });
  if (folder.cloud) return;
  for (const CommitRecord::File& file : files) {
    RemoveEmptyFolders((folder / file.name).path, folder.path);
  }
}

// Takes the lock, and deletes what a dead writer's record names. A file of another size has been
// put there since, and stays.
std::unique_ptr<RecordLock> LockAndRecover(const Destination& folder, const Scratch* scratch) {
  std::unique_ptr<RecordLock> lock = LockRecord(folder, scratch);
  const RecordedFiles& named = lock->inherited();
  std::vector<uint8_t> is_another(named.size());
  ForEachRequest(named.size(), folder.cloud != nullptr, [&](size_t i) {
    if (!named[i].size) return;
    const std::optional<DataFile> found = FindFile((folder / named[i].name).path, folder.cloud);
    is_another[i] = found && !named[i].Is(*found) ? 1 : 0;
  });
  RecordedFiles left;
  for (size_t i = 0; i < named.size(); ++i) {
    if (is_another[i] == 0) left.push_back(named[i]);
  }
  DeleteRecorded(folder, left);
  return lock;
}

// Returns the folders above `place` whose records show a writer, dead or alive.
std::vector<Destination> RecordedFoldersAbove(const Destination& place) {
  const std::set<std::string> above = FoldersAbove({place.path}, place.cloud);
  const std::vector<std::string> paths(above.begin(), above.end());
  std::vector<uint8_t> has_writer(paths.size());
  ForEachRequest(paths.size(), place.cloud != nullptr, [&](size_t i) {
    LookIfAllowed([&] {
      const std::optional<CommitRecord> record = ReadRecord(paths[i], place.cloud);
      has_writer[i] = record && (!place.cloud || !record->writer.empty()) ? 1 : 0;
    });
  });
  std::vector<Destination> folders;
  for (size_t i = 0; i < paths.size(); ++i) {
    if (has_writer[i] != 0) folders.push_back({paths[i].empty() ? "/" : paths[i], place.cloud});
  }
  return folders;
}

}  // namespace

void PlaceDraft(const DataFile& draft, const Destination& place, bool keeps_draft) {
  if (place.cloud) {
    place.bucket().Copy(draft, place.path);
    return;
  }
  std::error_code code;
  fs::create_directories(FolderOf(place.path), code);
  if (code) FailOnPath("write", place.path, code);
  if (keeps_draft) {
    fs::create_hard_link(draft.path, place.path, code);
    // Not every file system has links.
    if (code) fs::copy_file(draft.path, place.path, code);
  } else {
    fs::rename(draft.path, place.path, code);
  }
  if (code) FailOnPath("write", place.path, code);
}

void RecoverFolder(const Destination& folder) {
  if (!ReadRecord(folder.path, folder.cloud)) return;
  std::optional<Scratch> scratch;
  if (folder.cloud) scratch.emplace(NewScratch(folder), folder.path);
  LockAndRecover(folder, scratch ? &*scratch : nullptr)->Remove();
}

void RecoverFoldersAbove(const Destination& place) {
  for (const Destination& folder : RecordedFoldersAbove(place)) RecoverFolder(folder);
}

// Each of two writers, one of a folder and one of its subfolder, takes its own lock before it looks
// for the other's. So at least one sees the other. The inner one then releases its lock, and the
// outer one waits.
FolderTransaction::FolderTransaction(const Destination& folder, const Scratch& scratch)
    : folder_(folder) {
  while (true) {
    lock_ = LockAndRecover(folder, &scratch);
    const std::vector<Destination> busy = RecordedFoldersAbove(folder);
    if (busy.empty()) return;
    lock_->Remove();
    lock_.reset();
    for (const Destination& above : busy) {
      RecoverFolder(above);
      if (!above.cloud && access(above.path.c_str(), W_OK) != 0 &&
          ReadRecord(above.path, nullptr)) {
        FailOnPath("delete", (above / kRecordName).path, {EACCES, std::generic_category()});
      }
    }
  }
}

FolderTransaction::~FolderTransaction() {
  if (!is_record_needed_) lock_->Remove();
}

// A name cannot hold the old file and the new at once. So if names are used again, a first commit
// puts the new files under other names, and a second one only renames them.
void FolderTransaction::Commit(const std::vector<StagedFile>& added,
                               const std::vector<DataFile>& removed) {
  std::unordered_set<std::string_view> taken;
  for (const DataFile& file : removed) taken.insert(file.path);
  const auto is_taken = [&](const StagedFile& file) {
    return taken.contains((folder_ / file.name).path);
  };
  if (std::ranges::none_of(added, is_taken)) return CommitUnderFreeNames(added, removed, false);
  const std::string tag = Cat('-', NextRandom() % 1'000'000'000);
  std::vector<StagedFile> interim = added;
  std::vector<DataFile> placed;
  for (StagedFile& file : interim) {
    const std::string_view prefix = PartFileName(file.name).prefix;
    file.name.insert(prefix.data() + prefix.size() - file.name.data(), tag);
    placed.push_back({(folder_ / file.name).path, file.draft.size});
  }
  CommitUnderFreeNames(interim, removed, true);
  try {
    CommitUnderFreeNames(added, placed, false);
  } catch (const Error& error) {
    Fail(error.fault(), "the new files are committed, but may have other names: ", error.what());
  }
}

// These are steps 2 to 5 of the protocol.
void FolderTransaction::CommitUnderFreeNames(const std::vector<StagedFile>& added,
                                             const std::vector<DataFile>& removed,
                                             bool keeps_drafts) {
  RecordedFiles new_files;
  for (const StagedFile& file : added) new_files.push_back({file.name});
  RecordedFiles old_files;
  for (const DataFile& file : removed) {
    old_files.push_back({file.path.substr(folder_.path.size() + 1), file.size});
  }
  lock_->Write(new_files);
  is_record_needed_ = true;
  try {
    ForEachRequest(added.size(), folder_.cloud != nullptr, [&](size_t i) {
      PlaceDraft(added[i].draft, folder_ / added[i].name, keeps_drafts);
    });
  } catch (...) {
    try {
      DeleteRecorded(folder_, new_files, /*is_best_effort=*/true);
      is_record_needed_ = false;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The record hides them until the next write deletes them.
    }
    throw;
  }
  // This is the commit. Nothing may be undone if it fails, since the request may have been carried
  // out all the same.
  try {
    lock_->Write(old_files);
  } catch (const Error& error) {
    Fail(error.fault(), error.what(), "; the folder has either the old rows or the new");
  }
  try {
    DeleteRecorded(folder_, old_files);
  } catch (const Error& error) {
    Fail(error.fault(),
         "the new files are committed, but other tools still see some old ones: ", error.what());
  }
  is_record_needed_ = false;
}

void RemoveEmptyFolders(std::string_view file, std::string_view root) {
  for (file = FolderOf(file); file.size() > root.size(); file = FolderOf(file)) {
    const bool is_gone = rmdir(std::string(file).c_str()) == 0 || errno == ENOENT;
    if (!is_gone) return;
  }
}

}  // namespace tammar::internal
