// Prepares the build side's batches for a join table.
#pragma once

#include "expr/evaluator.h"
#include "ops/join/join_table.h"

namespace tammar::internal {

/// Reduces a join's right input to what its table keeps: the columns that are emitted or tested,
/// and the keys. Not thread-safe.
class BuildInput {
 public:
  BuildInput(const JoinOptions& options, const Schema& input);

  const BuildLayout& layout() const { return layout_; }
  /// Returns a batch of the layout's schema. It is not compact yet.
  Batch Reduce(const Batch& batch) {
    return {layout_.schema, evaluator_->Evaluate(batch), batch.rows};
  }

 private:
  BuildLayout layout_;
  std::optional<Evaluator> evaluator_;
};

}  // namespace tammar::internal
