// The durable state of a job: a write that a later run can resume (api/job.h).
//
// The state is a few small *records*, each of which is replaced atomically. A record is written
// only after the files that it names are safely stored, so a crash at any point leaves a state from
// which the next run can go on:
//
//   record     is written            and tells the next run
//   job        first                 whether its input and query are still the same
//   progress   after each query      which work items are done, and which files hold their rows
//   output     before the commit     the names that the files get
//   done       after the commit      that nothing is left to do
//
// The commit itself is that of any write (draft_output.h). A run that finds `output` without `done`
// cannot know whether it took effect. So it asks the target whether it has the first of those
// files, and commits again only if not. The rows are therefore added exactly once.
#pragma once

#include <map>

#include "io/write/destination.h"
#include "io/write/file_lock.h"

namespace tammar::internal {

/// A job's hidden folder within its output. It holds the records, and the files of unfinished work.
/// Not thread-safe.
class JobFolder {
 public:
  /// Returns the path of the folder. Throws a query error if `job` cannot be a folder's name.
  static Destination PlaceOf(const Destination& output, const std::string& job);

  /// Makes the folder if need be. A local one is locked, and this throws if another process has the
  /// lock.
  explicit JobFolder(Destination place);

  const Destination& place() const { return place_; }

  std::optional<std::string> Read(const std::string& record);
  /// Replaces the record, in a way that survives a crash of the machine. In a cloud, this throws if
  /// another process has written the record since this one last read or wrote it.
  void Write(const std::string& record, std::string_view bytes);
  void Remove(const std::string& record);

  /// Makes an unused folder for files, and returns its path below place().
  std::string NewWorkFolder() const;
  /// Waits until `files`, which are paths below place(), would survive a crash of the machine.
  void Sync(const std::string& work_folder, const std::vector<std::string>& files) const;
  void RemoveWorkFolders() const;

 private:
  [[noreturn]] void FailInUse() const;

  Destination place_;
  std::optional<FileLock> lock_;
  std::map<std::string, std::string> versions_;  // In a cloud, each record's last known version.
};

}  // namespace tammar::internal
