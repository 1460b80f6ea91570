#include "io/cloud/object.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/thread_pool.h>

#include <algorithm>
#include <future>
#include <map>
#include <mutex>

#include "core/arrow_status.h"
#include "core/interrupt.h"
#include "io/cloud/bucket.h"
#include "io/cloud/threads.h"

namespace tammar::internal {
namespace {

using arrow::io::ReadRange;

// A request costs about as much time as this many bytes, so a smaller hole is fetched too.
constexpr int64_t kMaxHoleBytes = int64_t{512} << 10;
constexpr int64_t kMinRangeBytes = int64_t{64} << 10;
constexpr int64_t kMaxRangeBytes = int64_t{4} << 20;
constexpr int64_t kMaxBytesAhead = int64_t{64} << 20;

using FutureBytes = std::shared_future<std::shared_ptr<arrow::Buffer>>;

// Counts the requests of one file that are under way. Thread-safe.
class OpenRequests {
 public:
  void Begin() {
    const std::scoped_lock lock(mutex_);
    ++count_;
  }
  void End() {
    std::unique_lock lock(mutex_);
    --count_;
    std::function<void()> notify;
    if (count_ == 0) notify.swap(notify_);
    lock.unlock();
    if (notify) notify();
  }
  bool AreOver(std::function<void()> notify) {
    const std::scoped_lock lock(mutex_);
    if (count_ > 0) notify_ = std::move(notify);
    return count_ == 0;
  }

 private:
  std::mutex mutex_;
  int count_ = 0;
  std::function<void()> notify_;
};

// The request is given up once nobody else holds `file`.
FutureBytes FetchInBackground(const Bucket& bucket, const std::shared_ptr<const DataFile>& file,
                              int64_t offset, int64_t size,
                              const std::shared_ptr<OpenRequests>& requests) {
  const auto fetch = [bucket, wanted = std::weak_ptr(file), file = *file, offset, size] {
    const auto check_wanted = [&] {
      CheckCloudsUnfinished();
      if (wanted.expired()) Fail(Fault::kIo, "the file has been closed");
    };
    check_wanted();
    const InterruptScope interrupts(check_wanted);
    std::shared_ptr<arrow::Buffer> bytes = Unwrap(arrow::AllocateBuffer(size));
    bucket.ReadRange(file, offset, {bytes->mutable_data_as<char>(), static_cast<size_t>(size)});
    return bytes;
  };
  auto task = std::make_shared<std::packaged_task<std::shared_ptr<arrow::Buffer>()>>(fetch);
  FutureBytes bytes = task->get_future().share();
  requests->Begin();
  const arrow::Status spawned = CloudThreads().Spawn([task, requests] {
    (*task)();
    requests->End();
  });
  if (!spawned.ok()) requests->End();
  Check(spawned);
  return bytes;
}

const arrow::Buffer& AwaitBytes(const FutureBytes& bytes) {
  while (bytes.wait_for(kInterruptInterval) != std::future_status::ready) InterruptScope::Check();
  return *bytes.get();
}

std::vector<ReadRange> Coalesce(std::vector<ReadRange> ranges, int64_t size) {
  std::ranges::sort(ranges, {}, &ReadRange::offset);
  std::vector<ReadRange> joined;
  for (const auto& [offset, length] : ranges) {
    if (offset < 0 || offset >= size || length <= 0) continue;
    if (joined.empty() || offset - joined.back().offset - joined.back().length > kMaxHoleBytes) {
      joined.push_back({offset, 0});
    }
    ReadRange& last = joined.back();
    last.length = std::max(last.length, offset + std::min(length, size - offset) - last.offset);
  }
  return joined;
}

class ObjectFile : public arrow::io::RandomAccessFile {
 public:
  explicit ObjectFile(const DataFile& file)
      : file_(std::make_shared<const DataFile>(file)), bucket_(file.cloud, file.path) {}

  OpenRequests& requests() const { return *requests_; }

