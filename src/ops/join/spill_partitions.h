#pragma once

#include <optional>

#include "core/builder.h"
#include "graph/context.h"

namespace tammar::internal {

/// One channel's share of one side of a join, on disk, split by the hash of the keys. One thread
/// writes; after Flush any number may read.
class SpillPartitions {
 public:
  static constexpr uint32_t kCount = 32;

  explicit SpillPartitions(RunContext& run) : run_(run), file_(run.NewSpillFile()) {}

  void Add(const Batch& batch, std::span<const Column> keys);
  void Flush();

  const std::vector<SpilledBatch>& partition(size_t number) const { return written_[number]; }
  Batch Read(const SpilledBatch& batch) const { return file_->Read(batch); }

 private:
  void Write(size_t partition);

  RunContext& run_;
  std::unique_ptr<SpillFile> file_;
  std::vector<std::optional<BatchBuilder>> buffers_{kCount};
  std::vector<std::vector<SpilledBatch>> written_{kCount};
};

}  // namespace tammar::internal
