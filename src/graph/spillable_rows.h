#pragma once

#include <optional>
#include <variant>

#include "core/builder.h"
#include "core/spill_file.h"

namespace tammar::internal {

using SpillFilePtr = std::shared_ptr<SpillFile>;

/// The rows that an operator holds: a sequence of batches, each in memory or on disk. Where a batch
/// lies does not change what is read. It owns its rows, and keeps their files alive.
///
/// Appended rows gather in an open batch, which can be read once it is sealed. One thread changes
/// it; while none does, any number may read.
class SpillableRows {
 public:
  /// Copies rows into the open batch. Rows of another schema begin a new one.
  void Append(const Batch& batch);
  void Append(const Batch& batch, std::span<const uint32_t> rows);
  void Seal();
  /// Adds the sealed batches of `other`, without copying rows.
  void Extend(const SpillableRows& other);

  /// Seals, and moves all that is in memory to `file`.
  void Spill(const SpillFilePtr& file);
  /// Spills, and adds `batch` on disk.
  void Write(const Batch& batch, const SpillFilePtr& file);

  size_t rows() const { return sealed_rows_ + open_rows(); }
  size_t open_rows() const { return open_ ? open_->rows() : 0; }
  /// The bytes that are in memory.
  size_t bytes() const { return sealed_bytes_ + (open_ ? open_->bytes() : 0); }
  /// How many sealed batches there are.
  size_t batches() const { return entries_.size() - first_; }

  /// Returns a sealed batch, counted from the first that has not been taken. Its columns are flat.
  Batch Read(size_t number) const;
  /// Reads the first batch, and drops it.
  Batch TakeFirst();
  /// All rows as one batch, which has no schema if nothing was added. It leaves this empty.
  Batch TakeAll();

 private:
  struct Entry {
    std::variant<Batch, SpilledBatch> rows;
    size_t bytes = 0;
    SpillFilePtr file;
  };

  BatchBuilder& OpenFor(const SchemaPtr& schema);

  std::vector<Entry> entries_;
  // The entries before this one have been taken.
  size_t first_ = 0;
  // The entries before this one have been taken, or are on disk.
  size_t first_in_memory_ = 0;
  size_t sealed_rows_ = 0;
  size_t sealed_bytes_ = 0;
  std::optional<BatchBuilder> open_;
};

}  // namespace tammar::internal
