#pragma once

#include <optional>

#include "core/builder.h"
#include "graph/context.h"

namespace tammar::internal {

/// Batches of one schema on disk. It keeps their files alive.
class SpilledRows {
 public:
  void Write(const std::shared_ptr<SpillFile>& file, const Batch& batch);
  void Add(const SpilledRows& other);

  size_t rows() const { return rows_; }
  size_t batches() const { return batches_.size(); }
  Batch Read(size_t batch) const { return batches_[batch].first->Read(batches_[batch].second); }

 private:
  std::vector<std::pair<std::shared_ptr<SpillFile>, SpilledBatch>> batches_;
  size_t rows_ = 0;
};

/// One channel's share of one side of a join, on disk, split by the hash of the keys. One thread
/// writes; after Flush any number may read.
class SpillPartitions {
 public:
  static constexpr uint32_t kCount = 32;

  /// Each `level` splits in another way.
  explicit SpillPartitions(RunContext& run, uint32_t level = 0)
      : run_(run), level_(level), file_(run.NewSpillFile()) {}

  /// Without keys, all rows go to one partition.
  void Add(const Batch& batch, std::span<const Column> keys);
  void Flush();

  const SpilledRows& partition(size_t number) const { return written_[number]; }
  SpilledRows All() const;

 private:
  void Write(size_t partition);

  RunContext& run_;
  uint32_t level_;
  std::shared_ptr<SpillFile> file_;
  std::vector<std::optional<BatchBuilder>> buffers_{kCount};
  std::vector<SpilledRows> written_{kCount};
};

}  // namespace tammar::internal
