// Gram and covariance matrices: the sums of products of all pairs of columns, in one pass.
#pragma once

#include "graph/operator.h"

namespace tammar::internal {

/// The state has a double for each pair of columns, which limits their number.
inline constexpr size_t kMaxGramianColumns = 4096;

struct GramianOptions {
  std::vector<std::string> columns;
  /// What to subtract from each column. If empty, the columns' means are subtracted and the sums
  /// are divided by the number of rows. That gives the covariance, which is null without rows.
  std::vector<double> shifts;
};

/// The one column of PartialGramianSpec's output.
Field GramianStateField();

/// Takes `columns` as doubles, and skips rows with a null. Emits the channel's state when its input
/// ends.
OperatorSpecPtr PartialGramianSpec(GramianOptions options);
/// Takes the states of all channels, and emits the matrix, with a row and a column for each of
/// `columns`.
OperatorSpecPtr FinalGramianSpec(GramianOptions options);

}  // namespace tammar::internal
