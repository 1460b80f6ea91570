#pragma once

#include "graph/context.h"
#include "ops/window/frames.h"

namespace tammar::internal {

/// Counts how often each of the numbers from 0 occurs in a frame. Going from one frame to the next
/// takes logarithmic time for each row that enters or leaves, and so does each question.
/// Not thread-safe.
class SlidingCounts {
 public:
  /// `numbers` has one below `limit` for each row, or kNoRow for a row that does not count. With
  /// `is_distinct`, a number counts at most once. `frames` and `run` outlive this.
  SlidingCounts(std::vector<uint32_t> numbers, size_t limit, const FrameParts& frames,
                bool is_distinct, const RunContext& run);

  /// Turns to a frame, and returns how many numbers it has.
  size_t Open(size_t frame);

  size_t CountOf(uint32_t number) const { return tree_[leaves_ + number].total; }
  /// `number` may be the limit.
  size_t CountBelow(uint32_t number) const;
  /// In ascending order, from 0.
  uint32_t NumberAt(size_t rank) const;
  /// Up to `count` numbers, by descending frequency. Ties go to the least, or to the greatest.
  std::vector<uint32_t> MostFrequent(size_t count, bool prefers_greatest);
  /// The sum of c * log2(c) over all counts c.
  double SumOfCountLogs();

 private:
  // Covers a range of the numbers, in a complete binary tree whose root is node 1.
  struct Node {
    uint32_t total = 0;
    uint32_t most = 0;
  };

  void Change(Frame rows, int by);
  uint32_t WeightOf(uint32_t number) const;
  void SetLeaf(uint32_t number, uint32_t weight);

  std::vector<uint32_t> numbers_;
  const FrameParts& frames_;
  bool is_distinct_;
  const RunContext& run_;
  std::vector<uint32_t> counts_;
  size_t leaves_;
  std::vector<Node> tree_;
  // By node, once it has been asked for. A running total would gather rounding errors.
  std::vector<double> count_logs_;
  Frames open_;  // By part.
};

}  // namespace tammar::internal
