#include "ops/aggregate/sorted_groups.h"

#include "core/comparable.h"
#include "ops/sort/sort_rows.h"

namespace tammar::internal {

SortedGroups::SortedGroups(const FinalState& state)
    : RankedGroups(state.columns[0].type(), state.groups), state_(state) {
  const Column key = ComparableForm(state.columns[0]);
  const SortOrder ascending;
  order_ = SortSegments({&key, 1}, {&ascending, 1}, state.offsets, state.run);
}

size_t SortedGroups::Open(size_t group) {
  const uint32_t* first = order_->data() + state_.offsets[group];
  const auto is_valid = [this](uint32_t row) { return state_.columns[0].IsValid(row); };
  rows_ = {first,
           std::partition_point(first, order_->begin() + state_.offsets[group + 1], is_valid)};
  if (!has_counts()) return rows_.size();
  ends_.clear();
  size_t size = 0;
  for (const uint32_t row : rows_) {
    size += state_.columns[1].At<int64_t>(row);
    ends_.push_back(size);
  }
  return size;
}

uint32_t SortedGroups::RowAt(size_t rank) {
  return rows_[has_counts() ? std::ranges::upper_bound(ends_, rank) - ends_.begin() : rank];
}

void SortedGroups::VisitRuns(const std::function<void(Run)>& visit) {
  size_t rank = 0;
  for (const size_t end : ends_) {
    visit({rank, end - rank});
    rank = end;
  }
}

}  // namespace tammar::internal
