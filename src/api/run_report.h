// The report of `explain(analyze=True)`.
#pragma once

#include "tammar/run_stats.h"

namespace tammar::internal {

/// Returns a table of each operator's rows, time and memory, followed by the totals.
std::string ReportRun(const RunStats& stats);

}  // namespace tammar::internal
