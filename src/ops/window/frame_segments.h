// The rows that window functions see, as ranges of row numbers.
#pragma once

#include "core/column.h"

namespace tammar::internal {

/// The rows [begin, end), where begin <= end.
struct Frame {
  uint32_t begin;
  uint32_t end;

  size_t size() const { return end - begin; }
  friend bool operator==(const Frame&, const Frame&) = default;
};

using Frames = std::vector<Frame>;

/// Frames that EXCLUDE may have cut holes in. Frame i is segments[0][i], then segments[1][i], and
/// so on, and there is at least one segment. If the frames move forward, so does each of their
/// segments.
using FrameSegments = std::vector<Frames>;

/// Removes each frame that equals the one before. Returns the new index of each old frame.
IndicesPtr DropRepeats(std::span<Frames> segments);
inline IndicesPtr DropRepeats(Frames& frames) { return DropRepeats({&frames, 1}); }

/// Renumbers the frames to count only the rows that are kept, and returns those rows.
IndicesPtr KeepRows(std::span<Frames> segments, std::span<const uint8_t> is_kept);

/// Returns 1 for each row that is not null, as KeepRows takes it.
std::vector<uint8_t> ValidRows(const Column& column);

}  // namespace tammar::internal
