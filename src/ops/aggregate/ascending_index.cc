#include "ops/aggregate/ascending_index.h"

#include <algorithm>
#include <ranges>

#include "ops/aggregate/column_access.h"

namespace tammar::internal {

template <class T>
std::optional<size_t> AscendingIndex::AssignRows(std::span<const T> keys, std::span<const T> known,
                                                 uint32_t* ids, uint32_t* fresh) {
  constexpr size_t kFreeSearches = 32;
  constexpr size_t kRowsPerSearch = 64;
  const size_t rows = keys.size();
  const auto groups = static_cast<uint32_t>(known.size());
  const auto key_of = [=](uint32_t group) {
    return group < groups ? known[group] : keys[fresh[group - groups]];
  };
  uint32_t count = 0;
  for (size_t row = 0; row < rows;) {
    if (++searches_ > kFreeSearches + (rows_ + row) / kRowsPerSearch) return std::nullopt;
    const T key = keys[row];
    auto next = stretches_.upper_bound(key);
    if (next != stretches_.begin()) {
      Groups& before = std::prev(next)->second;
      const auto candidates = std::views::iota(before.begin, before.end);
      const uint32_t at = before.begin + (std::ranges::lower_bound(candidates, key, {}, key_of) -
                                          candidates.begin());
      if (at < before.end && key_of(at) == key) {
        for (; row < rows && keys[row] == key; ++row) ids[row] = at;
        continue;
      }
      if (at < before.end) {
        next = stretches_.emplace_hint(next, key_of(at), Groups{at, std::exchange(before.end, at)});
      }
    }
    const int64_t greatest = next == stretches_.end() ? INT64_MAX : next->first - 1;
    const uint32_t first = groups + count;
    fresh[count++] = row;
    ids[row++] = first;
    for (T previous = key; row < rows && keys[row] >= previous && keys[row] <= greatest; ++row) {
      const bool is_new = std::exchange(previous, keys[row]) != keys[row];
      fresh[count] = row;
      count += is_new;
      ids[row] = groups + count - 1;
    }
    stretches_.emplace_hint(next, key, Groups{first, groups + count});
  }
  rows_ += rows;
  return count;
}

std::optional<size_t> AscendingIndex::Assign(const Vector& keys, const ColumnBuilder& known,
                                             uint32_t* ids, uint32_t* fresh) {
  if (HasNulls(keys)) return std::nullopt;
  return VisitShortInteger(keys.type().layout(), [&]<class T>() {
    return AssignRows<T>({keys.values<T>(), keys.size()}, {known.values<T>(), known.size()}, ids,
                         fresh);
  });
}

}  // namespace tammar::internal
