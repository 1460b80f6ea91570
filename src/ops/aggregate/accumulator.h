// The running states that aggregate functions are made of.
#pragma once

#include <array>
#include <memory>

#include "ops/aggregate/column_access.h"

namespace tammar::internal {

/// The groups of a batch's rows.
class Assignment {
 public:
  static constexpr size_t kFewGroups = 64;
  /// With few groups, neighbouring rows add to separate copies of the state. Otherwise each
  /// addition would wait for the one before to reach memory.
  static constexpr size_t kLanes = 4;

  /// `fills_new_groups` promises a row for each group added since the previous batch.
  Assignment(std::span<const uint32_t> row_groups, size_t group_count, bool fills_new_groups)
      : ids(row_groups), groups(group_count), is_filling(fills_new_groups) {}

  bool has_few_groups() const { return groups <= kFewGroups && ids.size() >= 16 * groups; }
  /// The rows of each group, counted once for all callers. Only if has_few_groups().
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

/// One state for each group. Not thread-safe.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// Adds empty states until there are `groups`.
  virtual void Resize(size_t groups) = 0;
  virtual void Update(std::span<const Column> args, const Assignment& rows) = 0;
  /// Takes what Export gave, as coming after all that it has.
  virtual void Merge(std::span<const Column> state, const Assignment& rows) { Update(state, rows); }
  /// Appends the state columns of some groups to `out`. Nothing may be added afterwards.
  virtual void Export(size_t first, size_t count, std::vector<Column>& out) = 0;
  /// A function of the rows' values alone.
  virtual size_t bytes() const = 0;
};

using AccumulatorPtr = std::unique_ptr<Accumulator>;

/// The rows, of arguments and of state alike, that an accumulator is not shown.
enum class SkipNulls : uint8_t { kNever, kInAnyColumn, kInLastColumn };

struct AccumulatorKind {
  /// Takes the arguments' types, or as many of the state's first types: both must do.
  AccumulatorPtr (*make)(std::span<const Type> types);
  SkipNulls skip = SkipNulls::kInAnyColumn;
  /// Whether its state begins with columns of the types that `make` needs. If not, it is made for
  /// the types of its function's first accumulator.
  bool tells_types = true;
};

/// Updates or merges, without the rows that `skip` names or that fail `filter`, which may be null.
void Feed(Accumulator& accumulator, bool is_state, std::span<const Column> columns, SkipNulls skip,
          const Column* filter, const Assignment& rows);

/// Which groups have had a row. Free while all have.
class SeenGroups {
 public:
  void Add(const Assignment& rows);
  /// A column of `values`, which start at group `first`, with nulls for the groups without rows.
  template <class T>
  Column Export(const Type& type, const T* values, size_t first, size_t count) const {
    const auto vector = Vector::Make(type, count);
    std::copy_n(values, count, vector->template mutable_values<T>());
    MarkNulls(first, *vector);
    return Column(vector);
  }

 private:
  void MarkNulls(size_t first, Vector& vector) const;

  size_t all_below_ = 0;
  std::vector<uint8_t> seen_;  // Once it is not empty, it alone counts.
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
