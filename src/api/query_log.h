// The queries that a dashboard shows.
#pragma once

#include "plan/plan.h"
#include "runtime/query_monitor.h"

namespace tammar::internal {

/// The monitors of the running queries of a session, and of the latest that have ended.
/// Thread-safe.
class QueryLog {
 public:
  static constexpr size_t kMaxEnded = 50;

  /// Returns the monitor of a new query, or null once the log is closed.
  std::shared_ptr<QueryMonitor> Add(std::string sql);
  /// Stops taking queries. Those in the log stay.
  void Close();
  /// Returns the queries by their numbers, which count from 1.
  std::map<size_t, std::shared_ptr<const QueryMonitor>> queries() const;

 private:
  mutable std::mutex mutex_;
  bool is_closed_ = false;
  size_t added_ = 0;
  std::map<size_t, std::shared_ptr<const QueryMonitor>> queries_;
};

/// Returns a pointer to the same plan that also carries the SQL text that the plan was made from.
/// The text stays with the pointer's copies, and so with any plan that is built on it.
PlanPtr WithSqlText(const PlanPtr& plan, std::string text);
/// Returns the topmost texts in `plan`, with keys and passwords removed, and cut short if long.
std::string SqlTextOf(const PlanPtr& plan);

}  // namespace tammar::internal
