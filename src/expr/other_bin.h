#pragma once

#include <optional>

#include "core/column.h"

namespace tammar::internal {

/// The key under which a histogram counts the values of no bin, as one row. Some types have none.
std::optional<Column> OtherBin(const Type& type);

}  // namespace tammar::internal
