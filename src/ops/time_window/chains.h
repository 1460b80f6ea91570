// The frames of rows that stay in order of time. Sorting them by key would cost more than all else.
#pragma once

#include "ops/time_window/time_axis.h"

namespace tammar::internal {

/// Rows are linked in chains, each of one key. A frame is the end of one chain, and then the start
/// of the key's next chain. Either part may be missing.
struct Chains {
  /// Stands for no row. It is also the number of rows.
  uint32_t none = 0;
  /// The rows from this one on have a frame each.
  uint32_t first_framed = 0;
  /// No frame holds the start of a chain before this row.
  uint32_t first_head = 0;
  bool has_empty_frames = false;
  /// By row. `next` stops early, or is empty, where no frame holds the end of a chain.
  std::vector<uint32_t> previous;
  std::vector<uint32_t> next;
  /// By frame: the first row of its first part, and the last of its second. `oldest` is empty for
  /// running frames, which have no first part.
  std::vector<uint32_t> oldest;
  std::vector<uint32_t> newest;

  size_t frames() const { return none - first_framed; }
};

/// How frames go on from one set of chains to the next, without their rows.
struct Carry {
  /// State `from[i]` of those that were kept comes before the rows of frame `to[i]`.
  std::vector<uint32_t> from;
  std::vector<uint32_t> to;
  /// The frames whose states to keep.
  std::vector<uint32_t> kept;
};

/// Rows in order of time. The first `answered` of them only serve the frames of the others.
struct TimedRows {
  std::span<const int64_t> times;
  /// Each is below `key_count`.
  std::span<const uint32_t> keys;
  size_t key_count;
  size_t answered;
};

/// Whether `then`, which is not after `now`, is at least `size` before it.
inline bool IsGone(int64_t then, int64_t now, int64_t size) {
  return static_cast<uint64_t>(now) - static_cast<uint64_t>(then) >= static_cast<uint64_t>(size);
}

/// Frames of (t - size, t]. The answered rows are all earlier than the others.
void ChainSliding(const TimedRows& rows, int64_t size, Chains& chains);

/// Frames from the start of each row's session or pane up to that row. Returns the rows that
/// windows still open at `now` need. With `carry`, which may be null, that is the last row of each,
/// which next time stands for the kept state and has an empty frame.
IndicesPtr ChainRunning(const TimedRows& rows, WindowGrid& grid, int64_t now, Chains& chains,
                        Carry* carry);

}  // namespace tammar::internal
