#include "io/write/whole_folder.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <unordered_set>

#include "core/error.h"
#include "io/folder/walk.h"

namespace tammar::internal {
namespace {

namespace fs = std::filesystem;

void ThrowUnless(bool has_worked) {
  if (!has_worked) throw std::system_error(errno, std::generic_category());
}

// The drafts keep their old names too, so that the general protocol can still be used if this
// fails.
void LinkDrafts(const std::vector<StagedFile>& added, const fs::path& folder) {
  for (const StagedFile& file : added) {
    const fs::path path = folder / file.name;
    fs::create_directories(path.parent_path());
    fs::create_hard_link(file.draft.path, path);
  }
}

// These include the access control lists.
void CopyExtendedAttributes(const fs::path& from, const fs::path& to) {
  for (const char* inherited : {"system.posix_acl_access", "system.posix_acl_default"}) {
    removexattr(to.c_str(), inherited);
  }
  if (listxattr(from.c_str(), nullptr, 0) <= 0) return;
  std::string names(XATTR_LIST_MAX, '\0');
  const ssize_t size = listxattr(from.c_str(), names.data(), names.size());
  ThrowUnless(size >= 0);
  std::string value(XATTR_SIZE_MAX, '\0');
  for (std::string_view rest(names.data(), size); !rest.empty();) {
    const char* name = TakeUpTo('\0', rest).data();
    const ssize_t length = getxattr(from.c_str(), name, value.data(), value.size());
    ThrowUnless(length >= 0);
    ThrowUnless(setxattr(to.c_str(), name, value.data(), length, 0) == 0);
  }
}

// Makes the replica of a folder, with a hard link to each file that stays.
class ReplicaBuilder {
 public:
  ReplicaBuilder(const Scratch& own, const std::vector<DataFile>& removed)
      : own_(own.place().path) {
    for (const DataFile& file : removed) removed_.insert(file.path);
  }

  // Returns false at a mount point, and if another write has drafts there, which it would miss for
  // a moment.
  bool Build(const fs::path& from, const fs::path& to, dev_t device) const {
    struct stat info{};
    ThrowUnless(stat(from.c_str(), &info) == 0);
    if (info.st_dev != device) return false;
    fs::create_directory(to);
    ThrowUnless(chown(to.c_str(), info.st_uid, info.st_gid) == 0);
    CopyExtendedAttributes(from, to);
    ThrowUnless(chmod(to.c_str(), info.st_mode) == 0);
    for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
      const fs::path replica = to / entry.path().filename();
      if (removed_.contains(entry.path().native())) continue;
      if (entry.is_symlink() || !entry.is_directory()) {
        fs::create_hard_link(entry, replica);
      } else if (replica.filename().native().starts_with(Cat(kOwnNameStart, "drafts"))) {
        if (HasOtherDrafts(entry)) return false;
      } else {
        const bool is_built = Build(entry, replica, device);
        if (!is_built) return false;
      }
    }
    return true;
  }

 private:
  bool HasOtherDrafts(const fs::path& drafts) const {
    return std::ranges::any_of(fs::directory_iterator(drafts),
                               [&](const fs::path& path) { return path != own_; });
  }

  fs::path own_;
  std::unordered_set<std::string_view> removed_;
};

// Moves what `from` has and `to` lacks.
void MoveMissing(const fs::path& from, const fs::path& to) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(from, ignored)) {
    const fs::path replica = to / entry.path().filename();
    const bool has_moved =
        renameat2(AT_FDCWD, entry.path().c_str(), AT_FDCWD, replica.c_str(), RENAME_NOREPLACE) == 0;
    if (!has_moved && fs::is_directory(entry.symlink_status(ignored))) MoveMissing(entry, replica);
  }
}

// After a swap, relative paths would still lead into the old folder.
bool HoldsWorkingFolder(const Destination& folder) {
  std::error_code ignored;
  return (fs::current_path(ignored) / "")
      .native()
      .starts_with((fs::path(folder.path) / "").native());
}

}  // namespace

bool TryNewFolder(const Destination& folder, const Scratch& scratch,
                  const std::vector<StagedFile>& added) {
  const fs::path whole = (scratch.place() / "new").path;
  try {
    fs::create_directory(whole);
    LinkDrafts(added, whole);
    fs::create_directories(fs::path(folder.path).parent_path());
    fs::rename(whole, folder.path);
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

bool TrySwapFolder(const Destination& folder, const Scratch& scratch,
                   const std::vector<StagedFile>& added, const std::vector<DataFile>& removed) {
  if (HoldsWorkingFolder(folder)) return false;
  std::optional<Scratch> outer;
  try {
    outer.emplace(NewScratch({fs::path(folder.path).parent_path()}), folder.path);
  } catch (const Error&) {
    return false;
  }
  const std::string replica = (outer->place() / "replica").path;
  const auto in_replica = [&](const DataFile& file) {
    return replica + file.path.substr(folder.path.size());
  };
  try {
    struct stat info{};
    ThrowUnless(stat(outer->place().path.c_str(), &info) == 0);
    // The record is linked like any other file, so the replica is locked too.
    const bool is_built = ReplicaBuilder(scratch, removed).Build(folder.path, replica, info.st_dev);
    if (!is_built) return false;
    LinkDrafts(added, replica);
    for (const DataFile& file : removed) RemoveEmptyFolders(in_replica(file), replica);
    const int swapped =
        renameat2(AT_FDCWD, replica.c_str(), AT_FDCWD, folder.path.c_str(), RENAME_EXCHANGE);
    ThrowUnless(swapped == 0);
  } catch (const std::system_error&) {
    return false;
  }
  // The old folder has the replica's path now. Others may have put files there since it was copied.
  for (const DataFile& file : removed) {
    const bool is_gone = unlink(in_replica(file).c_str()) == 0 || errno == ENOENT;
    if (!is_gone) return true;
  }
  for (const DataFile& file : removed) RemoveEmptyFolders(in_replica(file), replica);
  MoveMissing(replica, folder.path);
  return true;
}

}  // namespace tammar::internal
