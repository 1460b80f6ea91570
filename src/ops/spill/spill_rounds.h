#pragma once

#include "ops/spill/spill_partitions.h"

namespace tammar::internal {

/// The rounds of an operator that spills one stream by key: first its input, then a partition at a
/// time. What a round writes is split further, into later rounds. Not thread-safe.
class SpillRounds {
 public:
  /// The rows that are worth splitting at a time.
  static constexpr size_t kWriteRows = size_t{1} << 16;

  explicit SpillRounds(RunContext& run) : run_(run) {}

  bool can_split() const { return current_.level < SpillPartitions::kLastLevel; }
  void Write(const Batch& batch, std::span<const Column> keys);
  /// Whether this round has.
  bool has_written() const { return written_.has_value(); }

  /// Begins another round, if there is one.
  bool OpenNext();
  bool has_unread() const { return current_.rows.batches() > 0; }
  /// The round's next batch, in the order of writing.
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
