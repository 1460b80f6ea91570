#include "io/write/record_lock.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "core/interrupt.h"
#include "core/random.h"
#include "io/folder/part_names.h"
#include "io/folder/walk.h"

namespace tammar::internal {
namespace {

using namespace std::chrono_literals;

// A writer that shows no sign of life for so long loses the lock. The lease outlasts the retries of
// a request.
constexpr auto kLease = 120s;

class LocalRecordLock : public RecordLock {
 public:
  LocalRecordLock(FileLock lock, const Destination& folder, const Scratch* scratch,
                  CommitRecord left)
      : lock_(std::move(lock)), folder_(folder), scratch_(scratch), left_(std::move(left)) {}

  // Returns null if another writer has the lock.
  static std::unique_ptr<RecordLock> Try(const Destination& folder, const Scratch* scratch) {
    std::error_code code;
    std::filesystem::create_directories(folder.path, code);
    if (code && code != std::errc::no_such_file_or_directory) {
      FailOnPath("write", folder.path, code);
    }
    const std::string path = (folder / kRecordName).path;
    std::optional<FileLock> lock = FileLock::Try(path, folder.path);
    if (!lock || (!lock->is_enforced() && SeemsInUse(path))) return nullptr;
    CommitRecord left = ReadRecord(folder.path, nullptr).value_or(CommitRecord());
    return std::make_unique<LocalRecordLock>(std::move(*lock), folder, scratch, std::move(left));
  }

  const std::vector<CommitRecord::File>& inherited() const override { return left_.files; }

  // The new record is locked before it takes the place of the old.
  void Write(std::vector<CommitRecord::File> files) override {
    const std::string draft = (scratch_->place() / "record").path;
    std::optional<FileLock> next = FileLock::Try(draft, folder_.path);
    if (!next) Fail(Fault::kIo, "the drafts for '", folder_.path, "' are gone");
    next->Write(CommitRecord{scratch_->id(), std::move(files)}.ToString(), folder_.path);
    std::error_code code;
    std::filesystem::rename(draft, (folder_ / kRecordName).path, code);
    if (code) FailOnPath("write", folder_.path, code);
    lock_ = std::move(*next);
  }

  void Remove() noexcept override { unlink((folder_ / kRecordName).path.c_str()); }

 private:
  // On a file system without locks, a record that was written lately is taken to have a live
  // writer.
  static bool SeemsInUse(const std::string& path) {
    const std::optional<DataFile> file = FindFile(path, nullptr);
    return file && file->size > 0 &&
           std::chrono::microseconds(MicrosNow() - (file->modified_nanos / 1000)) < kLease;
  }

  FileLock lock_;
  Destination folder_;
  const Scratch* scratch_;
  CommitRecord left_;
};

// Each change to the record is conditional on the version that it replaces. That fences off a
// writer whose lease has expired: it cannot commit, however late it wakes.
class CloudRecordLock : public RecordLock {
 public:
  CloudRecordLock(const Destination& folder, CommitRecord taken, std::string etag)
      : record_(folder / kRecordName), taken_(std::move(taken)), etag_(std::move(etag)) {}

  // Returns null if another writer has the lock.
  static std::unique_ptr<RecordLock> Try(const Destination& folder, const Scratch& scratch) {
    const Bucket bucket = folder.bucket();
    const std::string path = (folder / kRecordName).path;
    const std::optional<WholeObject> found = bucket.Read(path);
    CommitRecord record = found ? CommitRecord::Parse(found->bytes, path) : CommitRecord();
    const std::string last = record.writer;
    record.writer = scratch.id();
    const bool is_other = !last.empty() && last != scratch.id();
    if (is_other && !scratch.IsAbandoned(ScratchIn(folder, last), kLease)) return nullptr;
    std::optional<std::string> etag =
        bucket.Put(path, record.ToString(),
                   found ? WriteCondition::Version(found->file.etag) : WriteCondition::Absent());
    if (!etag) return nullptr;
    if (is_other && !record.files.empty() && !record.is_committed()) {
      EndCopies(ScratchIn(folder, last));
    }
    return std::make_unique<CloudRecordLock>(folder, std::move(record), std::move(*etag));
  }

  const std::vector<CommitRecord::File>& inherited() const override { return taken_.files; }

  void Write(std::vector<CommitRecord::File> files) override {
    const CommitRecord record{taken_.writer, std::move(files)};
    const std::optional<std::string> etag =
        record_.bucket().Put(record_.path, record.ToString(), WriteCondition::Version(etag_));
    if (!etag) {
      Fail(Fault::kIo, "cannot write '", FolderOf(record_.path),
           "': this write was silent for so long that another has taken its turn");
    }
    etag_ = *etag;
  }

  void Remove() noexcept override {
    try {
      const Bucket bucket = record_.bucket().BestEffort();
      if (IsOurs(bucket)) bucket.Delete(record_.path, etag_);
    } catch (...) {
      Free();
    }
  }

 private:
  // Some servers ignore the condition of a delete, so the version is checked first.
  bool IsOurs(const Bucket& bucket) const {
    const std::optional<DataFile> found = bucket.Inspect(record_.path);
    return found && found->etag == etag_;
  }

  // Releases the lock by emptying the record, for keys that are not allowed to delete.
  void Free() const noexcept {
    try {
      record_.bucket().BestEffort().Put(record_.path, CommitRecord().ToString(),
                                        WriteCondition::Version(etag_));
    } catch (...) {  // NOLINT(bugprone-empty-catch)
                     // The next writer takes the record over.
    }
  }

  // The copies that a writer has asked for must not arrive after its files have been deleted.
  // Without its drafts no more can begin, and those under way get time in line with their size.
  static void EndCopies(const Destination& scratch) {
    constexpr auto kMinWait = 300ms;
    constexpr int64_t kBytesPerMillisecond = 20'000;
    int64_t largest = 0;
    for (const DataFile& draft : ListLevel(scratch.path, scratch.cloud).files) {
      largest = std::max(largest, draft.size);
    }
    scratch.bucket().DeleteFolder(scratch.path);
    SleepInterruptibly(kMinWait + std::chrono::milliseconds(largest / kBytesPerMillisecond));
  }

  Destination record_;
  CommitRecord taken_;
  std::string etag_;
};

}  // namespace

std::unique_ptr<RecordLock> LockRecord(const Destination& folder, const Scratch* scratch) {
  const std::chrono::milliseconds longest = folder.cloud ? 1s : 20ms;
  for (std::chrono::milliseconds wait = longest / 20;; wait = std::min(2 * wait, longest)) {
    std::unique_ptr<RecordLock> lock = folder.cloud ? CloudRecordLock::Try(folder, *scratch)
                                                    : LocalRecordLock::Try(folder, scratch);
    if (lock) return lock;
    SleepInterruptibly(std::chrono::milliseconds(1 + (NextRandom() % wait.count())));
  }
}

}  // namespace tammar::internal
