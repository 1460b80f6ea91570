// List columns as values and offsets, the form in which operators compute with them.
#pragma once

#include <vector>

#include "core/column.h"
#include "expr/list_access.h"

namespace tammar::internal {

/// A list column taken apart: list i is the values from offsets[i] up to offsets[i + 1].
struct FlatLists {
  Column values;
  std::vector<uint32_t> offsets;

  /// The type of `column` must be a list. A null row may have values, which then mean nothing.
  static FlatLists Of(const Column& column);
  /// With `empty_is_null`, a list without values becomes a null.
  Column ToColumn(bool empty_is_null = false) const;
  /// Returns, for each value, the list that it belongs to.
  IndicesPtr ParentIndices() const;
};

/// Returns `count` as an offset. Throws a resources error if the lists of one column cannot hold
/// that many values.
uint32_t ListEnd(size_t count);

/// The type of the items of a list type.
inline Type ElementType(const Type& list) { return ItemType(list).value(); }

}  // namespace tammar::internal
