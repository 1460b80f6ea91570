#include "io/write/missed_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <unordered_set>

#include "io/folder/committed_files.h"
#include "io/folder/data_files.h"
#include "io/folder/part_names.h"
#include "io/folder/walk.h"

namespace tammar::internal {
namespace {

using FilesByPath = std::unordered_map<std::string, const DataFile*>;

[[noreturn]] void FailMissed(const Destination& folder, const DataFile& file) {
  Fail(Fault::kIo, "cannot replace the files of '", folder.path, "': '",
       file.path.substr(folder.path.size() + 1), "' was written after the query listed them, and ",
       "its rows would be lost; read the folder again");
}

// Returns the earliest time at which the file can have got its path. A rename or a link sets the
// time of its last change of status, whereas its content may be much older. Both of those clocks
// are coarse, so the time in the name counts too.
int64_t ArrivalMicros(const DataFile& file) {
  int64_t nanos = file.modified_nanos;
  struct stat info{};
  if (!file.cloud && lstat(file.path.c_str(), &info) == 0) {
    nanos = NanosOf(info.st_ctim);
  }
  return std::max(nanos / 1000, PartFileName(file.path).time.value_or(0));
}

// Returns what the same call of a reader would list now.
std::vector<DataFile> ListAgain(const ListingOrigin& origin) {
  std::vector<DataFile> files;
  for (std::vector<DataFile>& some : ListCommitted(origin.places)) {
    KeepFilesToRead(some, origin.extensions);
    std::ranges::move(some, std::back_inserter(files));
  }
  return files;
}

}  // namespace

void CheckNoneWasMissed(const Destination& folder, const std::vector<DataFile>& removed,
                        const std::vector<const TableFiles*>& scanned) {
  if (removed.empty() || scanned.empty()) return;
  RealPaths real;
  const std::string start = real.Of(folder.path + '/');
  FilesByPath all;
  for (const DataFile& file : removed) all.emplace(real.Of(file.path), &file);
  FilesByPath unread = all;
  int64_t first_listing = INT64_MAX;
  for (const TableFiles* table : scanned) {
    bool overlaps = std::ranges::any_of(table->origin.places, [&](const FolderOrGlob& place) {
      return place.glob.empty() && start.starts_with(real.Of(place.folder + '/'));
    });
    std::unordered_set<std::string> read;
    for (const DataFile& file : table->files) {
      const std::string path = real.Of(file.path);
      overlaps = overlaps || path.starts_with(start);
      const auto now = all.find(path);
      if (now == all.end()) continue;
      if (!IsUnchanged(file, *now->second)) FailMissed(folder, *now->second);
      unread.erase(path);
      read.insert(path);
    }
    if (!overlaps || read.size() == all.size()) continue;
    first_listing = std::min(first_listing, table->origin.time);
    for (const DataFile& file : ListAgain(table->origin)) {
      const auto now = all.find(real.Of(file.path));
      if (now != all.end() && !read.contains(now->first)) FailMissed(folder, *now->second);
    }
  }
  // A query that names some files or partitions means to drop the others, but only those that its
  // author could know of.
  for (const auto& [path, file] : unread) {
    if (ArrivalMicros(*file) > first_listing) FailMissed(folder, *file);
  }
}

}  // namespace tammar::internal
