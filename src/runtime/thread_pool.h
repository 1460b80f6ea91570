#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace tammar::internal {

/// Threads that all the queries of a process share. Jobs start in the order in which they were
/// posted. Thread-safe. A forked process starts with new, empty pools.
///
/// The pool limits how many jobs run at once: to its size, or to the threads of its largest group
/// if that is more. Jobs that wait for queued jobs would deadlock such a pool, so a job stops
/// counting against the limit in two cases. Either it declares that it waits (see Waiting), or it
/// has kept all others from starting for too long, as user code may (see CheckForStarvation).
class ThreadPool {
 public:
  class State;

  /// The pool for operators. Its size is the number of cores, unless set_size has changed it.
  static ThreadPool& Compute();
  /// The pool for work that may block: loading user code, and starting and stopping queries.
  static ThreadPool& Io();
  /// The pool for requests to remote storage, which mostly wait. It keeps no idle threads for long.
  static ThreadPool& Requests();

  void set_size(int threads);
  /// Whether some job is waiting for a thread. A long job should then end, and post the rest of its
  /// work as a new one.
  bool is_contended() const;
  /// Call it periodically while jobs are outstanding. If a job is queued and none has started for
  /// `timeout`, the running jobs stop counting against the limit, so new threads start.
  void CheckForStarvation(std::chrono::milliseconds timeout = std::chrono::seconds(1));

  /// The jobs of one owner. While it exists, the pool keeps at least `threads` threads.
  class Group {
   public:
    /// Throws a resources error if the threads cannot be started.
    Group(ThreadPool& pool, int threads);
    Group(const Group&) = delete;
    Group& operator=(const Group&) = delete;
    ~Group();

    /// Never waits. `job` must not throw.
    void Post(std::function<void()> job);
    /// Drops the jobs that have not started, and takes no more. Waits until the others have ended
    /// and been destroyed, or for `timeout`.
    void Close(std::chrono::milliseconds timeout);

    struct Counts;

   private:
    State& pool_;
    const int threads_;
    const std::shared_ptr<Counts> counts_;
  };

  /// Declares that the current thread is waiting. While this exists, the thread's job does not
  /// count against its pool's limit. It does nothing on a thread outside the pools.
  class Waiting {
   public:
    Waiting();
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;
    ~Waiting();
  };

 private:
  explicit ThreadPool(int threads);

  // Never freed, since its threads may outlive all destructors.
  State* state_;
};

}  // namespace tammar::internal
