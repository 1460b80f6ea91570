#pragma once

#include "expr/nested.h"

namespace tammar::internal {

/// As JoinLists, for the entries of maps, which may still break their rule: keys are distinct and
/// not null. A row that does is a data error, or in the mode kTry a null.
Column JoinMaps(const Type& type, const Lists& entries, std::span<const Column> nulls_from,
                CastMode mode = CastMode::kStrict);

}  // namespace tammar::internal
