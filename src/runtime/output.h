#pragma once

#include <optional>

#include "core/batch.h"
#include "core/spill_file.h"

namespace tammar::internal {

/// One batch on its way from a source channel to a target channel.
struct Output {
  Batch batch;
  /// Holds the rows instead of `batch`, once the output has overflowed its queue.
  std::optional<SpilledBatch> spilled;
  /// What it takes in memory.
  size_t bytes = 0;
  /// See ChannelContext::origin.
  size_t origin = 0;
};

/// An output and its name.
struct Parcel {
  size_t edge = 0;  ///< Among all edges of the graph, by consumer and then by input.
  int source = 0;
  int target = 0;
  uint64_t sequence = 0;
  Output output;
};

/// A function of the rows' logical values, blind to their order.
uint64_t Checksum(const Batch& batch);

}  // namespace tammar::internal
