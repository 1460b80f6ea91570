#pragma once

#include "io/table.h"

namespace tammar::internal {

/// The base of tables whose rows an earlier run has computed. The order of the rows, and how they
/// are divided into work items, may depend on that run's threads and workers.
class ComputedTable : public Table {};

}  // namespace tammar::internal
