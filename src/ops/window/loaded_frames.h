// Runs the functions that need all rows of a frame in memory over a partition on disk.
#pragma once

#include "ops/window/frames.h"

namespace tammar::internal {

/// Gives a value for each frame of `rows`. Frame i is that of row `first_row + i`.
using FrameFunction = std::function<Column(Batch rows, FrameSegments frames, uint32_t first_row)>;

struct LoadedFunction {
  /// The columns that it reads. No others are loaded.
  NameSet columns;
  /// Whether it reads the row that a frame belongs to. If not, `first_row` means nothing.
  bool reads_own_row;
  /// Makes the function, given the schema of the loaded columns.
  std::function<FrameFunction(const Schema& loaded)> bind;
};

/// The loaded columns of a few frames' rows must fit in memory. `partition` must outlive the
/// result.
SliceKernel OverLoadedFrames(const LoadedFunction& function, const LargePartition& partition,
                             SliceFrames frames_of);

}  // namespace tammar::internal
