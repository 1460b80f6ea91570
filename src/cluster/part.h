#pragma once

#include "cluster/output_store.h"
#include "cluster/puller.h"

namespace tammar::internal {

/// What the parts of one query in one process have in common.
struct QueryScope {
  QueryId id = 0;
  std::shared_ptr<const Graph> graph;
  Settings settings;
  std::shared_ptr<MemoryBudget> memory;
  /// So that taking over lost parts gives a worker no more threads. Null on the driver.
  std::shared_ptr<ComputeSlots> slots;
  std::shared_ptr<Dialer> dialer;
  /// Never waits. Any thread may call these, even after the part is gone.
  std::function<void(Report)> report;
  std::function<void(PartId, const std::exception_ptr&)> fail;
  /// For planned faults. `commit` returns once the coordinator has the part's steps so far.
  std::function<void(bool is_replayed, const std::function<void()>& commit)> note_step;
};

/// Each edge's source and consumer, by the number that Parcel::edge gives it.
std::vector<std::pair<ActorId, ActorId>> EdgeEnds(const Graph& graph);

/// Runs one part of a query: its scheduler, its input and output, and its commits. One thread at a
/// time may use it.
class Part {
 public:
  Part(const QueryScope& scope, Launch launch);
  /// Stops its channels, within half a second, and frees its files.
  ~Part();

  void Follow(const Roster& roster);
  void Follow(const Milestones& milestones);
  void Follow(const Items& items);
  void Follow(const Acknowledge& acknowledge);

  Scheduler& scheduler() { return *scheduler_; }
  std::shared_ptr<OutputStore> store() const;
  /// Stops its channels, and says what they did.
  RunStats Stop();

 private:
  class Courier;

  PartPlace place_;
  std::shared_ptr<const Graph> graph_;
  std::shared_ptr<Courier> courier_;
  std::shared_ptr<Scheduler> scheduler_;
  std::shared_ptr<Puller> puller_;
  std::jthread committing_;
  bool has_started_ = false;
  bool has_stopped_ = false;
};

}  // namespace tammar::internal
