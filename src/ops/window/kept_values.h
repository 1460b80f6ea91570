#pragma once

#include "ops/window/frames.h"

namespace tammar::internal {

/// KeepRows for a large partition: some of its rows' values, on disk. Not thread-safe.
class KeptValues {
 public:
  /// Gives a block's kept values, and which rows they are, or null for all.
  using Keep = std::function<std::pair<Batch, IndicesPtr>(const Batch& block)>;

  /// `partition` must outlive this.
  KeptValues(const LargePartition& partition, const Keep& keep);
  /// The first of what `evaluator` gives, with or without its nulls.
  static std::shared_ptr<KeptValues> OfFirst(const LargePartition& partition, Evaluator& evaluator,
                                             bool drops_nulls);

  const PagedRows& values() const { return values_; }
  /// Makes the frames count only the rows that are kept.
  void Renumber(std::span<Frames> parts) const;

 private:
  PagedRows values_;
  PagedRows kept_before_;  // By row, and for the end.
};

}  // namespace tammar::internal
