// Row numbers, which give rows an order that later operators can restore.
#pragma once

#include "graph/operator.h"

namespace tammar::internal {

/// Appends `column`, a BIGINT that counts a channel's rows from 0. With `by_item`, the rows of each
/// ChannelContext::origin are counted separately, from that origin times 2^36.
OperatorSpecPtr NumberRowsSpec(std::string column, bool by_item);

}  // namespace tammar::internal
