#include "io/parquet/fetched_items.h"

#include <arrow/io/interfaces.h>
#include <parquet/metadata.h>

#include "core/arrow_status.h"

namespace tammar::internal::pq {

FetchedItems::Fetched FetchedItems::Fetch(size_t item) const {
  const RowGroup& group = plan_.files.groups()[plan_.items[item].group];
  const ParquetFile& file = *group.file;
  if (!file.location().s3) return {};
  Fetched fetched;
  std::vector<arrow::io::ReadRange> ranges;
  try {
    const auto entry = file.metadata()->RowGroup(group.index);
    for (size_t input = 0; input < plan_.columns.size(); ++input) {
      const FileColumn* stored = plan_.StoredIn(file, input);
      if (stored == nullptr) continue;
      for (const int leaf : stored->leaves) {
        const auto chunk = entry->ColumnChunk(leaf);
        const int64_t dictionary = chunk->dictionary_page_offset();
        const int64_t data = chunk->data_page_offset();
        const int64_t size = std::clamp<int64_t>(chunk->total_compressed_size(), 0, INT32_MAX);
        ranges.push_back({dictionary > 0 ? std::min(dictionary, data) : data, size});
        fetched.bytes += size;
      }
    }
  } catch (...) {
    file.Rethrow();
  }
  if (ranges.empty()) return fetched;
  fetched.input = OpenFile(file.location());
  Check(fetched.input->WillNeed(ranges));
  return fetched;
}

FetchedItems::Input FetchedItems::Take(size_t item, bool is_wanted) {
  constexpr size_t kMostItemsAhead = 32;
  constexpr int64_t kMostBytesAhead = int64_t{64} << 20;
  const std::scoped_lock lock(mutex_);
  const auto known = ahead_.extract(item);
  if (known) bytes_ahead_ -= known.mapped().bytes;
  next_ = std::max(next_, item + 1);
  if (!is_wanted) return nullptr;
  Input input = known ? known.mapped().input : Fetch(item).input;
  // It starts slowly, since a query with a limit may need no more.
  while (looks_ahead_ && next_ < plan_.items.size() && bytes_ahead_ < kMostBytesAhead &&
         ahead_.size() < std::min(2 * item, kMostItemsAhead)) {
    Fetched fetched = Fetch(next_);
    bytes_ahead_ += fetched.bytes;
    if (fetched.input) ahead_[next_] = std::move(fetched);
    ++next_;
  }
  return input;
}

}  // namespace tammar::internal::pq
