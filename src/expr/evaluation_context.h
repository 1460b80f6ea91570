#pragma once

#include "expr/node.h"

namespace tammar::internal {

/// Evaluates nodes on a set of rows, and caches the results of nodes that have several users. It
/// lives for one batch, on one thread.
///
/// SQL must not evaluate a branch for rows that do not reach it, since that could raise an error.
/// Such a branch runs in a child context over just its rows, which reads its inputs and the cached
/// results through its parent without copying values:
///
///   CASE WHEN b <> 0 THEN a // b END      context        rows 0 1 2 3    evaluates b <> 0
///                                         child context  rows 0 3        evaluates a // b
class EvaluationContext {
 public:
  /// `inputs` must outlive the context. `slots` is what AssignSlots returned.
  EvaluationContext(Args inputs, size_t rows, size_t slots)
      : inputs_(inputs), rows_(rows), results_(slots) {}
  /// Makes a child context over some rows of `parent`, which must outlive it.
  EvaluationContext(EvaluationContext& parent, IndicesPtr rows);

  /// Gives a slot in the cache to each node under `roots` that has several users. Returns the
  /// number of slots.
  static size_t AssignSlots(const Nodes& roots);

  Column Evaluate(Node& node);
  /// Returns the rows for which a boolean node is true.
  IndicesPtr Select(Node& node);

 private:
  Column Input(int index);
  std::optional<Column> FindCached(int slot);
  Column SelectFromParent(const Column& column);
  Column Compute(Node& node);
  std::optional<Column> ComputeOverDictionary(Node& node);
  Column RunKernel(Node& node);
  Column EvaluateAndOr(Node& node);
  Column EvaluateBranches(Node& node);
  Column EvaluateCaseBranchless(Node& node);
  Column EvaluateTry(Node& node);
  IndicesPtr SelectAll(std::span<const NodePtr> conjuncts);
  IndicesPtr SelectAny(std::span<const NodePtr> disjuncts);

  Args inputs_;
  EvaluationContext* parent_ = nullptr;
  IndicesPtr selection_;
  size_t rows_;
  std::vector<Column> results_;
  // The indices of the parent's columns, each paired with its selected rows. Columns that share
  // indices in the parent so share them here too.
  std::vector<std::pair<IndicesPtr, IndicesPtr>> selected_indices_;
  // Set if the rows are the entries of a vector, which is then the only input.
  bool is_over_entries_ = false;
};

}  // namespace tammar::internal
