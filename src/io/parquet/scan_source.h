#pragma once

#include "io/parquet/scan_plan.h"

namespace tammar::internal::pq {

/// Opens one channel's reader, which filters while it decodes; parquet_table.h explains how. `plan`
/// must outlive it.
std::unique_ptr<Source> OpenScanSource(const ScanPlan& plan, ChannelContext& context);

}  // namespace tammar::internal::pq
