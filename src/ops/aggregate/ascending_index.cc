#include "ops/aggregate/ascending_index.h"

#include <algorithm>
#include <ranges>

#include "ops/common/column_access.h"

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
    ++searches_;
    if (searches_ > kFreeSearches + (rows_ + row) / kRowsPerSearch) return std::nullopt;
    const T key = keys[row];
    auto next = segments_.upper_bound(key);
    if (next != segments_.begin()) {
      Segment& before = std::prev(next)->second;
      const auto candidates = std::views::iota(before.begin, before.end);
      const uint32_t at = before.begin + (std::ranges::lower_bound(candidates, key, {}, key_of) -
                                          candidates.begin());
      if (at < before.end && key_of(at) == key) {
        for (; row < rows && keys[row] == key; ++row) ids[row] = at;
        continue;
      }
      if (at < before.end) {
        // The new key falls inside a segment, which is split to make room for it.
        next = segments_.emplace_hint(next, key_of(at), Segment{at, before.end});
        before.end = at;
      }
    }
    // A new segment takes rows while they ascend and stay below the next segment.
    const int64_t greatest = next == segments_.end() ? INT64_MAX : next->first - 1;
    const uint32_t first = groups + count;
    fresh[count] = row;
    ++count;
    ids[row] = first;
    ++row;
    for (T previous = key; row < rows && keys[row] >= previous && keys[row] <= greatest; ++row) {
      const bool is_new = keys[row] != previous;
      previous = keys[row];
      fresh[count] = row;
      count += is_new;
      ids[row] = groups + count - 1;
    }
    segments_.emplace_hint(next, key, Segment{first, groups + count});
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
