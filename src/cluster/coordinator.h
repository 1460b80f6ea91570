// Runs a task graph on a cluster, and recovers from the loss of workers. docs/recovery.md is the
// introduction; this comment is the map of the code.
//
//   driver                                     each worker
//   +-------------------------------+          +--------------------------------------+
//   | QueryAttempt, the coordinator | commands | Worker -> WorkerQuery                |
//   |   QueryTracker: the lineage,  |--------->|   QueryFragment                      |
//   |   placement, work items       |<---------|     Scheduler: runs channels         |
//   |                               | reports  |     Committer: sends their lineage   |
//   | a QueryFragment for results   |<-- rows -|     OutputStore: keeps their outputs |
//   +-------------------------------+          |     Puller: gets their inputs        |
//                                              +--------------------------------------+
//
// A *shard* is an actor's channels on one worker. A *fragment* is the shards that were launched
// together in one process, and share a scheduler. At first each worker has one.
//
// Recovery rests on these invariants:
//
// 1. An output leaves its worker only after the coordinator has acknowledged the steps that made it
//    (committer.h). So the coordinator can have any output made again that a survivor has seen.
//    Steps that were not committed were seen by nobody, and may go differently next time.
// 2. A channel's outputs follow from its logged steps and decisions (runtime/channel.h). So a
//    replay makes the same outputs under the same sequence numbers. Checksums verify that.
// 3. A producer keeps a backup of each output that it sends (output_store.h). So a replay finds its
//    inputs without any surviving channel having to go back.
// 4. A consumer counts the outputs that it has from each source channel, and drops repeats
//    (puller.h). So each output is used once, whichever attempt of its producer sent it.
// 5. A fragment's id is never reused, and the coordinator ignores the reports of one that it has
//    given up. The id thus serves as an epoch: a worker that was only frozen gets no
//    acknowledgement, and so by 1 can send nothing new.
//
// For example, a scan S feeds an aggregate A. Each has one channel on each of workers 0, 1 and 2.
// S1 has committed work items 1 and 4, with two outputs for each target, of which A0 has had both
// and A2 one. It is reading item 7, which is not committed, when worker 1 dies.
//
// - QueryTracker::Lose forgets worker 1's fragment, and returns item 7 to the pool.
// - QueryTracker::Place puts S1 on worker 0 and A1 on worker 2, each as a new fragment. The Launch
//   commands carry their committed lineage.
// - When both are Ready, everyone gets the new FragmentList. A0 and A2 subscribe to the new S1,
//   saying that they have 2 and 1 of its outputs. The new A1 subscribes to all three scans.
// - S1 reads items 1 and 4 again. Its store sends A0 nothing, A2 the second output, and A1 both.
// - A1 takes those, and what S0 and S2 send from their backups, in the sequence that it logged.
// - Past the end of their logs both go on as usual. Item 7 goes to whichever scan asks first.
//
// If a replay differs from its lineage, or runs out of memory, the whole query starts again rather
// than mix two histories.
#pragma once

#include "cluster/dataset_store.h"
#include "cluster/workers.h"
#include "runtime/run.h"

namespace tammar::internal {

struct ClusterRun {
  /// Each worker takes the memory budget's limit as its own. `record` and `replay` are ignored.
  RunOptions options;
  /// Called before a restart, to make the actors on the driver forget the rows that they got.
  /// Returns false if they cannot, because the caller has seen some.
  std::function<bool()> reset;
  /// The dataset that the graph's StoreSpecs fill, or 0 if it has none.
  DatasetId stored = 0;
  std::vector<PlannedFault> faults;
};

struct ClusterResult {
  RunStats stats;
  /// Where the rows of ClusterRun::stored are, for each channel that stored them.
  std::vector<StoredSlice> slices;
};

/// Like Run, but on the workers, with the calling thread as the coordinator. The query is restarted
/// at most twice.
ClusterResult RunOnCluster(Workers& cluster, Graph graph, const ClusterRun& run);

}  // namespace tammar::internal
