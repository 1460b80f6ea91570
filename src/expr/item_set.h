// Finds values among the items of a list, in constant time.
#pragma once

#include <vector>

#include "core/column.h"

namespace tammar::internal {

/// A column in the form in which its values are compared and hashed.
struct ItemKeys {
  explicit ItemKeys(const Column& items);

  Column values;
  std::vector<uint64_t> hashes;
};

/// A hash set of the values in one range of a column, such as the items of one list. It is reloaded
/// for each range. A null equals a null.
class ItemSet {
 public:
  explicit ItemSet(const Column& items) : keys_(items) {}

  const ItemKeys& keys() const { return keys_; }
  /// Loads the range [begin, end). This costs nothing if that range is loaded already, as for each
  /// row of a constant list.
  void Load(int64_t begin, int64_t end);
  /// Returns the position in the column at which the value at `position` of `wanted` first occurs
  /// in the range, or -1. `wanted` must be made from a column of the same type.
  int64_t Find(const ItemKeys& wanted, size_t position) const {
    return int64_t{slots_[SlotOf(wanted, position)]} - 1;
  }
  /// Whether an item of the range is the first with its value.
  bool IsFirst(int64_t position) const { return Find(keys_, position) == position; }

 private:
  size_t SlotOf(const ItemKeys& wanted, size_t position) const;

  ItemKeys keys_;
  std::pair<int64_t, int64_t> range_ = {0, 0};
  // Each slot holds an item's position plus 1, or 0 if it is empty.
  std::vector<uint32_t> slots_ = {0};
};

}  // namespace tammar::internal
