// The planner's view of tables whose storage side can filter, project and aggregate.
#pragma once

#include "io/table.h"

namespace tammar::internal {

/// The largest limit that is pushed to storage. Each thread there keeps a top-k of its own, so it
/// must be small.
inline constexpr size_t kLargestPushedTop = 10'000;

/// Work for the storage side. Every expression is over the stored table's own columns.
struct Subplan {
  /// A filter that can fail sees only the rows that passed those before it.
  std::vector<ExprPtr> filters;
  /// The output columns, or the grouping keys if `is_grouped`.
  std::vector<NamedExpr> columns;
  /// If set, the output has the states of a partial aggregate, in which a key may occur many times.
  bool is_grouped = false;
  std::vector<NamedAggregate> aggregates;
  /// With a limit, each stored object may keep only its first rows in this order. The keys are
  /// plain names of `columns`.
  std::vector<SortKey> order;
  std::optional<size_t> limit;
};

/// The planner's estimates for a subplan, without regard to its limit.
struct SubplanGuess {
  /// The rows that pass the filters.
  double input_rows = 1;
  /// The output rows: `input_rows`, or the number of groups.
  double rows = 1;
  /// Statistics of the first output columns.
  std::vector<ColumnStatistics> columns;
};

class RemoteTable;
using RemoteTablePtr = std::shared_ptr<const RemoteTable>;

/// A stored table as seen through a subplan. Without a subplan it has every row and column.
class RemoteTable : public Table {
 public:
  struct SplitFilters {
    std::vector<ExprPtr> pushed;
    /// The engine must apply these itself, after the pushed ones.
    std::vector<ExprPtr> kept;
  };

  /// Returns null if nothing has been pushed to this table.
  virtual const Subplan* subplan() const = 0;
  /// Divides the filters of a scan of the whole table into those that storage can run and the rest.
  virtual SplitFilters Split(const std::vector<ExprPtr>& filters) const = 0;
  /// Returns the same stored table under `subplan`, or null if the storage side cannot run that.
  virtual RemoteTablePtr With(Subplan subplan, SubplanGuess guess) const = 0;

  /// Returns this table with a second one attached, which yields the states of a partial aggregate.
  /// A logical plan has no node for such an aggregate. So the whole aggregate stays above a scan of
  /// the rows, and the physical planner reads `offered_states` in their place.
  virtual RemoteTablePtr Offering(RemoteTablePtr states) const = 0;
  virtual RemoteTablePtr offered_states() const = 0;
};

}  // namespace tammar::internal
