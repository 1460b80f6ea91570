#pragma once

#include "io/table.h"
#include "storage/client/connection.h"

namespace tammar::internal::storage {

/// A table of the connection's catalog as it is now, as a RemoteTable. Once the table has changed,
/// reading it is an I/O error.
TablePtr OpenStoredTable(const ConnectionPtr& connection, const std::string& name);

}  // namespace tammar::internal::storage
