// Runs a query that the user has not asked to run, as a notebook does to show a stream.
#pragma once

#include "api/session.h"

namespace tammar::internal {

/// Returns the plan's rows, or null if running it could have a side effect or cost money: if it
/// calls user code, or reads anything but local files and rows in this process. Also returns null
/// after `seconds`. It runs in this process, and leaves no trace in the session.
ArrowTable Preview(const Session& session, const PlanPtr& plan, double seconds);

}  // namespace tammar::internal
