// The batches of datasets and kept tables, which outlive the run that made them.
#pragma once

#include <list>
#include <mutex>
#include <optional>

#include "core/memory_budget.h"
#include "core/spill_file.h"

namespace tammar::internal {

/// One such batch, in memory or on disk. Those in memory count towards the memory limit, and
/// together take at most half of it, so that queries have room. Thread-safe.
class HeldBatch {
 public:
  /// `batch` must pin no memory beyond its own rows. It goes to disk at once if there is no room.
  HeldBatch(Batch batch, std::shared_ptr<MemoryBudget> memory, const std::string& spill_dir);
  HeldBatch(const HeldBatch&) = delete;
  HeldBatch& operator=(const HeldBatch&) = delete;
  ~HeldBatch();

  /// Spills this process's batches, the oldest first, until they fit a limit that may be lower than
  /// it was. Returns the bytes that it spilled.
  static size_t FitLimit(size_t limit, const std::string& spill_dir);

  size_t rows() const { return rows_; }
  size_t bytes() const { return bytes_; }
  bool is_spilled() const;
  /// Returns the columns that `columns` names.
  Batch Read(const SchemaPtr& columns) const;
  const SchemaPtr& schema() const { return schema_; }

 private:
  struct Registry;

  void Spill(std::shared_ptr<SpillFile> file);

  const SchemaPtr schema_;
  const size_t rows_;
  const size_t bytes_;
  const std::shared_ptr<MemoryBudget> memory_;
  // Its place among the batches in memory. The registry's lock guards it.
  std::optional<std::list<HeldBatch*>::iterator> place_;

  mutable std::mutex mutex_;
  Reservation reservation_;
  std::vector<Column> columns_;
  // Set once the batch is spilled. Each column is written apart, so that a scan reads only those
  // that it needs.
  std::shared_ptr<SpillFile> file_;
  std::vector<SpilledBatch> spilled_;
};

using HeldBatchPtr = std::shared_ptr<const HeldBatch>;

}  // namespace tammar::internal
