#pragma once

#include "graph/operator.h"

namespace tammar::internal {

/// Appends `column`, a BIGINT that counts a channel's rows from 0. With `by_item`, it counts those
/// of each ChannelContext::origin apart, from a multiple of 2^36.
OperatorSpecPtr NumberRowsSpec(std::string column, bool by_item);

}  // namespace tammar::internal
