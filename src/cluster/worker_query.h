#pragma once

#include "cluster/fragment.h"
#include "runtime/thread_pool.h"

namespace tammar::internal {

/// One query on one worker, with its fragments. It executes the coordinator's commands one at a
/// time on the I/O pool, because loading user code and stopping channels can take too long for the
/// network's thread. Thread-safe.
class WorkerQuery : public std::enable_shared_from_this<WorkerQuery> {
 public:
  /// `scope` needs only its id, network and report. The Prepare command fills in the rest.
  static std::shared_ptr<WorkerQuery> Start(QueryScope scope,
                                            std::shared_ptr<ThreadPool::Group> threads);
  WorkerQuery(QueryScope scope, std::shared_ptr<ThreadPool::Group> threads)
      : scope_(std::move(scope)), threads_(std::move(threads)) {}

  /// Queues a command, and never waits. The last one must be End.
  void Post(Command command) { PostEvent(std::move(command)); }
  /// Null if the fragment is not here.
  std::shared_ptr<OutputStore> StoreOf(FragmentId fragment) const;

 private:
  struct FragmentFailure {
    FragmentId fragment;
    std::exception_ptr error;
  };
  struct ReportIsDue {};
  using Event = std::variant<Command, FragmentFailure, ReportIsDue>;

  void PostEvent(Event event);
  void HandleEvents() noexcept;
  void Handle(const Command& command);
  void Handle(const FragmentFailure& failure);
  void Handle(ReportIsDue due);
  void Execute(const Prepare& prepare);
  void Execute(const Launch& launch);
  void Execute(const FragmentList& list);
  void Execute(const AskWaits& ask);
  void Execute(const AskActivity& ask);
  void Execute(const End& end);
  void Execute(const auto& command);

  QueryScope scope_;
  const std::shared_ptr<ThreadPool::Group> threads_;
  DatasetId stored_ = 0;
  std::map<FragmentId, std::unique_ptr<QueryFragment>> fragments_;
  Activity stopped_activity_;
  uint64_t reported_moves_ = 0;

  // Guards the members below. Those above belong to the one job that is handling events.
  mutable std::mutex mutex_;
  std::deque<Event> events_;
  bool is_handling_ = false;
  std::map<FragmentId, std::shared_ptr<OutputStore>> stores_;
};

}  // namespace tammar::internal
