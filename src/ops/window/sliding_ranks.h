// Lets functions such as median and mode run over window frames.
#pragma once

#include "ops/aggregate/ranked.h"
#include "ops/window/sliding_counts.h"

namespace tammar::internal {

/// Presents each frame as a ranked group. The values are numbered in their order once, and
/// SlidingCounts follows the frames.
class SlidingRanks final : public RankedGroups {
 public:
  /// `all_values` has no nulls. `frames` and `run` must outlive it.
  SlidingRanks(Column all_values, const FrameSegments& frames, bool is_distinct,
               const RunContext& run);

  size_t Open(size_t group) override;
  uint32_t RowAt(size_t rank) override { return row_of_value_[counts_->NumberAt(rank)]; }
  Column Values() override { return values_; }
  void VisitRuns(const std::function<void(Run)>& visit) override;
  std::vector<size_t> MostFrequent(size_t count, bool prefers_greatest) override;
  double SumOfCountLogs() override { return counts_->SumOfCountLogs(); }

 private:
  Column values_;
  std::vector<uint32_t> row_of_value_;
  std::optional<SlidingCounts> counts_;
  size_t size_ = 0;
};

}  // namespace tammar::internal
