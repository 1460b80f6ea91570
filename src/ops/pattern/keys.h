#pragma once

#include "core/batch.h"
#include "ops/aggregate/group_table.h"

namespace tammar::internal::pattern {

/// Numbers the values of any number of key columns from 0. Not thread-safe.
class KeyNumbers {
 public:
  KeyNumbers(const std::vector<std::string>& keys, const Schema& input, bool collide)
      : columns_(input.IndicesOf(keys)) {
    std::vector<Type> types;
    types.reserve(keys.size());
    for (const size_t column : columns_) types.push_back(input[column].type);
    if (!types.empty()) table_.emplace(types, collide);
  }

  size_t size() const { return table_ ? table_->size() : 1; }
  size_t bytes() const { return table_ ? table_->bytes() : 0; }

  /// The number of each row's key, until the next call. `batch` has rows.
  const uint32_t* Assign(const Batch& batch) {
    if (!table_) {
      zeros_.resize(batch.rows);
      return zeros_.data();
    }
    std::vector<Column> keys;
    keys.reserve(columns_.size());
    for (const size_t column : columns_) keys.push_back(batch.columns[column]);
    return table_->Assign(keys);
  }

 private:
  std::vector<size_t> columns_;
  std::optional<GroupTable> table_;
  std::vector<uint32_t> zeros_;
};

}  // namespace tammar::internal::pattern
