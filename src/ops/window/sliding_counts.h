// An order-statistics tree over a moving frame.
#pragma once

#include "graph/context.h"
#include "ops/window/frames.h"

namespace tammar::internal {

/// Counts how often each of the numbers from 0 occurs in a frame. Going from one frame to the next
/// takes logarithmic time for each row that enters or leaves, and so does each query. Not
/// thread-safe.
class SlidingCounts {
 public:
  /// `numbers` has a number below `limit` for each row, or kNoRow for a row that does not count.
  /// With `is_distinct`, a number counts at most once. `frames` and `run` must outlive this.
  SlidingCounts(std::vector<uint32_t> numbers, size_t limit, const FrameSegments& frames,
                bool is_distinct, const RunContext& run);

  /// Makes `frame` the open one, and returns how many numbers it has.
  size_t Open(size_t frame);

  size_t CountOf(uint32_t number) const { return tree_[leaves_ + number].total; }
  /// Counts the open frame's numbers that are less than `number`, which may be the limit.
  size_t CountBelow(uint32_t number) const;
  /// Returns the open frame's number of this rank in ascending order, counted from 0.
  uint32_t NumberAt(size_t rank) const;
  /// Returns the `count` most frequent numbers, the most frequent first. Ties go to the least, or
  /// to the greatest.
  std::vector<uint32_t> MostFrequent(size_t count, bool prefers_greatest);
  /// The sum of c * log2(c) over all counts c.
  double SumOfCountLogs();

 private:
  // The sum and the maximum of the counts in a range of numbers. The nodes form a complete binary
  // tree whose root is node 1.
  struct Node {
    uint32_t total = 0;
    uint32_t most = 0;
  };

  void Change(Frame rows, int by);
  uint32_t WeightOf(uint32_t number) const;
  void SetLeaf(uint32_t number, uint32_t weight);

  std::vector<uint32_t> numbers_;
  const FrameSegments& frames_;
  bool is_distinct_;
  const RunContext& run_;
  std::vector<uint32_t> counts_;
  size_t leaves_;
  std::vector<Node> tree_;
  // By node, and empty until it is first asked for. A single running total would gather rounding
  // errors.
  std::vector<double> count_logs_;
  Frames open_;  // The open frame's range in each segment.
};

}  // namespace tammar::internal
