#pragma once

#include "core/batch.h"
#include "graph/context.h"
#include "ops/aggregate/group_table.h"

namespace tammar::internal {

/// Numbers the keys of a stream from 0, and forgets those that are no longer in use. Without key
/// columns, all rows have the number 0. Not thread-safe.
class LiveKeys {
 public:
  /// `settings` must outlive it.
  LiveKeys(const Schema& input, std::span<const std::string> keys, const Settings& settings);

  /// Appends the number of each row to `numbers`.
  void Assign(const Batch& batch, std::vector<uint32_t>& numbers);
  /// Takes all numbers that are still in use, and may change them.
  void Retain(std::span<uint32_t> numbers);

  /// The keys of a batch of the input, in comparable form.
  std::vector<Column> Of(const Batch& batch) const;
  /// Those that have numbers, by number and in that form, until the next change.
  std::vector<Column> All() const;
  /// For KeyedOperator::HeldKeys.
  std::vector<std::vector<Column>> Tables() const;

  size_t size() const { return table_ ? table_->size() : 1; }
  size_t bytes() const { return table_ ? table_->bytes() : 0; }

 private:
  const Settings& settings_;
  std::vector<size_t> columns_;
  std::optional<GroupTable> table_;
};

/// Rows brought together by key. Each key's rows keep their order.
struct RowsByKey {
  /// All `numbers` are below `keys`.
  RowsByKey(std::span<const uint32_t> numbers, size_t keys);

  /// Calls visit(begin, end) with each key's places in `rows`, if it has any.
  template <class Visit>
  void ForEachKey(Visit visit) const {
    uint32_t begin = 0;
    for (const uint32_t end : ends) {
      if (end > begin) visit(begin, end);
      begin = end;
    }
  }

  IndicesPtr rows;
  std::vector<uint32_t> ends;
};

}  // namespace tammar::internal
