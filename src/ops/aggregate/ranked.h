// What functions such as median and mode see of their groups.
#pragma once

#include <cmath>
#include <functional>

#include "core/value.h"

namespace tammar::internal {

/// c * log2(c), and 0 for 0.
inline double CountLog(size_t count) {
  return count > 1 ? static_cast<double>(count) * std::log2(static_cast<double>(count)) : 0;
}

/// The values of each group, without nulls, in ascending order. Not thread-safe.
class RankedGroups {
 public:
  RankedGroups(Type value_type, size_t group_count)
      : type(std::move(value_type)), groups(group_count) {}
  virtual ~RankedGroups() = default;

  /// Turns to a group, and returns how many values it has. Groups are opened in ascending order.
  virtual size_t Open(size_t group) = 0;
  /// A row of Values() that holds the open group's value number `rank`, from 0.
  virtual uint32_t RowAt(size_t rank) = 0;
  /// Has the rows that RowAt has given so far.
  virtual Column Values() = 0;
  /// For a type that is not nested.
  virtual Value ValueAt(size_t rank) { return Value::At(Values(), RowAt(rank)); }

  // The rest is only for functions that count values.

  /// Equal values, from `rank` on.
  struct Run {
    size_t rank;
    size_t count;
  };
  /// In ascending order. `visit` may call RowAt.
  virtual void VisitRuns(const std::function<void(Run)>& visit) = 0;
  /// A rank of each of up to `count` values, by descending frequency. Ties go to the least value,
  /// or to the greatest.
  virtual std::vector<size_t> MostFrequent(size_t count, bool prefers_greatest);
  /// The sum of CountLog over the runs.
  virtual double SumOfCountLogs();

  const Type type;
  const size_t groups;
};

}  // namespace tammar::internal
