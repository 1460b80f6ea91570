#include "io/parquet/fetched_items.h"

#include <arrow/io/interfaces.h>

#include "core/arrow_status.h"

namespace tammar::internal::pq {
namespace {

using Ranges = std::vector<arrow::io::ReadRange>;

// A registry of the row groups that are being fetched in this process, through which a reader finds
// the requests that were sent for it. It keeps none of them alive. Thread-safe.
class FetchedGroups {
 public:
  static FetchedGroups& OfProcess() {
    static auto* const kGroups = new FetchedGroups;
    return *kGroups;
  }

  // Returns null if the row group is not being fetched yet, and the others hold more than
  // `most_held` bytes.
  FetchedItems::Input Open(const ParquetFile& file, const Ranges& ranges, int64_t most_held) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [](const Entry& entry) { return entry.input.expired(); });
    int64_t held = 0;
    for (const Entry& entry : entries_) {
      const bool is_same = entry.file == &file && entry.ranges == ranges &&
                           entry.path == file.location().path && entry.etag == file.location().etag;
      if (FetchedItems::Input known = is_same ? entry.input.lock() : nullptr) return known;
      for (const arrow::io::ReadRange& range : entry.ranges) held += range.length;
    }
    if (held > most_held) return nullptr;
    FetchedItems::Input input = OpenFile(file.location());
    Check(input->WillNeed(ranges));
    entries_.push_back({&file, file.location().path, file.location().etag, ranges, input});
    return input;
  }

 private:
  struct Entry {
    const ParquetFile* file;  // It may be gone, and another have its address.
    std::string path;
    std::string etag;
    Ranges ranges;
    std::weak_ptr<arrow::io::RandomAccessFile> input;
  };

  std::mutex mutex_;
  std::vector<Entry> entries_;
};

constexpr int64_t kMaxBytesAhead = int64_t{64} << 20;

}  // namespace

Owner FetchedItems::FetchAhead(const ScanPlan& plan, size_t item) {
  return Fetch(plan, item, kMaxBytesAhead).input;
}

FetchedItems::Fetched FetchedItems::Fetch(const ScanPlan& plan, size_t item, int64_t most_held) {
  const RowGroup& group = plan.files.groups()[plan.items[item].group];
  const ParquetFile& file = *group.file;
  if (!file.location().cloud) return {};
  Fetched fetched;
  Ranges ranges;
  try {
    for (size_t input = 0; input < plan.columns.size(); ++input) {
      const FileColumn* stored = plan.StoredIn(file, input);
      if (stored == nullptr) continue;
      for (const int leaf : stored->leaves) {
        ranges.push_back(file.ChunkRange(group.index, leaf));
        fetched.bytes += ranges.back().length;
      }
    }
  } catch (...) {
    file.Rethrow();
  }
  if (ranges.empty()) return fetched;
  fetched.input = FetchedGroups::OfProcess().Open(file, ranges, most_held);
  return fetched;
}

FetchedItems::Input FetchedItems::Take(size_t item, bool is_wanted) {
  constexpr size_t kItemsAheadPerItemRead = 8;
  constexpr size_t kMaxItemsAhead = 32;
  const std::scoped_lock lock(mutex_);
  const auto known = ahead_.extract(item);
  if (known) bytes_ahead_ -= known.mapped().bytes;
  next_ = std::max(next_, item + 1);
  if (!is_wanted) return nullptr;
  Input input = known ? known.mapped().input : Fetch(plan_, item).input;
  // Prefetching starts slowly, since a query with a limit may need no more items.
  while (looks_ahead_ && next_ < plan_.items.size() && bytes_ahead_ < kMaxBytesAhead &&
         ahead_.size() < std::min(kItemsAheadPerItemRead * item, kMaxItemsAhead)) {
    Fetched fetched = Fetch(plan_, next_);
    bytes_ahead_ += fetched.bytes;
    if (fetched.input) ahead_[next_] = std::move(fetched);
    ++next_;
  }
  return input;
}

}  // namespace tammar::internal::pq
