#pragma once

#include "io/parquet/scan_plan.h"

namespace tammar::internal::pq {

/// One channel's reader. It takes a row group in windows of rows: each filter decodes its columns
/// for the rows that are left, and the other columns are decoded for those that pass them all.
/// `plan` must outlive it.
std::unique_ptr<Source> OpenScanSource(const ScanPlan& plan, ChannelContext& context);

}  // namespace tammar::internal::pq
