// The queue of spilled partitions that an aggregate or a distinct has yet to process.
#pragma once

#include "ops/spill/spill_partitions.h"

namespace tammar::internal {

/// Tracks the rounds of an operator that spills one stream by key. The first round is the
/// operator's input, and each later one is a spilled partition. What a round writes is split
/// further, into later rounds. Not thread-safe.
class SpillRounds {
 public:
  /// The number of rows to write at a time, so that each partition gets a useful share.
  static constexpr size_t kWriteRows = size_t{1} << 16;

  explicit SpillRounds(RunContext& run) : run_(run) {}

  bool can_split() const { return current_.level < SpillPartitions::kLastLevel; }
  void Write(const Batch& batch, std::span<const Column> keys);
  /// Whether the current round has written any rows.
  bool has_written() const { return written_.has_value(); }

  /// Ends the current round and begins the next. Returns false if none is left.
  bool OpenNext();
  bool has_unread() const { return current_.rows.batches() > 0; }
  /// Returns the round's next batch, in the order in which they were written.
  Batch Read() { return current_.rows.TakeFirst(); }

 private:
  struct Round {
    uint32_t level = 0;
    SpillableRows rows;
  };

  RunContext& run_;
  Round current_;
  std::optional<SpillPartitions> written_;
  std::vector<Round> waiting_;
};

}  // namespace tammar::internal
