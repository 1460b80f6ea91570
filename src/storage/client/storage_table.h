// A table in storage, as the planner sees it.
#pragma once

#include "io/table.h"
#include "storage/client/connection.h"

namespace tammar::internal::storage {

/// Returns a RemoteTable that concatenates the tables called `name` in the connections' current
/// catalogs. Columns are matched as in UNION ALL BY NAME. Once a host's table has changed, reading
/// it is an I/O error.
TablePtr OpenStorageTable(const std::vector<ConnectionPtr>& connections, const std::string& name);

}  // namespace tammar::internal::storage
