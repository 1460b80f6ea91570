#include "ops/window/sliding_ranks.h"

#include "ops/window/sorted_rows.h"

namespace tammar::internal {

SlidingRanks::SlidingRanks(Column all_values, const FrameSegments& frames, bool is_distinct,
                           const RunContext& run)
    : RankedGroups(all_values.type(), frames[0].size()), values_(std::move(all_values)) {
  const SortedRows sorted({values_}, {SortOrder()}, run);
  for (const uint32_t start : std::span(sorted.peer_starts).first(sorted.peer_groups())) {
    row_of_value_.push_back((*sorted.rows)[start]);
  }
  counts_.emplace(sorted.peers, sorted.peer_groups(), frames, is_distinct, run);
}

size_t SlidingRanks::Open(size_t group) {
  size_ = counts_->Open(group);
  return size_;
}

void SlidingRanks::VisitRuns(const std::function<void(Run)>& visit) {
  for (size_t rank = 0; rank < size_;) {
    const size_t count = counts_->CountOf(counts_->NumberAt(rank));
    visit({rank, count});
    rank += count;
  }
}

std::vector<size_t> SlidingRanks::MostFrequent(size_t count, bool prefers_greatest) {
  std::vector<size_t> ranks;
  for (const uint32_t number : counts_->MostFrequent(count, prefers_greatest)) {
    ranks.push_back(counts_->CountBelow(number));
  }
  return ranks;
}

}  // namespace tammar::internal
