// Says in Acero what a subplan means in the engine.
#pragma once

#include "io/remote_table.h"
#include "storage/acero.h"
#include "storage/catalog.h"

namespace tammar::internal::storage {

/// The result has the subplan's columns and then its aggregates, in types that cast to the engine's
/// without loss. Nothing if Acero might give other values, or fail where the engine would not.
std::optional<acero::Declaration> Translate(const TableInfo& table, const Subplan& subplan);

}  // namespace tammar::internal::storage
