// What functions such as median and mode see of their groups.
#pragma once

#include "core/column.h"

namespace tammar::internal {

/// The values of each group, without nulls, in ascending order. Not thread-safe.
class RankedGroups {
 public:
  RankedGroups(Column all_values, size_t group_count)
      : values(std::move(all_values)), groups(group_count) {}
  virtual ~RankedGroups() = default;

  /// Turns to a group, and returns how many values it has. Groups are opened in ascending order.
  virtual size_t Open(size_t group) = 0;
  /// A row of `values` that holds the open group's value number `rank`, from 0.
  virtual uint32_t RowAt(size_t rank) = 0;
  /// A row that holds the open group's most frequent value: the least of them, or the greatest.
  virtual uint32_t MostFrequent(bool prefers_greatest) = 0;

  const Column values;
  const size_t groups;
};

}  // namespace tammar::internal
