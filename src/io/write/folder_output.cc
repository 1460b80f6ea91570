#include "io/write/folder_output.h"

#include <algorithm>

#include "io/folder/data_files.h"
#include "io/folder/part_names.h"
#include "io/folder/walk.h"
#include "io/write/append_check.h"
#include "io/write/missed_files.h"
#include "io/write/old_files.h"
#include "io/write/whole_folder.h"

namespace tammar::internal {

FolderOutput::FolderOutput(Destination folder, Encoding encoding, const WriteOptions& options,
                           std::string prefix)
    : DraftOutput(std::move(folder), std::move(encoding), options),
      mode_(options.mode),
      owns_folder_(prefix.empty()) {
  if (mode_ == WriteMode::kOverwritePartitions && options.partition_by.empty()) {
    Fail(Fault::kQuery, "the mode overwrite_partitions needs partition_by");
  }
  if (IsHiddenName(prefix) || prefix.find_first_of({"/\0", 2}) != std::string::npos) {
    Fail(Fault::kQuery, "a prefix cannot hold a slash, nor begin with a dot or an underscore");
  }
  drafts_.prefix = owns_folder_ ? UnusedPrefix() : std::move(prefix);
  drafts_.has_own_prefix = owns_folder_;
}

void FolderOutput::Begin() {
  const Destination::Kind kind = folder_.kind();
  if (kind != Destination::Kind::kNothing && kind != Destination::Kind::kFolder) {
    Fail(Fault::kIo, "cannot write a folder at '", folder_.path, "', which is a file");
  }
  CheckOutsideLogs(folder_);
  scratch_.emplace(drafts_.scratch, folder_.path);
  RecoverFoldersAbove(folder_);
  RecoverFolder(folder_);
  scratch_->Sweep(folder_);
  if (!folder_.cloud) {
    // The drafts of a new folder, and the replica of a replaced one, lie above it.
    for (const std::string& above : FoldersAbove({folder_.path}, nullptr)) scratch_->Sweep({above});
  }
  if (mode_ == WriteMode::kError) return CheckIsFree();
  std::vector<DataFile> files = Peek().files;
  if (!adds_files()) return;
  const std::vector<std::string> endings = drafts_.encoding.endings();
  std::erase_if(files, [&](const DataFile& file) {
    return !HasEnding(file.path, endings) && !IsOwnFileName(file.path);
  });
  CheckSameLayout(folder_, files, drafts_);
}

// Returns what `list` gives once the subfolders that it meets have no writer, dead or alive. Each
// is waited for only once, since a writer that comes later yields to this one's lock.
Listing FolderOutput::Settled(const std::function<Listing()>& list) const {
  Listing listing = list();
  CheckHoldsNoLog(folder_, listing);
  bool has_waited = false;
  for (const std::string& path : listing.hidden) {
    const Destination below{std::string(FolderOf(path)), folder_.cloud};
    if (below.path == folder_.path || !NameIn(path).starts_with(kOwnNameStart)) continue;
    if (NameIn(path) == kRecordName) {
      RecoverFolder(below);
      has_waited = true;
    } else {
      scratch_->Sweep(below);
    }
  }
  SweepOwnerless(listing.hidden, folder_.cloud);
  return has_waited ? list() : listing;
}

Listing FolderOutput::Peek() const {
  return Settled([&] { return PeekBelow(folder_); });
}

std::vector<DataFile> FolderOutput::FilesWithPrefix() const {
  std::vector<DataFile> files = ListLevel(folder_.path, folder_.cloud).files;
  std::erase_if(files, [&](const DataFile& file) {
    return !IsNumbered(NameIn(file.path), drafts_.prefix, drafts_.encoding.extension());
  });
  return files;
}

void FolderOutput::CheckIsFree() const {
  Listing found = Peek();
  if (!owns_folder_) {
    found.files = FilesWithPrefix();
  } else if (found.is_truncated && found.files.empty()) {
    found = Settled([&] { return ListBelow(folder_.path, folder_.cloud); });
  }
  if (found.files.empty()) return;
  const std::string first = std::ranges::min(found.files, {}, &DataFile::path).path;
  Fail(Fault::kIo, "'", folder_.path, "' already holds '", first.substr(folder_.path.size() + 1),
       "'; give the mode overwrite", owns_folder_ ? " or append" : "");
}

// Returns the old files that the write replaces. Throws if those that stay do not go with the
// `added` ones, whose rows have `schema`.
std::vector<DataFile> FolderOutput::Replaced(const std::vector<StagedFile>& added,
                                             const SchemaPtr& schema) const {
  if (mode_ == WriteMode::kError) {
    CheckIsFree();
    return {};
  }
  if (!owns_folder_) return FilesWithPrefix();
  const auto data_files = [&](const std::function<Listing()>& list) {
    return DataFilesAmong(Settled(list).files, drafts_.encoding);
  };
  if (!adds_files()) return data_files([&] { return ListBelow(folder_.path, folder_.cloud); });
  if (added.empty()) return {};
  std::vector<DataFile> replaced;
  if (mode_ == WriteMode::kOverwritePartitions) {
    const SchemaPtr keys = schema->Select(drafts_.partition_by);
    replaced = data_files([&] { return ListPartitionsOf(folder_, added, *keys); });
    CheckSameLayout(folder_, replaced, drafts_);
    const auto is_recorded = [](const DataFile& file) {
      return PartFileName(file.path).time.has_value();
    };
    const auto recorded = std::ranges::find_if(replaced, is_recorded);
    if (drafts_.encoding.is_parquet() && recorded != replaced.end()) {
      CheckSameKeyTypes(*recorded, *keys);
    }
  }
  const Listing peeked = Peek();
  CheckFilesFit(folder_, peeked, drafts_, *schema, added, replaced);
  const bool has_known_columns = std::ranges::any_of(peeked.files, [&](const DataFile& file) {
    return PartFileName(file.path).digest == PartFileName(added[0].name).digest;
  });
  if (drafts_.encoding.is_parquet() && !has_known_columns) {
    CheckFitsTableAbove(folder_, drafts_, *schema, added);
  }
  return replaced;
}

StagedFile FolderOutput::WriteEmptyDraft(const SchemaPtr& schema) const {
  const Destination draft = drafts_.scratch / "empty.tmp";
  const std::string name = drafts_.NameOf(*schema, 0, 0, "");
  OutputFile file(draft, (folder_ / name).path);
  WriteWithoutRows(drafts_.encoding, schema, file);
  file.Close();
  return {FindFile(draft.path, draft.cloud).value_or(DataFile{draft.path}), name};
}

void FolderOutput::Publish(const std::vector<StagedFile>& added, const SchemaPtr& schema,
                           const std::vector<const TableFiles*>& scanned) const {
  // An append to a new partition must be checked against the table above it, under the lock.
  const bool may_join_table = adds_files() && NameIn(folder_.path).find('=') != std::string::npos;
  if (!folder_.cloud && !may_join_table && folder_.kind() == Destination::Kind::kNothing) {
    RecoverFoldersAbove(folder_);
    const bool is_created = TryNewFolder(folder_, *scratch_, added);
    if (is_created) return;
  }
  FolderTransaction transaction(folder_, *scratch_);
  const std::vector<DataFile> removed = Replaced(added, schema);
  CheckNoneWasMissed(folder_, removed, scanned);
  CheckRemovable(folder_, removed);
  // Old rows must not be given up for new ones that a crash of the machine could still lose.
  if (!folder_.cloud && !removed.empty()) {
    for (const StagedFile& file : added) SyncFile(file.draft.path);
  }
  const bool replaces_whole_folder =
      !folder_.cloud && owns_folder_ && mode_ == WriteMode::kOverwrite;
  if (replaces_whole_folder) {
    const bool is_swapped = TrySwapFolder(folder_, *scratch_, added, removed);
    if (is_swapped) return;
  }
  transaction.Commit(added, removed);
}

void FolderOutput::AddEmptyDraftIfNeeded(FinishedDrafts& drafts, const SchemaPtr& schema) const {
  if (drafts.files.empty() && schema && drafts_.partition_by.empty() &&
      (mode_ != WriteMode::kAppend || DataFilesAmong(Peek().files, drafts_.encoding).empty())) {
    drafts.files.push_back(WriteEmptyDraft(schema));
  }
}

std::vector<WrittenFile> FolderOutput::Commit(FinishedDrafts drafts, const SchemaPtr& schema,
                                              const std::vector<const TableFiles*>& scanned) {
  AddEmptyDraftIfNeeded(drafts, schema);
  Publish(drafts.files, drafts.schema ? drafts.schema : schema, scanned);
  return Finish(drafts.files);
}

// Once the folder is recovered, it has all files of a commit or none.
bool FolderOutput::HasCommitted(const std::string& first_file) const {
  RecoverFoldersAbove(folder_);
  RecoverFolder(folder_);
  return FindFile(first_file, folder_.cloud).has_value();
}

}  // namespace tammar::internal
