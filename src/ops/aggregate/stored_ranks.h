// Ranks the values of one group on disk.
#pragma once

#include <optional>

#include "core/builder.h"
#include "core/spill_file.h"
#include "graph/context.h"
#include "ops/aggregate/ranked.h"

namespace tammar::internal {

/// Ranks one group whose values do not fit in memory. It is filled with sorted values, and then
/// opened.
class StoredRanks final : public RankedGroups {
 public:
  /// `run` must outlive it.
  StoredRanks(const Type& value_type, RunContext& run);

  /// Appends `values`, which continue the ascending order, with nulls last. Each occurs as often as
  /// `counts` says, or once if that is a null pointer.
  void Append(const Column& values, const Column* counts);

  size_t Open(size_t /*group*/) override { return size_; }
  uint32_t RowAt(size_t rank) override;
  Column Values() override;
  Value ValueAt(size_t rank) override { return Value::At(ColumnAt(rank), 0); }
  void VisitRuns(const std::function<void(Run)>& visit) override;

 private:
  // Reads a block into `block_`, unless it is there already.
  void Load(size_t block);
  // Returns the value of this rank, as one row.
  Column ColumnAt(size_t rank);

  const RunContext& run_;
  std::unique_ptr<SpillFile> file_;
  // The blocks hold each distinct value once, with the rank at which its run starts.
  SchemaPtr schema_;
  std::vector<SpilledBatch> blocks_;
  std::vector<size_t> first_ranks_;  // By block.
  size_t size_ = 0;
  Column last_key_;
  std::optional<size_t> loaded_;
  Batch block_;
  // The values that RowAt has given.
  ColumnBuilder selected_;
};

}  // namespace tammar::internal
