// Compares rows by their keys, which must be in comparable form (core/comparable.h).
#pragma once

#include <span>

#include "core/column.h"

namespace tammar::internal {

/// The direction of one sort key.
struct SortOrder {
  bool descending = false;
  bool nulls_first = false;
};

/// Compares a[i] with b[j] as CompareRows does, for one key whose values have the C++ type T.
template <class T>
int CompareValues(const Vector& a, size_t i, const Vector& b, size_t j, SortOrder order) {
  const bool is_valid = a.IsValid(i);
  if (is_valid != b.IsValid(j)) return is_valid == order.nulls_first ? 1 : -1;
  const T& x = a.values<T>()[i];
  const T& y = b.values<T>()[j];
  if (!is_valid || SqlEqual(x, y)) return 0;
  return SqlLess(x, y) == order.descending ? 1 : -1;
}

/// Returns a negative number, zero or a positive number as row `i` of `a` sorts before, with or
/// after row `j` of `b`. Each key has its entry in `orders`.
int CompareRows(std::span<const Column> a, size_t i, std::span<const Column> b, size_t j,
                std::span<const SortOrder> orders);

/// Sets changes[i] to 1 if row i of `keys` differs from row i - 1, and to 0 if not. Row 0 always
/// counts as a change. Nulls equal each other.
void FlagChanges(std::span<const Column> keys, size_t rows, uint8_t* changes);

}  // namespace tammar::internal
