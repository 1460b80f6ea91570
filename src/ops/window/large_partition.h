// A window's partition that does not fit in memory. It is stored in blocks of equal size, and its
// functions are computed a block at a time.
#pragma once

#include "graph/context.h"
#include "ops/window/frame_segments.h"
#include "ops/window/paged_rows.h"

namespace tammar::internal {

/// The rows of one block of a large partition.
struct PartitionSlice {
  Batch batch;
  uint32_t first_row;
  /// For each row, the number of its group of peers.
  std::vector<uint32_t> peers;
};

/// It is filled in order, then sealed, and then read. Not thread-safe.
class LargePartition {
 public:
  /// `row_bytes` is about the size of a row. `context` and `meter` must outlive it.
  LargePartition(size_t row_bytes, ChannelContext& context, MemoryMeter& meter);

  /// Appends rows, whose sort keys in comparable form are `order`.
  void Append(const Batch& rows, std::span<const Column> order);
  void Seal();

  uint32_t size() const { return rows_.size(); }
  uint32_t peer_groups() const { return peer_groups_; }
  size_t blocks() const { return rows_.blocks(); }
  uint32_t block_rows() const { return block_rows_; }
  /// These two check for cancellation.
  Batch Block(size_t number) const;
  PartitionSlice SliceAt(size_t block) const;
  /// Returns the first row of each of these groups of peers. For group peer_groups(), that is
  /// size().
  std::vector<uint32_t> PeerStarts(std::span<const uint32_t> groups) const {
    return peer_starts_.TakeNumbers(groups);
  }

  /// Returns the range of each row's peers.
  Frames PeersOf(const PartitionSlice& slice) const;

  /// Makes a store with the same blocks, for what a function derives from the rows.
  PagedRows NewStore() const { return {file_, block_rows_}; }
  ChannelContext& context() const { return context_; }
  MemoryMeter& meter() const { return meter_; }

 private:
  ChannelContext& context_;
  MemoryMeter& meter_;
  SpillFilePtr file_;
  uint32_t block_rows_;
  PagedRows rows_;
  PagedRows peers_;
  PagedRows peer_starts_;
  uint32_t peer_groups_ = 0;
  std::vector<Column> last_order_;
};

/// Gives a function's values for each slice of one partition. The slices must come in order.
using SliceKernel = std::function<Column(const PartitionSlice&)>;

}  // namespace tammar::internal
