#pragma once

#include "io/table.h"

namespace tammar::internal {

/// Rows that an earlier run has computed. Their order, and how they fall into work items, may
/// depend on that run's threads and workers.
class ComputedTable : public Table {};

}  // namespace tammar::internal
