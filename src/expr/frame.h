#pragma once

#include "expr/node.h"

namespace tammar::internal {

/// Evaluates nodes on some rows, and remembers the results that are needed again.
class EvaluationFrame {
 public:
  /// `inputs` must outlive the frame. `slots` is what AssignSlots returned.
  EvaluationFrame(Args inputs, size_t rows, size_t slots)
      : inputs_(inputs), rows_(rows), results_(slots) {}
  /// Some rows of `parent`, which must outlive this frame.
  EvaluationFrame(EvaluationFrame& parent, IndicesPtr rows);

  /// Prepares `roots` for evaluation.
  static size_t AssignSlots(const Nodes& roots);

  Column Evaluate(Node& node);
  /// The rows for which a boolean node is true.
  IndicesPtr Select(Node& node);

 private:
  Column Input(int index);
  std::optional<Column> Recall(int slot);
  Column Narrow(const Column& column);
  Column Compute(Node& node);
  std::optional<Column> ComputeByEntry(Node& node);
  Column RunKernel(Node& node);
  Column Connective(Node& node);
  Column Choose(Node& node);
  Column Blend(Node& node);
  Column Try(Node& node);
  IndicesPtr SelectAll(std::span<const NodePtr> conjuncts);
  IndicesPtr SelectAny(std::span<const NodePtr> disjuncts);

  Args inputs_;
  EvaluationFrame* parent_ = nullptr;
  IndicesPtr selection_;
  size_t rows_;
  std::vector<Column> results_;
  // Indices of the parent's columns, each with what the selection leaves of them.
  std::vector<std::pair<IndicesPtr, IndicesPtr>> narrowed_;
  // Set if the rows are the entries of a vector, which is then the only input.
  bool is_over_entries_ = false;
};

}  // namespace tammar::internal
