// Rules out a table's parts by their bounds.
#pragma once

#include "storage/acero.h"
#include "storage/catalog.h"

namespace tammar::internal::storage {

/// The parts in which a row may pass all filters of `use`, ascending.
std::vector<int64_t> PartsThatMayMatch(const TableInfo& table, const TableUse& use);

}  // namespace tammar::internal::storage
