#include "ops/window/sliding_counts.h"

#include "ops/aggregate/ranked.h"
#include "ops/common/column_access.h"

namespace tammar::internal {

SlidingCounts::SlidingCounts(std::vector<uint32_t> numbers, size_t limit,
                             const FrameSegments& frames, bool is_distinct, const RunContext& run)
    : numbers_(std::move(numbers)),
      frames_(frames),
      is_distinct_(is_distinct),
      run_(run),
      counts_(limit),
      leaves_(std::bit_ceil(limit)),
      tree_(2 * leaves_),
      open_(frames.size()) {}

uint32_t SlidingCounts::WeightOf(uint32_t number) const {
  return is_distinct_ ? std::min(counts_[number], 1U) : counts_[number];
}

void SlidingCounts::SetLeaf(uint32_t number, uint32_t weight) {
  const size_t leaf = leaves_ + number;
  tree_[leaf] = {weight, weight};
  for (size_t node = leaf / 2; node > 0; node /= 2) {
    const Node left = tree_[2 * node];
    const Node right = tree_[2 * node + 1];
    tree_[node] = {left.total + right.total, std::max(left.most, right.most)};
  }
  if (count_logs_.empty()) return;
  count_logs_[leaf] = CountLog(weight);
  for (size_t node = leaf / 2; node > 0; node /= 2) {
    count_logs_[node] = count_logs_[2 * node] + count_logs_[2 * node + 1];
  }
}

void SlidingCounts::Change(Frame rows, int by) {
  for (uint32_t row = rows.begin; row < rows.end; ++row) {
    run_.CheckCancelled();
    const uint32_t number = numbers_[row];
    if (number == kNoRow) continue;
    counts_[number] += by;
    SetLeaf(number, WeightOf(number));
  }
}

size_t SlidingCounts::Open(size_t frame) {
  const auto change_outside = [this](Frame rows, Frame other, int by) {
    Change({rows.begin, std::clamp(other.begin, rows.begin, rows.end)}, by);
    Change({std::clamp(other.end, rows.begin, rows.end), rows.end}, by);
  };
  for (size_t segment = 0; segment < open_.size(); ++segment) {
    const Frame next = frames_[segment][frame];
    change_outside(open_[segment], next, -1);
    change_outside(next, open_[segment], 1);
    open_[segment] = next;
  }
  return tree_[1].total;
}

size_t SlidingCounts::CountBelow(uint32_t number) const {
  if (number == leaves_) return tree_[1].total;
  size_t count = 0;
  for (size_t node = leaves_ + number; node > 1; node /= 2) {
    if (node % 2 == 1) count += tree_[node - 1].total;
  }
  return count;
}

uint32_t SlidingCounts::NumberAt(size_t rank) const {
  size_t node = 1;
  while (node < leaves_) {
    node *= 2;
    if (rank < tree_[node].total) continue;
    rank -= tree_[node].total;
    ++node;
  }
  return node - leaves_;
}

std::vector<uint32_t> SlidingCounts::MostFrequent(size_t count, bool prefers_greatest) {
  std::vector<uint32_t> found;
  while (found.size() < count && tree_[1].total > 0) {
    size_t node = 1;
    while (node < leaves_) {
      const size_t preferred = 2 * node + (prefers_greatest ? 1 : 0);
      node = tree_[preferred].most == tree_[node].most ? preferred : preferred ^ 1;
    }
    found.push_back(node - leaves_);
    if (count == 1) return found;
    SetLeaf(found.back(), 0);
  }
  for (const uint32_t number : found) SetLeaf(number, WeightOf(number));
  return found;
}

double SlidingCounts::SumOfCountLogs() {
  if (count_logs_.empty()) {
    count_logs_.resize(tree_.size());
    for (size_t node = tree_.size() - 1; node > 0; --node) {
      count_logs_[node] = node >= leaves_ ? CountLog(tree_[node].total)
                                          : count_logs_[2 * node] + count_logs_[2 * node + 1];
    }
  }
  return count_logs_[1];
}

}  // namespace tammar::internal
