// The sums of products of all pairs of columns, in one pass.
#pragma once

#include "graph/operator.h"

namespace tammar::internal {

/// The state has a double for each pair of columns.
inline constexpr size_t kMostGramianColumns = 4096;

struct GramianOptions {
  std::vector<std::string> columns;
  /// Subtracted from each column. If empty, the columns' means are, and the sums are divided by the
  /// number of rows: that is the covariance, which is null without rows.
  std::vector<double> shifts;
};

/// The one column of PartialGramianSpec's output.
Field GramianStateField();

/// Takes `columns` as doubles, and skips rows with a null. Emits a channel's state at its end.
OperatorSpecPtr PartialGramianSpec(GramianOptions options);
/// Takes all states, and emits a row and a column for each of `columns`.
OperatorSpecPtr FinalGramianSpec(GramianOptions options);

}  // namespace tammar::internal
