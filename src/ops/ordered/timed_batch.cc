#include "ops/ordered/timed_batch.h"

#include <algorithm>

namespace tammar::internal {

namespace {

constexpr uint32_t kFirstJoinKey = kNullRightKey + 1;

}  // namespace

TimedBatch TimedBatch::Slice(size_t first, size_t end) const {
  const size_t count = end - first;
  const std::span own_keys = std::span(keys).subspan(first, count);
  return {batch.Slice(first, count),
          Column(times).Slice(first, count).Flat(),
          {own_keys.begin(), own_keys.end()}};
}

int64_t ShiftTime(int64_t time, int64_t ticks) {
  return static_cast<int64_t>(std::clamp<Int128>(Int128{time} + ticks, INT64_MIN, INT64_MAX));
}

VectorPtr ShiftTimes(const VectorPtr& times, int64_t ticks) {
  if (ticks == 0) return times;
  const auto shifted = Vector::Make(TypeId::kInt64, times->size());
  std::ranges::transform(std::span(times->values<int64_t>(), times->size()),
                         shifted->mutable_values<int64_t>(),
                         [ticks](int64_t time) { return ShiftTime(time, ticks); });
  return shifted;
}

std::vector<uint32_t> NumberJoinKeys(std::optional<GroupTable>& groups,
                                     std::span<const Column> keys, const Column& time,
                                     uint32_t null_key) {
  const size_t rows = time.size();
  std::vector<uint32_t> numbers(rows, kFirstJoinKey);
  if (groups) {
    const uint32_t* ids = groups->Assign(keys);
    for (size_t row = 0; row < rows; ++row) numbers[row] += ids[row];
  }
  const auto apply_nulls = [&](const Column& column) {
    if (column.vector()->validity() == nullptr) return;
    for (size_t row = 0; row < rows; ++row) {
      if (!column.IsValid(row)) numbers[row] = null_key;
    }
  };
  for (const Column& key : keys) apply_nulls(key);
  apply_nulls(time);
  return numbers;
}

size_t CountJoinKeys(const std::optional<GroupTable>& groups) {
  return kFirstJoinKey + (groups ? groups->size() : 1);
}

}  // namespace tammar::internal
