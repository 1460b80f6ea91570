#pragma once

#include <optional>

#include "core/column.h"

namespace tammar::internal {

/// Returns, as one row, the key under which a histogram counts the values that fall into no bin.
/// Some types have no such key.
std::optional<Column> OtherBin(const Type& type);

}  // namespace tammar::internal
