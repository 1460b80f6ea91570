#pragma once

#include "cluster/mailbox.h"
#include "cluster/part.h"

namespace tammar::internal {

/// One query on one worker. It follows its orders on a thread of its own, because loading user code
/// and stopping channels can take long. Thread-safe.
class WorkerQuery : public std::enable_shared_from_this<WorkerQuery> {
 public:
  /// Prepare completes `scope`.
  static std::shared_ptr<WorkerQuery> Start(QueryScope scope);
  explicit WorkerQuery(QueryScope scope) : scope_(std::move(scope)) {}

  /// Never waits. End must come last, and must come.
  void Post(Order order) { events_.Post(std::move(order)); }
  /// Null if the part is not here.
  std::shared_ptr<OutputStore> StoreOf(PartId part) const;

 private:
  using Event = std::variant<Order, std::pair<PartId, std::exception_ptr>>;

  void Run() noexcept;
  void Follow(const Prepare& prepare);
  void Follow(const Launch& launch);
  void Follow(const Roster& roster);
  void Follow(const AskWaits& ask);
  void Follow(const End& end);
  void Follow(const auto& for_parts);
  void ReportMoves();

  QueryScope scope_;
  DatasetId stored_ = 0;
  Mailbox<Event> events_;
  std::map<PartId, std::unique_ptr<Part>> parts_;
  std::vector<RunStats> stats_;
  uint64_t reported_moves_ = 0;
  mutable std::mutex mutex_;
  std::map<PartId, std::shared_ptr<OutputStore>> stores_;
};

}  // namespace tammar::internal
