// Buffers a stage's output until the exchange that follows it has been planned.
#pragma once

#include "graph/operator.h"

namespace tammar::internal {

struct HoldOptions {
  /// Whether it reports statistics of its rows. If not, the exchange is planned from its other
  /// input.
  bool reports = true;
  /// It reports at the end of its input, or once it has seen more than either of these.
  size_t byte_limit = SIZE_MAX;
  size_t row_limit = SIZE_MAX;
  /// The columns to sample. The sample has at least `sample_rows` rows, if the input has that many.
  std::vector<std::string> sampled;
  size_t sample_rows = 0;
};

/// The last operator before an adaptive exchange (graph/adaptive.h). It holds its rows, on disk if
/// it must, until the exchange is planned. Then it emits them in their order, and passes later rows
/// straight through.
OperatorSpecPtr HoldSpec(HoldOptions options);

}  // namespace tammar::internal
