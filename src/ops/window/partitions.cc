#include "ops/window/partitions.h"

#include "ops/sort/row_compare.h"

namespace tammar::internal {

Partitions::Partitions(Batch rows, std::span<const Column> partition, std::span<const Column> order)
    : batch(std::move(rows)) {
  std::vector<uint8_t> new_partition(batch.rows);
  std::vector<uint8_t> new_order(batch.rows);
  FlagChanges(partition, batch.rows, new_partition.data());
  FlagChanges(order, batch.rows, new_order.data());
  for (uint32_t row = 0; row < batch.rows; ++row) {
    if (new_partition[row] != 0) starts.push_back(row);
    if ((new_partition[row] | new_order[row]) != 0) peer_starts.push_back(row);
  }
  starts.push_back(batch.rows);
  peer_starts.push_back(batch.rows);
}

}  // namespace tammar::internal
