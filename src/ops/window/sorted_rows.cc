#include "ops/window/sorted_rows.h"

#include <array>

#include "core/comparable.h"
#include "ops/sort/sort_rows.h"

namespace tammar::internal {

SortedRows::SortedRows(std::vector<Column> keys, const std::vector<SortOrder>& orders,
                       const RunContext& run)
    : peers(keys[0].size()) {
  for (Column& key : keys) key = ComparableForm(key);
  const auto count = static_cast<uint32_t>(peers.size());
  rows = SortSegments(keys, orders, std::array<uint32_t, 2>{0, count}, run);
  std::vector<uint8_t> is_new(count);
  MarkChanges(SelectRows(keys, rows), count, is_new.data());
  for (uint32_t i = 0; i < count; ++i) {
    if (is_new[i] != 0) peer_starts.push_back(i);
    peers[(*rows)[i]] = peer_starts.size() - 1;
  }
  peer_starts.push_back(count);
}

}  // namespace tammar::internal
