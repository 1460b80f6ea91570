// A folder's commit record is also the lock that admits one writer at a time. On this machine the
// writer holds a file lock on the record. In a cloud it puts its id in the record by a conditional
// write, and keeps a lease alive through its scratch folder.
#pragma once

#include <memory>

#include "io/folder/commit_record.h"
#include "io/write/scratch.h"

namespace tammar::internal {

/// If the lock is destroyed without Remove, the record stays for the next writer, as if this one
/// had died.
class RecordLock {
 public:
  virtual ~RecordLock() = default;

  /// Returns the files that the previous writer has left for this one to delete.
  virtual const std::vector<CommitRecord::File>& inherited() const = 0;
  /// Replaces the record atomically. If it throws, that may or may not have happened.
  virtual void Write(std::vector<CommitRecord::File> files) = 0;
  /// Deletes the record, which releases the lock.
  virtual void Remove() noexcept = 0;
};

/// Waits until `folder` has no live writer, and takes the lock. A local folder is made if need be.
/// `scratch` must outlive the lock. For a local folder it may be null if Write is not called.
std::unique_ptr<RecordLock> LockRecord(const Destination& folder, const Scratch* scratch);

}  // namespace tammar::internal
