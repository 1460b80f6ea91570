// Moves timestamps between UTC and the clocks of a zone: a name such as Europe/Berlin, or an offset
// such as +05:30. An unknown zone is a query error.
#pragma once

#include "core/column.h"

namespace tammar::internal {

/// What the clocks of `zone` show at `instants`, as timestamps of the same unit without a zone.
Column ToLocalTime(const Column& instants, const std::string& zone);

/// The inverse, as timestamps in `zone`. A time that the clocks show twice is the later instant,
/// and one that they skip is read with the offset from before the jump.
Column FromLocalTime(const Column& local, const std::string& zone);

}  // namespace tammar::internal
