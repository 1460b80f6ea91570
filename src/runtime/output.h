#pragma once

#include <optional>

#include "core/batch.h"
#include "core/spill_file.h"

namespace tammar::internal {

/// One batch on its way from a source channel to a target channel. Its name is the actor, the
/// channel, the edge, the target, and its position among the outputs that share those.
struct Output {
  Batch batch;
  /// Holds the rows instead of `batch`, once the output has overflowed its queue.
  std::optional<SpilledBatch> spilled;
  /// What it takes in memory.
  size_t bytes = 0;
  /// See ChannelContext::origin.
  size_t origin = 0;
};

/// A function of the rows' logical values, blind to their order.
uint64_t Checksum(const Batch& batch);

}  // namespace tammar::internal
