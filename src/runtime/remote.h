#pragma once

#include <exception>

#include "runtime/journal.h"
#include "runtime/output.h"

namespace tammar::internal {

/// Whether tasks that start later need the edge's outputs too. They then go to Remote::Send even if
/// their target is here.
inline bool FeedsFurtherTasks(const Graph& graph, const Edge& edge, ActorId consumer) {
  return graph.actors[consumer].runs_in_tasks && !edge.is_paired;
}

/// The rest of a run, for a scheduler that has only some of its channels. Any thread calls these.
/// Those marked "locked" are called under the scheduler's lock, and must neither wait nor call it.
class Remote {
 public:
  virtual ~Remote() = default;

  /// Locked. If the answer is no, Scheduler::NoteRoom follows when that may have changed.
  virtual bool HasRoom(const Parcel& parcel) = 0;
  /// Takes an output for a channel elsewhere. Its lineage is in the journal.
  virtual void Send(Parcel parcel) = 0;
  /// Locked. The actor's channels here have finished, and all their outputs have been sent.
  virtual void EndOutputs(ActorId actor) = 0;
  /// Locked. Scheduler::GrantItems answers.
  virtual void AskForItems(ActorId actor) = 0;
  /// The journal has something that others wait for.
  virtual void Publish() = 0;
  /// A step begins.
  virtual void NoteStep(bool is_replayed) = 0;
  /// Locked. Called once, with the run's first error.
  virtual void NoteError(const std::exception_ptr& error) = 0;
};

}  // namespace tammar::internal
