#pragma once

#include "graph/context.h"
#include "ops/aggregate/ranked.h"
#include "ops/window/frames.h"

namespace tammar::internal {

/// Frames as ranked groups. Going from one frame to the next takes logarithmic time for each row
/// that enters or leaves.
class SlidingRanks final : public RankedGroups {
 public:
  /// `all_values` has no nulls. `frames` and `run` outlive it.
  SlidingRanks(Column all_values, const Frames& frames, bool is_distinct, const RunContext& run);

  size_t Open(size_t group) override;
  uint32_t RowAt(size_t rank) override;
  uint32_t MostFrequent(bool prefers_greatest) override;

 private:
  // Covers a range of the distinct values, in a complete binary tree whose root is node 1.
  struct Node {
    uint32_t total = 0;
    uint32_t most = 0;
  };

  void Change(Frame rows, int by);

  const Frames& frames_;
  bool is_distinct_;
  const RunContext& run_;
  std::vector<uint32_t> value_of_row_;
  std::vector<uint32_t> row_of_value_;
  std::vector<uint32_t> counts_;
  size_t leaves_;
  std::vector<Node> tree_;
  Frame open_{};
};

}  // namespace tammar::internal
