// A scan of a table in storage, as the runtime sees it.
#pragma once

#include "storage/client/host_scan.h"

namespace tammar::internal::storage {

/// Returns a source that reads `hosts`, whose rows have the schema `given`. They are offered the
/// runtime filters of `request`. The client then applies `rest`, which is what remains of
/// `request`.
SourceSpecPtr StorageScan(TablePtr table, std::vector<HostScan> hosts, SchemaPtr given,
                          ScanRequest request, ScanRequest rest);

}  // namespace tammar::internal::storage
