#pragma once

#include <variant>

#include "core/spill_file.h"
#include "graph/order.h"

namespace tammar::internal {

/// One batch on its way from a source channel to a target channel.
struct Output {
  /// Encoded if it came from another process, and spilled once it has overflowed its queue.
  std::variant<Batch, EncodedBatch, SpilledBatch> rows;
  /// What the batch takes in memory.
  size_t bytes = 0;
  /// See ChannelContext::origin.
  size_t origin = 0;
  /// On an ordered edge: no later row between the same two channels precedes it.
  Mark mark;

  bool is_spilled() const { return std::holds_alternative<SpilledBatch>(rows); }
  void Spill(SpillFile& file);
  /// `file` is the one that it may have been spilled to.
  Batch TakeBatch(const SpillFile& file);
};

/// An output and its name.
struct Parcel {
  size_t edge = 0;  ///< Its position in Graph::Edges.
  int source = 0;
  int target = 0;
  uint64_t sequence = 0;
  Output output;
  /// Counts the source's batches on this edge. A broadcast's copies have the same number.
  uint64_t batch_number = 0;
  /// Whether Remote::Send has had a copy, although the target is here.
  bool is_backed_up = false;
};

/// A function of the rows' logical values, blind to their order. On an ordered edge, the marks
/// among the values stand for the order.
uint64_t Checksum(const Batch& batch);

}  // namespace tammar::internal
