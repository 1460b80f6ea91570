// Accumulators: the per-group states that aggregate functions are made of.
#pragma once

#include <array>
#include <memory>

#include "ops/common/column_access.h"

namespace tammar::internal {

/// Says which group each row of a batch belongs to. It borrows the group numbers.
class GroupAssignment {
 public:
  static constexpr size_t kFewGroups = 64;
  /// With few groups, neighbouring rows add to separate copies of the state. Otherwise each
  /// addition would wait for the one before to reach memory.
  static constexpr size_t kLanes = 4;

  /// `row_groups` are all below `group_count`. `fills_new_groups` promises that each group that was
  /// added since the previous batch has a row in this one.
  GroupAssignment(std::span<const uint32_t> row_groups, size_t group_count, bool fills_new_groups)
      : ids(row_groups), groups(group_count), is_filling(fills_new_groups) {}

  /// Whether each group has enough rows in this batch to repay a copy of its state for each lane.
  bool has_few_groups() const {
    constexpr size_t kRowsPerGroup = 16;
    return groups <= kFewGroups && ids.size() >= kRowsPerGroup * groups;
  }
  /// The number of rows in each group, counted once for all callers. Requires has_few_groups().
  std::span<const uint32_t> sizes() const;

  /// Calls visit(row, lane) for every row.
  template <class Visit>
  void ForEachInLanes(Visit visit) const {
    const size_t rows = ids.size();
    size_t row = 0;
    for (; row + kLanes <= rows; row += kLanes) {
#pragma GCC unroll 4
      for (size_t lane = 0; lane < kLanes; ++lane) visit(row + lane, lane);
    }
    for (; row < rows; ++row) visit(row, 0);
  }

  const std::span<const uint32_t> ids;
  const size_t groups;
  const bool is_filling;

 private:
  mutable std::vector<uint32_t> sizes_;
};

/// Holds one state for each group. States are exported as ordinary columns, so they can be spilled
/// or sent to another channel, and merged there. Not thread-safe.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// Adds empty states until there are `groups`.
  virtual void Resize(size_t groups) = 0;
  /// Adds each row of `args` to the state of its group. Resize must have made room for the groups.
  virtual void Update(std::span<const Column> args, const GroupAssignment& rows) = 0;
  /// Adds states that Export gave. They count as coming after all rows so far.
  virtual void Merge(std::span<const Column> state, const GroupAssignment& rows) {
    Update(state, rows);
  }
  /// Appends to `out` the state columns of `count` groups from `first`. After the first call,
  /// nothing more may be added.
  virtual void Export(size_t first, size_t count, std::vector<Column>& out) = 0;
  /// The size of the states. It must depend only on the rows' values, and not on their encoding or
  /// on the allocator, so that a replay decides alike.
  virtual size_t bytes() const = 0;
};

using AccumulatorPtr = std::unique_ptr<Accumulator>;

/// Which rows are hidden from an accumulator because of their nulls. It applies to arguments and to
/// state alike.
enum class SkipNulls : uint8_t { kNever, kInAnyColumn, kInLastColumn };

/// Describes one kind of accumulator.
struct AccumulatorKind {
  /// Makes an accumulator. It gets the arguments' types or, for one that merges, as many of the
  /// state's first types, and must work with either.
  AccumulatorPtr (*make)(std::span<const Type> types);
  SkipNulls skip = SkipNulls::kInAnyColumn;
  /// Whether its state begins with columns of the types that `make` needs. If not, it is made for
  /// the types of its function's first accumulator.
  bool tells_types = true;
};

/// Calls Merge if `is_state`, and else Update. It leaves out the rows that `skip` names, and those
/// for which `filter`, which may be null, is not true.
void Feed(Accumulator& accumulator, bool is_state, std::span<const Column> columns, SkipNulls skip,
          const Column* filter, const GroupAssignment& rows);

/// Tracks which groups have had a row, since the result of the others is null. It takes no memory
/// as long as all have.
class SeenGroups {
 public:
  void Add(const GroupAssignment& rows);
  /// Copies `count` of `values`, which start at group `first`, into a column that is null for the
  /// groups without rows.
  template <class T>
  Column Export(const Type& type, const T* values, size_t first, size_t count) const {
    const auto vector = Vector::Make(type, count);
    std::copy_n(values, count, vector->template mutable_values<T>());
    ApplyNulls(first, *vector);
    return Column(vector);
  }

 private:
  void ApplyNulls(size_t first, Vector& vector) const;

  size_t all_below_ = 0;       // Every group below this has had a row.
  std::vector<uint8_t> seen_;  // A flag for each group. Empty while `all_below_` says it all.
};

/// A growing array of plain values, in the engine's memory pool.
template <class T>
class StateArray {
 public:
  void Resize(size_t size, const T& initial = T{}) {
    if (size <= size_) return;
    buffer_.Grow(size * sizeof(T), bytes());
    std::fill(data() + size_, data() + size, initial);
    size_ = size;
  }
  size_t size() const { return size_; }
  size_t bytes() const { return size_ * sizeof(T); }
  T* data() { return buffer_.as<T>(); }
  T& operator[](size_t index) { return data()[index]; }

 private:
  Buffer buffer_;
  size_t size_ = 0;
};

}  // namespace tammar::internal
