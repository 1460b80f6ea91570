#pragma once

#include "ops/join/matcher.h"
#include "ops/spill/spill_partitions.h"

namespace tammar::internal {

/// Joins rows that are on disk, with as much of the build side at a time as memory allows. A build
/// side that is much too large is split by hash. One that hashing cannot split, having one key or
/// none, is taken in blocks, and each block meets all probe rows. Not thread-safe.
class JoinRounds {
 public:
  /// All arguments outlive it, and nothing else uses `matcher` while it has work.
  JoinRounds(const JoinOptions& options, const BuildLayout& layout, Matcher& matcher,
             ChannelContext& context, MemoryMeter& meter);

  /// Adds a join of its own. `build` has the layout's schema, and `probe` the matcher's.
  void Add(SpillableRows build, SpillableRows probe);
  /// Answers kOutput, kYield or kFinished.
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
  size_t next_build_ = 0;  // Batches of the round.
  size_t next_probe_ = 0;
  std::optional<SpillPartitions> build_parts_;
  std::optional<SpillPartitions> probe_parts_;

  std::vector<Batch> block_;
  size_t block_rows_ = 0;
  std::shared_ptr<JoinTable> table_;
  size_t next_build_row_ = 0;
  // By probe row of a round in several blocks: whether it has matched so far.
  std::vector<bool> has_matched_;
  size_t probe_begin_ = 0;  // The rows that the matcher has.
  size_t probe_end_ = 0;
};

}  // namespace tammar::internal
