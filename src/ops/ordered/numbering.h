#pragma once

#include "graph/operator.h"

namespace tammar::internal {

/// Appends `column`, a BIGINT that counts a channel's rows from 0.
OperatorSpecPtr NumberRowsSpec(std::string column);

}  // namespace tammar::internal
