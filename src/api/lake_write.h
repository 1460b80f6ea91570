// Writes to Delta and Iceberg tables.
#pragma once

#include "api/session.h"
#include "io/lake/lake_table.h"

namespace tammar::internal {

/// Writes `rows`, which have the table's columns, and commits them with the rest of `change`. If
/// they also have kRowId, the rows that came from one file stay together. The mode comes from
/// `change`, and the partitions from the table, so `options` must set neither. Throws a
/// WriteConflict if another writer got there first.
std::vector<WrittenFile> WriteLake(Session& session, const PlanPtr& rows, const LakeTablePtr& table,
                                   LakeChange change, WriteOptions options = {});

}  // namespace tammar::internal
