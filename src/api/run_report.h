#pragma once

#include "tammar/run_stats.h"

namespace tammar::internal {

/// A table of rows, time and memory for each operator, and then the totals.
std::string ReportRun(const RunStats& stats);

}  // namespace tammar::internal
