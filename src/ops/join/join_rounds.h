// The part of a hash join that runs after it has spilled.
#pragma once

#include "ops/join/matcher.h"
#include "ops/spill/spill_partitions.h"

namespace tammar::internal {

/// Joins rows that are on disk, with as much of the build side in memory at a time as the budget
/// allows.
///
/// A *round* joins one pair of partitions. If its build side is much too large, both sides are
/// split by hash into new rounds, as in a Grace hash join. If it is only a little too large, or
/// cannot be split because it has one key or none, it is loaded in *blocks*, and all probe rows are
/// read once for each block. Not thread-safe.
class JoinRounds {
 public:
  /// All arguments must outlive it, and nothing else may use `matcher` while it has work.
  JoinRounds(const JoinOptions& options, const BuildLayout& layout, Matcher& matcher,
             ChannelContext& context, MemoryMeter& meter);

  /// Adds a round. `build` has the layout's schema, and `probe` the matcher's.
  void Add(SpillableRows build, SpillableRows probe);
  /// Does one step of work, and answers kOutput, kYield or kFinished.
  Poll Pull(Batch& out);

 private:
  enum class Phase : uint8_t { kIdle, kLoading, kSplitting, kProbing, kEmittingBuildRows };
  struct Round {
    SpillableRows build;
    SpillableRows probe;
    uint32_t level = 0;
    bool may_split = true;
  };

  void Schedule(Round round);
  void Begin();
  void Load();
  void BeginSplit();
  void Split();
  Poll Probe(Batch& out);
  Poll EmitBuildRows(Batch& out);
  bool is_last_block() const { return next_build_ == round_.build.batches(); }

  const JoinOptions& options_;
  const BuildLayout& layout_;
  Matcher& matcher_;
  ChannelContext& context_;
  Reservation memory_;
  std::vector<Round> waiting_;

  Phase phase_ = Phase::kIdle;
  Round round_;
  size_t next_build_ = 0;  // The next batch of each side of the round.
  size_t next_probe_ = 0;
  std::optional<SpillPartitions> build_partitions_;
  std::optional<SpillPartitions> probe_partitions_;

  std::vector<Batch> block_;
  size_t block_rows_ = 0;
  std::shared_ptr<JoinTable> table_;
  size_t next_build_row_ = 0;
  // For a round in several blocks: whether each probe row has matched in a block so far.
  std::vector<bool> has_matched_;
  size_t probe_begin_ = 0;  // The range of the round's probe rows that the matcher has.
  size_t probe_end_ = 0;
};

}  // namespace tammar::internal
