#include "ops/window/sorted_rows.h"

#include "ops/common/batch_columns.h"
#include "ops/sort/sort_rows.h"

namespace tammar::internal {

SortedRows::SortedRows(std::vector<Column> keys, const std::vector<SortOrder>& orders,
                       const RunContext& run)
    : peers(keys[0].size()) {
  keys = ComparableForms(std::move(keys));
  const auto count = static_cast<uint32_t>(peers.size());
  rows = SortRows(keys, orders, count, run);
  std::vector<uint8_t> is_new(count);
  FlagChanges(SelectRows(keys, rows), count, is_new.data());
  for (uint32_t i = 0; i < count; ++i) {
    if (is_new[i] != 0) peer_starts.push_back(i);
    peers[(*rows)[i]] = peer_starts.size() - 1;
  }
  peer_starts.push_back(count);
}

}  // namespace tammar::internal
