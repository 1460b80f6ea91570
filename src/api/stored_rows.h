// The rows behind a Dataset: an Arrow table that a task graph made, or a stored table.
#pragma once

#include <mutex>

#include "api/session.h"
#include "ops/collect.h"

namespace tammar::internal {

/// Returns the collected rows, or an empty table of the schema `if_no_batch`.
ArrowTable TableOf(const Collected& collected, const Schema& if_no_batch);

/// Thread-safe. Until Fill has been called, the other methods throw a query error.
class StoredRows {
 public:
  void Fill(ArrowTable table);
  void Fill(std::shared_ptr<Session> session, StoredTablePtr table,
            std::optional<std::vector<SortKey>> order);

  Names columns() const;
  size_t rows() const;
  ArrowTable ToArrow() const;
  /// Returns a table that `session` can scan. It copies the rows if they are on another cluster.
  TablePtr TableFor(const Session& session) const;
  /// Returns a scan of that table, in the order that the rows had.
  PlanPtr PlanFor(const Session& session) const;

 private:
  struct State {
    ArrowTable arrow;
    // It is set only if the rows are on a cluster.
    std::shared_ptr<Session> session;
    StoredTablePtr stored;
    std::optional<std::vector<SortKey>> order;
  };

  State state() const;

  mutable std::mutex mutex_;
  State state_;
};

}  // namespace tammar::internal
