// What the operators that walk keyed rows in order of time have in common.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/batch.h"
#include "ops/aggregate/group_table.h"

namespace tammar::internal {

/// Later than every time. It is the frontier of a stream that has ended.
inline constexpr Int128 kAfterAllTimes = Int128{INT64_MAX} + 1;

/// A pending batch, with the time and the key number of each row.
struct TimedBatch {
  Batch batch;
  /// Flat ordinals (graph/order.h). Null if the operator has no use for times.
  VectorPtr times;
  std::vector<uint32_t> keys;
  /// The first row that has not been processed.
  size_t next = 0;

  bool is_done() const { return next == batch.rows; }
  int64_t next_time() const { return times->values<int64_t>()[next]; }
  /// The times of all rows, or none if `times` is null.
  std::span<const int64_t> time_span() const {
    if (!times) return {};
    return {times->values<int64_t>(), batch.rows};
  }
  /// Returns the rows [first, end), which must have times.
  TimedBatch Slice(size_t first, size_t end) const;
};

/// Adds `ticks` to a time, and clamps the sum to 64 bits.
int64_t ShiftTime(int64_t time, int64_t ticks);
/// The same for each of some flat ordinals.
VectorPtr ShiftTimes(const VectorPtr& times, int64_t ticks);

/// In a join, a row whose key or time is null matches nothing. Each side's such rows get a key
/// number that no row of the other side has.
inline constexpr uint32_t kNullLeftKey = 0;
inline constexpr uint32_t kNullRightKey = 1;

/// Returns the key number of each row of one side of a join, or `null_key` if its time or a key is
/// null. New keys are added to `groups`, which is unset if the join has no keys.
std::vector<uint32_t> NumberJoinKeys(std::optional<GroupTable>& groups,
                                     std::span<const Column> keys, const Column& time,
                                     uint32_t null_key);
/// All key numbers so far are below this.
size_t CountJoinKeys(const std::optional<GroupTable>& groups);

}  // namespace tammar::internal
