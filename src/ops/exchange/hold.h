#pragma once

#include "graph/operator.h"

namespace tammar::internal {

struct HoldOptions {
  /// If not, the exchange is planned from its other input.
  bool reports = true;
  /// It reports at the end of its input, or once it has seen more than either of these.
  size_t byte_limit = SIZE_MAX;
  size_t row_limit = SIZE_MAX;
  /// The columns to sample, and the least number of rows that the sample has if there are as many.
  std::vector<std::string> sampled;
  size_t sample_rows = 0;
};

/// The last operator before an adaptive exchange (graph/adaptive.h). It holds its rows, on disk if
/// it must, until the exchange is planned. From then on they pass, in their order.
OperatorSpecPtr HoldSpec(HoldOptions options);

}  // namespace tammar::internal
