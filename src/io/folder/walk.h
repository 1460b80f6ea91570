// Lists and reads folders, on this machine or in a cloud, without interpreting their files.
// Throughout, `cloud` is null for a local folder, and paths are absolute. A folder that does not
// exist counts as empty, and so does one that is deleted meanwhile.
#pragma once

#include <ctime>
#include <functional>
#include <optional>
#include <unordered_map>

#include "io/files.h"

namespace tammar::internal {

/// The size that is listed for what is no regular file, such as a pipe or a broken link.
inline constexpr int64_t kNoRegularFile = -1;

inline int64_t NanosOf(const timespec& time) {
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

/// Lists the direct children of `folder`. It may stop after `most` entries.
Listing ListLevel(const std::string& folder, const CloudAccessPtr& cloud, size_t most = SIZE_MAX);

/// Lists the files at any depth. Links are followed, and hidden folders are not entered.
Listing ListBelow(const std::string& folder, const CloudAccessPtr& cloud);

/// Lists the files that a glob matches, and those below the folders that it matches.
Listing ListGlob(const FolderOrGlob& place);

std::optional<DataFile> FindFile(const std::string& path, const CloudAccessPtr& cloud);

/// Returns the whole content of a file, or nothing if there is no such file.
std::optional<std::string> ReadSmallFile(const std::string& path, const CloudAccessPtr& cloud);

/// Removes the start of `text` up to and including the first `end`, and returns it without that
/// `end`.
std::string_view TakeUpTo(char end, std::string_view& text);

/// Returns the path of one file for each folder that `files` lie in.
std::vector<std::string> OneFileOfEachFolder(const std::vector<DataFile>& files);

/// Returns every folder that has one of `paths` below it, directly or through a link. The root is
/// "".
std::set<std::string> FoldersAbove(const std::vector<std::string>& paths,
                                   const CloudAccessPtr& cloud);

/// Whether another user has put `path` in a local folder with the sticky bit, such as /tmp. Such a
/// file must not decide what happens to ours.
bool IsPlantedByOtherUser(const std::string& path);

/// Runs `look`, which is about a folder that the user has not named. Keys to a cloud are often good
/// for one prefix only, so an AccessDenied is ignored. Any other error passes through.
void LookIfAllowed(const std::function<void()>& look);

/// Resolves links and schemes, so that a file has one path however its folder is reached. Not
/// thread-safe.
class RealPaths {
 public:
  std::string Of(std::string_view path);

 private:
  std::unordered_map<std::string, std::string> folders_;
};

}  // namespace tammar::internal
