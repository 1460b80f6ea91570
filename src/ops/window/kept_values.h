// The counterpart of KeepRows for a partition on disk.
#pragma once

#include "ops/window/frames.h"

namespace tammar::internal {

/// Stores on disk the values of some of a large partition's rows, such as those that are not null.
/// Not thread-safe.
class KeptValues {
 public:
  /// Gives a block's kept values, and their rows, or null if all are kept.
  using Keep = std::function<std::pair<Batch, IndicesPtr>(const Batch& block)>;

  /// `partition` must outlive this.
  KeptValues(const LargePartition& partition, const Keep& keep);
  /// Keeps the first column that `evaluator` gives, with or without its nulls.
  static std::shared_ptr<KeptValues> OfFirst(const LargePartition& partition, Evaluator& evaluator,
                                             bool drops_nulls);

  const PagedRows& values() const { return values_; }
  /// Makes the frames count only the rows that are kept.
  void Renumber(std::span<Frames> segments) const;

 private:
  PagedRows values_;
  PagedRows kept_before_;  // The number of kept rows before each row, and before the end.
};

}  // namespace tammar::internal
