#pragma once

#include "ops/aggregate/lists.h"

namespace tammar::internal {

/// For each list of `keys`, a map from them to their `counts`; null unless it `is_filled`.
Column CountMaps(const ListParts& keys, std::span<const size_t> counts,
                 const std::vector<bool>& is_filled);

}  // namespace tammar::internal
