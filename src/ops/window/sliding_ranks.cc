#include "ops/window/sliding_ranks.h"

#include <array>

#include "core/comparable.h"
#include "ops/sort/sort_rows.h"

namespace tammar::internal {

SlidingRanks::SlidingRanks(Column all_values, const Frames& frames, bool is_distinct,
                           const RunContext& run)
    : RankedGroups(std::move(all_values), frames.size()),
      frames_(frames),
      is_distinct_(is_distinct),
      run_(run),
      value_of_row_(values.size()) {
  const Column key = ComparableForm(values);
  const SortOrder ascending;
  const std::array<uint32_t, 2> whole = {0, static_cast<uint32_t>(key.size())};
  const IndicesPtr order = SortSegments({&key, 1}, {&ascending, 1}, whole, run);
  const Column sorted = key.Select(order);
  std::vector<uint8_t> is_new(key.size());
  MarkChanges({&sorted, 1}, key.size(), is_new.data());
  for (size_t i = 0; i < key.size(); ++i) {
    if (is_new[i] != 0) row_of_value_.push_back((*order)[i]);
    value_of_row_[(*order)[i]] = row_of_value_.size() - 1;
  }
  counts_.resize(row_of_value_.size());
  leaves_ = std::bit_ceil(counts_.size());
  tree_.resize(2 * leaves_);
}

void SlidingRanks::Change(Frame rows, int by) {
  for (uint32_t row = rows.begin; row < rows.end; ++row) {
    run_.CheckCancelled();
    const uint32_t value = value_of_row_[row];
    counts_[value] += by;
    const uint32_t weight = is_distinct_ ? std::min(counts_[value], 1U) : counts_[value];
    size_t node = leaves_ + value;
    tree_[node] = {weight, weight};
    for (node /= 2; node > 0; node /= 2) {
      const Node left = tree_[2 * node];
      const Node right = tree_[2 * node + 1];
      tree_[node] = {left.total + right.total, std::max(left.most, right.most)};
    }
  }
}

size_t SlidingRanks::Open(size_t group) {
  const Frame next = frames_[group];
  const auto change_outside = [this](Frame rows, Frame other, int by) {
    Change({rows.begin, std::clamp(other.begin, rows.begin, rows.end)}, by);
    Change({std::clamp(other.end, rows.begin, rows.end), rows.end}, by);
  };
  change_outside(open_, next, -1);
  change_outside(next, open_, 1);
  open_ = next;
  return tree_[1].total;
}

uint32_t SlidingRanks::RowAt(size_t rank) {
  size_t node = 1;
  while (node < leaves_) {
    node *= 2;
    if (rank >= tree_[node].total) rank -= tree_[node++].total;
  }
  return row_of_value_[node - leaves_];
}

uint32_t SlidingRanks::MostFrequent(bool prefers_greatest) {
  size_t node = 1;
  while (node < leaves_) {
    const size_t preferred = 2 * node + (prefers_greatest ? 1 : 0);
    node = tree_[preferred].most == tree_[node].most ? preferred : preferred ^ 1;
  }
  return row_of_value_[node - leaves_];
}

}  // namespace tammar::internal
