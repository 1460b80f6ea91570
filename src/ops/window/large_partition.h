// A window's partition that does not fit in memory. Its functions are computed a block at a time.
#pragma once

#include "graph/context.h"
#include "ops/window/frame_parts.h"
#include "ops/window/paged_rows.h"

namespace tammar::internal {

/// One block of a large partition.
struct Stretch {
  Batch batch;
  uint32_t first_row;
  /// For each row, the number of its group of peers.
  std::vector<uint32_t> peers;
};

/// It is filled in order, sealed, and then read. Not thread-safe.
class LargePartition {
 public:
  /// Both outlive it.
  /// `row_bytes` is about the size of a row.
  LargePartition(size_t row_bytes, ChannelContext& context, MemoryMeter& meter);

  /// `order` is the rows' keys, in comparable form.
  void Append(const Batch& rows, std::span<const Column> order);
  void Seal();

  uint32_t size() const { return rows_.size(); }
  uint32_t peer_groups() const { return peer_groups_; }
  size_t blocks() const { return rows_.blocks(); }
  uint32_t block_rows() const { return block_rows_; }
  /// These two check for cancellation.
  Batch Block(size_t number) const;
  Stretch StretchAt(size_t block) const;
  /// The first row of each of `groups`. That of peer_groups() is size().
  std::vector<uint32_t> PeerStarts(std::span<const uint32_t> groups) const {
    return peer_starts_.TakeNumbers(groups);
  }

  /// The peers of each row.
  Frames PeersOf(const Stretch& stretch) const;

  /// For what a function derives from the rows.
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

/// Gives a function's values for each stretch of one partition, which must come in order.
using StretchKernel = std::function<Column(const Stretch&)>;

}  // namespace tammar::internal
