#include "ops/window/frame_segments.h"

namespace tammar::internal {

IndicesPtr DropRepeats(std::span<Frames> segments) {
  const size_t frames = segments[0].size();
  std::vector<uint8_t> is_new(frames);
  if (frames > 0) is_new[0] = 1;
  for (const Frames& segment : segments) {
    for (size_t i = 1; i < frames; ++i) is_new[i] |= segment[i] != segment[i - 1] ? 1 : 0;
  }
  const auto places = Indices::Make(frames);
  for (Frames& segment : segments) {
    size_t count = 0;
    for (size_t i = 0; i < frames; ++i) {
      count += is_new[i];
      segment[count - 1] = segment[i];
      places->data()[i] = count - 1;
    }
    segment.resize(count);
  }
  return places;
}

IndicesPtr KeepRows(std::span<Frames> segments, std::span<const uint8_t> is_kept) {
  std::vector<uint32_t> kept_before(is_kept.size() + 1);
  for (size_t row = 0; row < is_kept.size(); ++row) {
    kept_before[row + 1] = kept_before[row] + is_kept[row];
  }
  for (Frames& segment : segments) {
    for (Frame& frame : segment) frame = {kept_before[frame.begin], kept_before[frame.end]};
  }
  return Indices::FromMask(is_kept.data(), is_kept.size());
}

std::vector<uint8_t> ValidRows(const Column& column) {
  std::vector<uint8_t> is_valid(column.size());
  for (size_t row = 0; row < column.size(); ++row) is_valid[row] = column.IsValid(row);
  return is_valid;
}

}  // namespace tammar::internal
