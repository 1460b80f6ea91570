// Describes the frames of rows that stay in order of time, since sorting them by key would cost
// more than all the rest.
#pragma once

#include "ops/time_window/time_axis.h"

namespace tammar::internal {

/// Rows are linked in *chains*, each of which has rows of one key. A frame is a suffix of one
/// chain, followed by a prefix of the key's next chain, and either may be missing:
///
///   chain 1   r0 - r2 - r5        chain 2   r7 - r8 - r11
///                  ^ oldest                      ^ newest      the frame is r2, r5, r7, r8
///
/// So one backward and one forward scan of each chain give the total of every frame (scans.h).
struct Chains {
  /// The row number that stands for no row. It is also the number of rows.
  uint32_t none = 0;
  /// The rows from this one on have a frame each.
  uint32_t first_framed = 0;
  /// No frame holds a prefix of a chain that starts before this row.
  uint32_t first_head = 0;
  bool has_empty_frames = false;
  /// The neighbours of each row in its chain. `next` is shorter, or empty, where no frame holds a
  /// suffix.
  std::vector<uint32_t> previous;
  std::vector<uint32_t> next;
  /// By frame: the first row of its suffix, and the last of its prefix. `oldest` is empty for
  /// running frames, which have no suffix.
  std::vector<uint32_t> oldest;
  std::vector<uint32_t> newest;

  size_t frames() const { return none - first_framed; }
};

/// Says how running frames continue from one set of chains to the next, by their states and not
/// their rows.
struct Carry {
  /// State `from[i]` of those that were kept comes before the rows of frame `to[i]`.
  std::vector<uint32_t> from;
  std::vector<uint32_t> to;
  /// The frames whose states to keep.
  std::vector<uint32_t> kept;
};

/// Rows in order of time. The first `answered` of them already have results, and only serve the
/// frames of the others.
struct TimedRows {
  std::span<const int64_t> times;
  /// The key number of each row, which is below `key_count`.
  std::span<const uint32_t> keys;
  size_t key_count;
  size_t answered;
};

/// Whether `then`, which is not after `now`, is at least `size` before it.
inline bool IsExpired(int64_t then, int64_t now, int64_t size) {
  return static_cast<uint64_t>(now) - static_cast<uint64_t>(then) >= static_cast<uint64_t>(size);
}

/// Makes the frames (t - size, t]. The answered rows must all be earlier than the others.
void ChainSliding(const TimedRows& rows, int64_t size, Chains& chains);

/// Makes frames from the start of each row's session or pane up to that row.
///
/// Returns the rows that are still needed by the windows that are open at `now`. If `carry` is not
/// null, that is only the last row of each window. In the next call, that row stands for the kept
/// state, and has an empty frame.
IndicesPtr ChainRunning(const TimedRows& rows, WindowGrid& grid, int64_t now, Chains& chains,
                        Carry* carry);

}  // namespace tammar::internal
