#pragma once

#include "graph/source.h"

namespace tammar::internal {

struct ItemRange {
  size_t first = 0;
  size_t count = 0;
};

/// Only those work items of `scan`, numbered from 0. Any channel may take any of them.
SourceSpecPtr ScanSlice(SourceSpecPtr scan, ItemRange range);

}  // namespace tammar::internal
