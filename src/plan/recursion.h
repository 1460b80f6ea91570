// Plans of recursive CTEs.
//
// The anchor gives the rows of the first round. The step turns each round's rows into those of the
// next, until a round has none. The result is the rows of all rounds, or with keys one row for each
// key. A session runs the rounds before it plans what reads the result.
#pragma once

#include "plan/rewrite.h"

namespace tammar::internal {

/// USING KEY, over the anchor's columns.
struct RecursionKeys {
  std::vector<std::string> keys;
  /// Each gives the column of its name, from all of a key's rows in the order in which they were
  /// found. Any other column has the value that was found last.
  std::vector<NamedAggregate> aggregates;
};

/// Gives the tables that a step can read, and then takes the step.
class RecursionBuilder {
 public:
  /// Throws a query error if a type of `anchor` is unknown.
  RecursionBuilder(std::string name, PlanPtr anchor, bool is_distinct,
                   const RecursionKeys& keys = {});

  /// These two have the anchor's names.
  PlanPtr Working() const { return ScanPlan(node_.working); }
  PlanPtr Recurring() const { return ScanPlan(node_.recurring); }
  bool IsReadBy(const PlanPtr& plan) const;

  /// `step` has as many columns as the anchor, and they are cast to the anchor's types.
  PlanPtr Finish(const PlanPtr& step) const;

 private:
  PlanPtr Groups(const RecursionKeys& keys);

  RecursiveNode node_;
  PlanPtr anchor_;
  PlanPtr groups_;
};

/// The node's tables that are set.
std::vector<TablePtr> TablesOf(const RecursiveNode& node);

/// Whether it is one of those of some RecursiveNode.
bool IsPlaceholder(const Table& table);

/// Another placeholder, with further columns.
TablePtr Widened(const Table& placeholder, const Schema& added);

bool HasRecursion(const PlanPtr& plan);

/// The nodes of `root` that read a table of a recursion above them, and so differ between rounds.
PlanSet NodesThatVary(const PlanPtr& root);

}  // namespace tammar::internal
