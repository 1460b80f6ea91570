#pragma once

#include "expr/node.h"

namespace tammar::internal {

/// equi_width_bins(min, max, count, nice): the upper ends of bins of one width, in ascending order.
/// With `nice`, the width and the last end are round numbers, and the count is only a guide.
NodePtr BindEquiWidthBins(const Nodes& args);

}  // namespace tammar::internal
