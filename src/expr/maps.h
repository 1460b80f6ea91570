#pragma once

#include "expr/nested.h"

namespace tammar::internal {

/// Like JoinLists, for the entries of maps. It checks that each map's keys are distinct and not
/// null. A row that breaks this rule is a data error, or becomes null in the mode kTry.
Column JoinMaps(const Type& type, const Lists& entries, std::span<const Column> nulls_from,
                CastMode mode = CastMode::kStrict);

}  // namespace tammar::internal
