// Key numbers for the streaming operators that keep state by key.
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
  /// Takes all numbers that are still in use. It may forget the other keys, and then updates
  /// `numbers` to match.
  void Retain(std::span<uint32_t> numbers);

  /// Returns the keys of a batch of the input, in comparable form.
  std::vector<Column> Of(const Batch& batch) const;
  /// Returns the keys that have numbers, by number and in comparable form. They are valid until the
  /// next change.
  std::vector<Column> All() const;
  /// The same, in the form of KeyedOperator::HeldKeys.
  std::vector<std::vector<Column>> Tables() const;

  size_t size() const { return table_ ? table_->size() : 1; }
  size_t bytes() const { return table_ ? table_->bytes() : 0; }

 private:
  const Settings& settings_;
  std::vector<size_t> columns_;
  std::optional<GroupTable> table_;
};

/// Rows sorted by their key numbers, with a counting sort. Each key's rows keep their order.
struct RowsByKey {
  /// All `numbers` are below `keys`.
  RowsByKey(std::span<const uint32_t> numbers, size_t keys);

  /// Calls visit(begin, end) with the range of `rows` that each key has, unless that is empty.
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
