// The interface through which a scheduler reaches the rest of a distributed run.
// cluster/fragment.cc implements it, so the runtime does not depend on the cluster.
#pragma once

#include <exception>

#include "runtime/journal.h"
#include "runtime/output.h"

namespace tammar::internal {

/// Whether tasks that start later need the edge's outputs too, as they need the rows of a broadcast
/// join table. Such outputs go to Remote::Send, to be backed up, even if their target is local.
inline bool FeedsExtraTasks(const Graph& graph, const Edge& edge, ActorId consumer) {
  return graph.actors[consumer].runs_in_tasks && !edge.is_paired;
}

/// Any thread may call these methods. Those that say "Locked" are called under the scheduler's
/// lock, so they must neither wait nor call the scheduler.
class Remote {
 public:
  virtual ~Remote() = default;

  /// Locked. Whether Send may take `routed` now. After a false, Scheduler::NoteRoom must be called
  /// when the answer may have changed.
  virtual bool HasRoom(const RoutedOutput& routed) = 0;
  /// Takes an output for a channel of another scheduler. The lineage behind it is in the journal.
  virtual void Send(RoutedOutput routed) = 0;
  /// Locked. The actor's channels here have finished, and all their outputs have been sent.
  virtual void EndOutputs(ActorId actor) = 0;
  /// Locked. Asks for more work items for a reader, which arrive through Scheduler::GrantItems.
  virtual void AskForItems(ActorId actor) = 0;
  /// Asks for the journal to be committed at once, because other channels wait for what it holds.
  virtual void Publish() = 0;
  /// Called as a step begins, so that tests can inject a fault there.
  virtual void NoteStep(bool is_replayed) = 0;
  /// Locked. Called once, with the run's first error.
  virtual void NoteError(const std::exception_ptr& error) = 0;
};

}  // namespace tammar::internal
