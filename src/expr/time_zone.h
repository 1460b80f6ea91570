// Moves timestamps between UTC and the clocks of a zone: a name such as Europe/Berlin, or an offset
// such as +05:30. An unknown zone is a query error.
#pragma once

#include <optional>

#include "core/column.h"

namespace tammar::internal {

/// Throws that error.
void CheckZone(const std::string& zone);

/// What the clocks of `zone` show at `instants`, as timestamps of the same unit without a zone.
Column ToLocalTime(const Column& instants, const std::string& zone);

/// The inverse, as timestamps in `zone`. A time that the clocks show twice is the later instant,
/// and one that they skip is read with the offset from before the jump.
Column FromLocalTime(const Column& local, const std::string& zone);

/// FromLocalTime for one time, whose zone comes from the data; nothing if the zone is unknown.
std::optional<int64_t> InstantOf(int64_t local, TimeUnit unit, std::string_view zone);

}  // namespace tammar::internal
