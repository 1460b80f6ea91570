#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <random>

#include "runtime/run.h"
#include "runtime/traffic.h"

namespace tammar::internal {

/// One run of a graph: gives its channels turns on the threads that call Work. Thread-safe.
/// Operators, user code and the freeing of batches all run outside its lock.
class Scheduler {
 public:
  /// Opens every channel.
  Scheduler(Graph graph, const RunOptions& options);

  size_t channels() const { return tasks_.size(); }

  /// Runs channels until all have finished or the run has failed.
  void Work() noexcept;
  /// Fails the run, unless it has failed already.
  void Cancel(std::exception_ptr error);

  struct Status {
    bool is_over;  ///< It has finished or failed, and no channel is running.
    std::exception_ptr error;
    size_t items_taken;
    size_t items;
  };
  /// Returns when the run is over, or after `timeout`.
  Status Wait(std::chrono::milliseconds timeout);

  /// These two are for a run that has finished.
  RunStats Stats() const;
  Lineage TakeLineage();

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Task {
    ChannelId id;
    std::unique_ptr<Channel> channel;
    bool is_running = false;
    bool is_finished = false;
    bool was_woken = false;
  };

  bool IsOver() const { return unfinished_ == 0 || (error_ && running_ == 0); }
  bool IsReady(const Task& task) const;
  bool ShouldAbandon(const Task& task) const;
  Task* PickTask();
  void RunTurn(Task& task, Lock& lock);
  bool DeliverOutputs(Task& task, Lock& lock);
  void Compute(Task& task, std::optional<Delivery> delivery, Lock& lock);
  void WakeActor(ActorId actor);
  void SetError(std::exception_ptr error);

  const Graph graph_;
  RunContext run_;
  std::optional<Lineage> replay_;
  std::deque<EdgeState> edges_;
  std::vector<std::vector<Meter>> meters_;  // By actor.

  std::mutex mutex_;
  std::condition_variable work_changed_;
  std::condition_variable status_changed_;
  Traffic traffic_;
  std::optional<std::mt19937_64> shuffle_;
  std::exception_ptr error_;
  size_t unfinished_ = 0;
  int running_ = 0;
  // Last, because operators may call WakeActor while they are destroyed.
  std::vector<Task> tasks_;
};

}  // namespace tammar::internal
