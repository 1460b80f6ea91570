#pragma once

#include <variant>

#include "core/spill_file.h"
#include "graph/order.h"

namespace tammar::internal {

/// One batch on its way from a source channel to a target channel.
struct Output {
  /// The rows are encoded if they came from another process, and spilled if they overflowed an
  /// inbox.
  std::variant<Batch, EncodedBatch, SpilledBatch> rows;
  /// What the batch takes in memory.
  size_t bytes = 0;
  /// See ChannelContext::origin.
  size_t origin = 0;
  /// On an ordered edge: no later row between the same two channels precedes it.
  Mark mark;

  bool is_spilled() const { return std::holds_alternative<SpilledBatch>(rows); }
  void Spill(SpillFile& file);
  /// Decodes or reads the rows. `file` is the one that Spill was given, if it was called.
  Batch TakeBatch(const SpillFile& file);
};

/// An output with its address. The edge, the two channels and `sequence` are also its name: a
/// replay gives the same output the same name, which lets a consumer drop what it has had before.
struct RoutedOutput {
  size_t edge = 0;  ///< Its position in Graph::Edges.
  int source = 0;
  int target = 0;
  /// Counts the outputs from `source` to `target` on this edge, from 0.
  uint64_t sequence = 0;
  Output output;
  /// Counts the source's batches on this edge. A broadcast's copies have the same number.
  uint64_t batch_number = 0;
  /// Whether Remote::Send has had a copy although the target is local. See FeedsExtraTasks.
  bool is_backed_up = false;
};

/// Hashes the rows' logical values, whatever their order and encoding. On an ordered edge the marks
/// are among the values, so the order counts too.
uint64_t Checksum(const Batch& batch);

}  // namespace tammar::internal
