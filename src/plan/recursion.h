// Plans of recursive CTEs.
//
// The anchor gives the rows of the first round. The step turns each round's rows into those of the
// next, until a round has none. The result is the rows of all rounds, or with keys one row for each
// key. A session runs the rounds before it plans what reads the result.
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// The USING KEY clause, over the anchor's columns.
struct RecursionKeys {
  std::vector<std::string> keys;
  /// Each gives the column of its name, from all of a key's rows in the order in which they were
  /// found. Any other column has the value that was found last.
  std::vector<NamedAggregate> aggregates;
};

/// Builds a RecursiveNode. The caller binds the step over Working() and Recurring(), and passes it
/// to Finish.
class RecursionBuilder {
 public:
  /// Throws a query error if a type of `anchor` is unknown.
  RecursionBuilder(std::string name, PlanPtr anchor, bool is_distinct,
                   const RecursionKeys& keys = {});

  /// These scan the last round's rows and the result so far, under the anchor's column names.
  PlanPtr Working() const { return ScanPlan(node_.working); }
  PlanPtr Recurring() const { return ScanPlan(node_.recurring); }
  /// Whether `plan` scans either of those, and so is really recursive.
  bool IsReadBy(const PlanPtr& plan) const;

  /// `step` has as many columns as the anchor, and they are cast to the anchor's types.
  PlanPtr Finish(const PlanPtr& step) const;

 private:
  PlanPtr Groups(const RecursionKeys& keys);

  RecursiveNode node_;
  PlanPtr anchor_;
  PlanPtr groups_;
};

/// The placeholder tables that the node has.
std::vector<TablePtr> TablesOf(const RecursiveNode& node);

/// Whether `table` belongs to a RecursiveNode, and so has rows only during a round.
bool IsPlaceholder(const Table& table);

/// Returns a new placeholder that also has the columns `added`.
TablePtr Widened(const Table& placeholder, const Schema& added);

bool HasRecursion(const PlanPtr& plan);

/// The nodes of `root` that read a table of a recursion above them, and so differ between rounds.
PlanSet NodesThatVary(const PlanPtr& root);

}  // namespace tammar::internal
