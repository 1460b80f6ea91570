// The state that the two operators of a hash join share, and their constructors.
#pragma once

#include <mutex>

#include "graph/barrier.h"
#include "ops/join/join_table.h"
#include "ops/spill/spill_partitions.h"

namespace tammar::internal {

/// What the build and probe channels of one hash join share in one run. A channel writes only its
/// own entry of a vector; the barriers and the order of the two actors guard the rest.
struct SharedJoin {
  /// What one build channel has collected.
  struct ChannelBuild {
    std::optional<BuildLayout> layout;
    JoinTable::Chunks chunks;
    std::unique_ptr<Reservation> memory;
    std::unique_ptr<SpillPartitions> spilled;
  };

  std::vector<ChannelBuild> builds;
  Barrier collected;
  Barrier copied;
  Barrier indexed;

  /// The outcome of the build. If there is no table, every channel has spilled its rows.
  BuildLayout layout;
  std::shared_ptr<JoinTable> table;

  /// A copy of the table with its keys cast, for a probe side whose key types were not known to the
  /// planner.
  std::once_flag retyping;
  std::shared_ptr<JoinTable> retyped_table;

  std::vector<std::unique_ptr<SpillPartitions>> spilled_probes;
  Barrier probed;
  /// Set if a probe channel was stopped early, because its consumer had all the rows that it
  /// wanted.
  std::atomic<bool> was_cut_short = false;
};

std::unique_ptr<Operator> OpenJoinBuild(const JoinOptions& options,
                                        std::shared_ptr<SharedJoin> join, ChannelContext& context,
                                        MemoryMeter& meter);
std::unique_ptr<Operator> OpenJoinProbe(const JoinOptions& options,
                                        std::shared_ptr<SharedJoin> join, ChannelContext& context,
                                        MemoryMeter& meter);

}  // namespace tammar::internal
