#include "ops/sort/run_merger.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace tammar::internal {

std::vector<Column> BatchOrder::KeysOf(const Batch& batch) const {
  std::vector<Column> keys;
  for (const size_t column : columns) keys.push_back(batch.columns[column]);
  return keys;
}

Batch BatchOrder::Sort(const Batch& batch, size_t limit, const RunContext& run) const {
  const std::array<uint32_t, 2> whole = {0, static_cast<uint32_t>(batch.rows)};
  const auto rows = SortSegments(KeysOf(batch), orders, whole, run);
  rows->Truncate(std::min(limit, batch.rows));
  return batch.Select(rows);
}

RunMerger::RunMerger(std::vector<SortedRun> runs, const BatchOrder& order, const SpillFile& file,
                     const RunContext& run)
    : order_(order), file_(file), run_(run) {
  for (SortedRun& blocks : runs) cursors_.push_back({std::move(blocks)});
}

// Nothing unread comes before the least of the blocks' last rows. The rows up to that one are
// radix-sorted together, which is faster than a heap that compares them one by one.
Batch RunMerger::Next() {
  for (Cursor& cursor : cursors_) {
    if (cursor.position < cursor.block.rows) continue;
    cursor.block = file_.Read(cursor.unread.front());
    cursor.unread.pop_front();
    cursor.keys = order_.KeysOf(cursor.block);
    cursor.position = 0;
  }
  const auto compare_to_end = [&](const Cursor& a, size_t row, const Cursor& b) {
    return CompareRows(a.keys, row, b.keys, b.block.rows - 1, order_.orders);
  };
  const Cursor& bound = *std::ranges::min_element(cursors_, [&](const Cursor& a, const Cursor& b) {
    return compare_to_end(a, a.block.rows - 1, b) < 0;
  });
  std::vector<Batch> parts;
  for (Cursor& cursor : cursors_) {
    const auto rows = std::views::iota(static_cast<uint32_t>(cursor.position),
                                       static_cast<uint32_t>(cursor.block.rows));
    const size_t count = std::ranges::partition_point(rows,
                                                      [&](size_t row) {
                                                        return compare_to_end(cursor, row, bound) <
                                                               (&cursor <= &bound ? 1 : 0);
                                                      }) -
                         rows.begin();
    if (count > 0) parts.push_back(cursor.block.Slice(cursor.position, count));
    cursor.position += count;
  }
  std::erase_if(cursors_, [](const Cursor& cursor) {
    return cursor.position == cursor.block.rows && cursor.unread.empty();
  });
  return parts.size() == 1 ? parts[0] : order_.Sort(Concatenate(parts), SIZE_MAX, run_);
}

}  // namespace tammar::internal
