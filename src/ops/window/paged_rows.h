// Random access to rows on disk.
#pragma once

#include <functional>

#include "graph/spillable_rows.h"

namespace tammar::internal {

/// Stores rows on disk in blocks of one size, so that they can be read by number. It is filled with
/// at least one batch, then sealed, and then read. Not thread-safe.
class PagedRows {
 public:
  PagedRows(SpillFilePtr file, uint32_t block_rows)
      : file_(std::move(file)), block_rows_(block_rows) {}

  void Append(const Batch& batch);
  /// These two are for a store that has one column.
  void Append(const Column& column);
  void AppendNumbers(std::span<const uint32_t> numbers);
  void Seal() { rows_.Spill(file_); }

  uint32_t size() const { return rows_.rows(); }
  uint32_t block_rows() const { return block_rows_; }
  size_t blocks() const { return rows_.batches(); }
  Batch Block(size_t number) const { return rows_.Read(number); }

  /// Reads each block that `wanted` names, once, and gives `visit` the positions in `wanted` that
  /// name it. Entries past the last block are skipped.
  using Visit = std::function<void(const Batch& block, std::span<const uint32_t> places)>;
  void VisitBlocks(std::span<const uint32_t> wanted, const Visit& visit) const;

  /// Returns the first column's values at `rows`, and null for kNoRow.
  Column Take(std::span<const uint32_t> rows) const;
  std::vector<uint32_t> TakeNumbers(std::span<const uint32_t> rows) const;

 private:
  SpillFilePtr file_;
  uint32_t block_rows_;
  SchemaPtr schema_;
  SpillableRows rows_;
};

}  // namespace tammar::internal
