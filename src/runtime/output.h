#pragma once

#include <optional>

#include "core/batch.h"
#include "core/spill_file.h"
#include "graph/order.h"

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
  /// On an ordered edge: no later row between the same two channels precedes it.
  Mark mark;
};

/// An output and its name.
struct Parcel {
  size_t edge = 0;  ///< Its position in Graph::Edges.
  int source = 0;
  int target = 0;
  uint64_t sequence = 0;
  Output output;
};

/// A function of the rows' logical values, blind to their order. On an ordered edge, the marks
/// among the values stand for the order.
uint64_t Checksum(const Batch& batch);

}  // namespace tammar::internal
