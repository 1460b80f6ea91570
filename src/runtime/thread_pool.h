#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace tammar::internal {

/// Threads that all the queries of a process share. Jobs start in the order in which they were
/// posted. Thread-safe. A forked process starts with new, empty pools.
///
/// As many jobs run at once as the pool's size, or as its largest group asks for if that is more.
/// A job that waits for other jobs would deadlock such a pool, so two kinds do not count: one that
/// says that it waits, and one that has kept all others from starting for long, as users' code
/// may.
class ThreadPool {
 public:
  class State;

  /// For operators. Its size is the number of cores, unless it has been set.
  static ThreadPool& Compute();
  /// For the work around them, which may block: loading code, and starting and stopping queries.
  static ThreadPool& Io();
  /// For requests to remote storage, which mostly wait. It has threads only while it has jobs.
  static ThreadPool& Requests();

  void set_size(int threads);
  /// Whether a job waits for a thread, so that a long one should end and post its rest.
  bool is_contended() const;
  /// Call it now and then while jobs are outstanding. If none has started for `patience`
  /// although one waits, those that are running cease to count.
  void CheckForStarvation(std::chrono::milliseconds patience = std::chrono::seconds(1));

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
    /// and been destroyed, or for `patience`.
    void Close(std::chrono::milliseconds patience);

    struct Counts;

   private:
    State& pool_;
    const int threads_;
    const std::shared_ptr<Counts> counts_;
  };

  /// While it exists, this thread does not count, if it is a pool's.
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
