// Compares rows by their keys, which must be in comparable form (core/comparable.h).
#pragma once

#include <span>

#include "core/column.h"

namespace tammar::internal {

struct SortOrder {
  bool descending = false;
  bool nulls_first = false;
};

/// As CompareRows, for values of the layout T.
template <class T>
int CompareValues(const Vector& a, size_t i, const Vector& b, size_t j, SortOrder order) {
  const bool is_valid = a.IsValid(i);
  if (is_valid != b.IsValid(j)) return is_valid == order.nulls_first ? 1 : -1;
  const T& x = a.values<T>()[i];
  const T& y = b.values<T>()[j];
  if (!is_valid || SqlEqual(x, y)) return 0;
  return SqlLess(x, y) == order.descending ? 1 : -1;
}

/// Negative, zero or positive as row `i` of `a` sorts before, with or after row `j` of `b`.
int CompareRows(std::span<const Column> a, size_t i, std::span<const Column> b, size_t j,
                std::span<const SortOrder> orders);

/// Sets changes[i] to 1 where row i of `keys` differs from row i - 1, and for row 0; else to 0.
void MarkChanges(std::span<const Column> keys, size_t rows, uint8_t* changes);

}  // namespace tammar::internal