  arrow::Status WillNeed(const std::vector<ReadRange>& ranges) override {
    const std::scoped_lock lock(mutex_);
    const std::vector<ReadRange> wanted = Coalesce(ranges, file_->size);
    if (wanted.size() == 1 && planned_.size() == 1 && planned_[0].Contains(wanted[0])) {
      return arrow::Status::OK();
    }
    planned_ = wanted;
    ranges_.clear();
    held_ = 0;
    most_held_ = 2 * kMaxBytesAhead;
    for (const auto& [offset, length] : planned_) {
      for (int64_t done = 0; done < length; done += kMaxRangeBytes) {
        CachedRange& range = ranges_[offset + done];
        range.size = std::min(kMaxRangeBytes, length - done);
        if (held_ < kMaxBytesAhead) Fetch(offset + done, range);
      }
    }
    return arrow::Status::OK();
  }

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t size, void* out) override {
    ARROW_RETURN_NOT_OK(CheckRange(position, std::min<int64_t>(size, 0)));
    const std::scoped_lock lock(mutex_);
    const int64_t end = position + std::clamp<int64_t>(file_->size - position, 0, size);
    for (int64_t at = position; at < end;) {
      const auto& [offset, range] = *RangeAt(at, end - at);
      const arrow::Buffer& bytes = AwaitBytes(range.bytes);
      const int64_t count = std::min(end, offset + range.size) - at;
      std::memcpy(static_cast<char*>(out) + (at - position), bytes.data() + (at - offset), count);
      at += count;
    }
    return end - position;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(std::min(size, file_->size)));
    ARROW_ASSIGN_OR_RAISE(size, ReadAt(position, size, buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(size));
    return buffer;
  }

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t size, bool may_be_short,
                                void* out) override {
    ARROW_RETURN_NOT_OK(CheckRange(position, may_be_short ? 0 : size));
    return ReadAt(position, size, out);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size,
                                                       bool may_be_short) override {
    ARROW_RETURN_NOT_OK(CheckRange(position, may_be_short ? 0 : size));
    return ReadAt(position, size);
  }

  arrow::Result<int64_t> Read(int64_t size, void* out) override {
    ARROW_ASSIGN_OR_RAISE(size, ReadAt(position_, size, out));
    position_ += size;
    return size;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, ReadAt(position_, size));
    position_ += buffer->size();
    return buffer;
  }
  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Result<int64_t> GetSize() override { return file_->size; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  // A byte range that is fetched by one request. They are kept by offset, and do not overlap.
  struct CachedRange {
    int64_t size = 0;
    /// Not valid before the range is requested, or after it has been evicted.
    FutureBytes bytes;
    uint64_t last_use = 0;
    bool is_planned = true;
  };
  using CachedRanges = std::map<int64_t, CachedRange>;

  arrow::Status CheckRange(int64_t position, int64_t size) const {
    const bool fits = position >= 0 && size >= 0 && size <= file_->size - position;
    return fits ? arrow::Status::OK() : arrow::Status::IOError("the file ends too early");
  }

  void Fetch(int64_t offset, CachedRange& range) {
    ++uses_;
    range.last_use = uses_;
    if (range.bytes.valid()) return;
    held_ += range.size;
    range.bytes = FetchInBackground(bucket_, file_, offset, range.size, requests_);
  }

  // Returns the range that holds `offset`, with its request sent. If none does, it adds one.
  CachedRanges::iterator RangeAt(int64_t offset, int64_t wanted) {
    auto at = ranges_.upper_bound(offset);
    const int64_t room = (at == ranges_.end() ? file_->size : at->first) - offset;
    const CachedRange* before = at == ranges_.begin() ? nullptr : &std::prev(at)->second;
    const int64_t gap = before != nullptr ? offset - std::prev(at)->first - before->size : 1;
    if (gap < 0) {
      --at;
    } else {
      // A sequential reader gets twice as much each time.
      const int64_t least = gap == 0 && !before->is_planned ? 2 * before->size : kMinRangeBytes;
      const int64_t size = std::min({std::max(wanted, least), kMaxRangeBytes, room});
      at = ranges_.emplace_hint(at, offset, CachedRange{.size = size, .is_planned = false});
    }
    Fetch(at->first, at->second);
    const auto next = std::next(at);
    if (next != ranges_.end() && next->second.last_use == 0) Fetch(next->first, next->second);
    while (held_ > most_held_) DropOldest();
    return at;
  }

  void DropOldest() {
    CachedRange& oldest = std::ranges::min_element(ranges_, {}, [](const auto& entry) {
                            return entry.second.bytes.valid() ? entry.second.last_use : UINT64_MAX;
                          })->second;
    oldest.bytes = {};
    held_ -= oldest.size;
  }

  const std::shared_ptr<const DataFile> file_;
  const Bucket bucket_;
  const std::shared_ptr<OpenRequests> requests_ = std::make_shared<OpenRequests>();
  std::mutex mutex_;
  std::vector<ReadRange> planned_;
  CachedRanges ranges_;
  int64_t held_ = 0;
  int64_t most_held_ = 4 * kMaxRangeBytes;
  uint64_t uses_ = 0;
  int64_t position_ = 0;
};

}  // namespace

std::shared_ptr<arrow::io::RandomAccessFile> OpenObject(const DataFile& file) {
  return std::make_shared<ObjectFile>(file);
}

bool IsFetched(arrow::io::RandomAccessFile& object, std::function<void()> notify) {
  return dynamic_cast<ObjectFile&>(object).requests().AreOver(std::move(notify));
}

}  // namespace tammar::internal
