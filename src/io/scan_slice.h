#pragma once

#include "graph/source.h"

namespace tammar::internal {

/// Consecutive work items of a scan.
struct ItemRange {
  size_t first = 0;
  size_t count = 0;
};

/// Returns a scan of only the work items in `range`, renumbered from 0. Any channel may take any of
/// them.
SourceSpecPtr ScanSlice(SourceSpecPtr scan, ItemRange range);

}  // namespace tammar::internal
