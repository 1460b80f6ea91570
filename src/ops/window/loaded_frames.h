// For functions over a large partition that need all rows of a frame in memory.
#pragma once

#include "ops/window/frames.h"

namespace tammar::internal {

/// Gives a value for each frame of `rows`. Frame i is that of row `first_row + i`.
using FrameFunction = std::function<Column(Batch rows, FrameParts frames, uint32_t first_row)>;

struct LoadedFunction {
  /// Only these are loaded.
  NameSet columns;
  /// Whether it reads the row that a frame belongs to. If not, `first_row` means nothing.
  bool reads_own_row;
  std::function<FrameFunction(const Schema& loaded)> bind;
};

/// The columns of a few frames' rows must fit in memory. `partition` outlives the result.
StretchKernel OverLoadedFrames(const LoadedFunction& function, const LargePartition& partition,
                               StretchFrames frames_of);

}  // namespace tammar::internal
