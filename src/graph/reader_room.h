#pragma once

#include <algorithm>

#include "graph/source.h"

namespace tammar::internal {

/// How many channels of one process may read `source` at once, which is at least one. The items
/// that are being read may take a third of the memory together.
inline size_t ReadersThatFit(const SourceSpec& source, size_t memory_limit) {
  constexpr size_t kMemoryDivisor = 3;
  constexpr size_t kMinRoom = size_t{32} << 20;
  const size_t room = std::max(memory_limit / kMemoryDivisor, kMinRoom);
  return std::max<size_t>(1, room / (source.ItemBytes() + 1));
}

}  // namespace tammar::internal
