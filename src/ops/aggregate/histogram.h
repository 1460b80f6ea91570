// The result type that the two forms of histogram share.
#pragma once

#include "ops/common/flat_lists.h"

namespace tammar::internal {

/// For each list of `keys`, makes a map from those keys to their `counts`. Map i is null unless
/// is_filled[i].
Column CountMaps(const FlatLists& keys, std::span<const size_t> counts,
                 const std::vector<bool>& is_filled);

}  // namespace tammar::internal
