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

/// Frames with holes. Frame i is parts[0][i], then parts[1][i], and so on; there is at least one
/// part. If the frames move forward, so does each of their parts.
using FrameParts = std::vector<Frames>;

/// Removes each frame that equals the one before. Returns where each frame now is.
IndicesPtr DropRepeats(std::span<Frames> parts);
inline IndicesPtr DropRepeats(Frames& frames) { return DropRepeats({&frames, 1}); }

/// Renumbers the frames to count only the rows that are kept, and returns those rows.
IndicesPtr KeepRows(std::span<Frames> parts, std::span<const uint8_t> is_kept);

/// For KeepRows: 1 where `column` is not null.
std::vector<uint8_t> ValidRows(const Column& column);

}  // namespace tammar::internal
