// The rows that unfinished matches may still need.
#pragma once

#include "core/builder.h"
#include "core/memory_budget.h"
#include "expr/evaluator.h"
#include "ops/pattern/formula.h"

namespace tammar::internal::pattern {

/// The number of a row in a RowStore.
using Slot = uint32_t;
using Slots = std::vector<Slot>;
/// The slot that stands for no row. It holds a null in every column.
inline constexpr Slot kNoRow = 0;

/// Holds copies of the rows that the keys of one channel may still need, in the order of their
/// arrival. Each row has some bytes of *notes* for the search to use, which start as 0. Not
/// thread-safe.
class RowStore {
 public:
  RowStore(SchemaPtr schema, size_t note_bytes);

  const Schema& schema() const { return *schema_; }
  size_t size() const { return size_; }
  size_t bytes() const;

  /// Adds a column that is computed from each row, and returns its index. Its type must not be
  /// nested. It is null for all rows of a batch on which `value` raises an error. Call it only
  /// before the first Append.
  size_t Derive(const ExprPtr& value);

  /// `batch` has the store's schema. Returns the slot of its first row; the others follow.
  Slot Append(const Batch& batch);

  /// Returns a copy of these rows' values, which does not depend on the store.
  Column Gather(size_t column, std::span<const Slot> slots) const;
  /// Returns the values of a term that is a column, or that tells whether a row exists.
  Column Read(const Term& term, std::span<const Slot> slots) const;
  /// A column's values by slot, until the store changes. Its type must not be nested.
  const ColumnBuilder& values(size_t column) const { return columns_[column].flat; }
  uint8_t& note(Slot slot, size_t index) { return notes_[slot * note_bytes_ + index]; }

  /// Whether enough rows have come since the last Keep to pay for another, which takes `effort`
  /// steps beyond the copying.
  bool is_due_for_sweep(size_t effort) const { return size_ > 2 * kept_ + effort; }
  /// Drops all rows but those in `lists`, and changes the lists to their rows' new slots.
  void Keep(std::span<const std::span<Slot>> lists);

 private:
  struct Stored {
    explicit Stored(const Type& type);
    void Append(const Column& column);
    Column Gather(std::span<const Slot> slots) const;

    ColumnBuilder flat;
    // A builder of nested values cannot be read while it grows, so each batch of those stays a
    // separate segment.
    std::vector<Column> segments;
    Slots segment_ends;
    size_t segment_bytes = 0;
  };

  SchemaPtr schema_;
  size_t note_bytes_;
  std::vector<Stored> columns_;
  std::vector<Evaluator> derived_;
  std::vector<uint8_t> notes_;
  size_t size_ = 1;
  size_t kept_ = 0;
};

/// Throws a resources error if `bytes` is past the memory limit. It is needed because the state of
/// the keys that a pattern holds cannot spill.
void CheckRoom(const MemoryBudget& budget, size_t bytes);

}  // namespace tammar::internal::pattern
