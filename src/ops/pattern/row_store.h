#pragma once

#include "core/builder.h"
#include "core/memory_budget.h"
#include "expr/evaluator.h"
#include "ops/pattern/formula.h"

namespace tammar::internal::pattern {

/// A row's place in a RowStore.
using Slot = uint32_t;
using Slots = std::vector<Slot>;
/// Holds a null in every column.
inline constexpr Slot kNoRow = 0;

/// Copies of the rows that the keys of one channel may still need, in the order of their arrival.
/// Each has some bytes for notes, which start as 0. Not thread-safe.
class RowStore {
 public:
  RowStore(SchemaPtr schema, size_t note_bytes);

  const Schema& schema() const { return *schema_; }
  size_t size() const { return size_; }
  size_t bytes() const;

  /// Adds a column, of a type that is not nested, and returns its index. It is null for all rows of
  /// a batch on which `value` raises an error. Only before the first Append.
  size_t Derive(const ExprPtr& value);

  /// `batch` has the store's schema. Returns the slot of its first row; the others follow.
  Slot Append(const Batch& batch);

  /// A copy that does not depend on the store.
  Column Gather(size_t column, std::span<const Slot> slots) const;
  /// For a term that is a column or tells whether a row exists.
  Column Read(const Term& term, std::span<const Slot> slots) const;
  /// By slot, until the next change. Not for nested types.
  const ColumnBuilder& values(size_t column) const { return columns_[column].flat; }
  uint8_t& note(Slot slot, size_t index) { return notes_[slot * note_bytes_ + index]; }

  /// Whether enough rows have come since the last Keep to pay for `effort` steps more.
  bool is_due_for_sweep(size_t effort) const { return size_ > 2 * kept_ + effort; }
  /// Drops all rows but those in `lists`, and changes the lists to their rows' new slots.
  void Keep(std::span<const std::span<Slot>> lists);

 private:
  struct Stored {
    explicit Stored(const Type& type);
    void Append(const Column& column);
    Column Gather(std::span<const Slot> slots) const;

    ColumnBuilder flat;
    // A builder cannot be read while it grows nested values, so those stay in pieces.
    std::vector<Column> pieces;
    Slots piece_ends;
    size_t piece_bytes = 0;
  };

  SchemaPtr schema_;
  size_t note_bytes_;
  std::vector<Stored> columns_;
  std::vector<Evaluator> derived_;
  std::vector<uint8_t> notes_;
  size_t size_ = 1;
  size_t kept_ = 0;
};

/// The keys that a pattern holds do not spill, so this throws if their `bytes` are past the limit.
void CheckRoom(const MemoryBudget& budget, size_t bytes);

}  // namespace tammar::internal::pattern
