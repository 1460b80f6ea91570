// The interface through which functions such as median and mode read their groups. It lets one
// definition of each serve groups in memory, groups on disk and window frames.
#pragma once

#include <cmath>
#include <functional>

#include "core/value.h"

namespace tammar::internal {

/// Returns count * log2(count), or 0 for 0. Entropy is computed from sums of these.
inline double CountLog(size_t count) {
  return count > 1 ? static_cast<double>(count) * std::log2(static_cast<double>(count)) : 0;
}

/// Gives access by rank to the values of one group at a time. The values ascend, and nulls are left
/// out. Not thread-safe.
class RankedGroups {
 public:
  RankedGroups(Type value_type, size_t group_count)
      : type(std::move(value_type)), groups(group_count) {}
  virtual ~RankedGroups() = default;

  /// Makes `group` the open one, and returns how many values it has. Groups must be opened in
  /// ascending order.
  virtual size_t Open(size_t group) = 0;
  /// Returns a row of Values() that holds the open group's value of this rank, counted from 0.
  virtual uint32_t RowAt(size_t rank) = 0;
  /// Returns a column that has all rows that RowAt has given so far.
  virtual Column Values() = 0;
  /// Returns the open group's value of this rank. The type must not be nested.
  virtual Value ValueAt(size_t rank) { return Value::At(Values(), RowAt(rank)); }

  // The rest is only for functions that count values.

  /// A run of `count` equal values, of which the first has the rank `rank`.
  struct Run {
    size_t rank;
    size_t count;
  };
  /// Visits the open group's runs in ascending order. `visit` may call RowAt.
  virtual void VisitRuns(const std::function<void(Run)>& visit) = 0;
  /// Returns one rank for each of the `count` most frequent values, the most frequent first. Ties
  /// go to the least value, or to the greatest.
  virtual std::vector<size_t> MostFrequent(size_t count, bool prefers_greatest);
  /// The sum of CountLog over the runs.
  virtual double SumOfCountLogs();

  const Type type;
  const size_t groups;
};

}  // namespace tammar::internal
