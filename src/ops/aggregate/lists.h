// Keeps all rows of each group, for DISTINCT, ORDER BY and functions such as median.
#pragma once

#include "ops/aggregate/accumulator.h"

namespace tammar::internal {

/// A list column taken apart: list i is values[offsets[i], offsets[i + 1]).
struct ListParts {
  Column values;
  std::vector<uint32_t> offsets;

  /// `column` IsList. A null may have values, which then mean nothing.
  static ListParts Of(const Column& column);
  /// With `empty_is_null`, a list without values becomes a null.
  Column ToColumn(bool empty_is_null = false) const;
  /// The list that each value belongs to.
  IndicesPtr Owners() const;
};

/// `count` as an offset. Throws a resources error if the lists of one column cannot hold that many.
uint32_t ListEnd(size_t count);

bool IsList(const Type& type);
Type ElementType(const Type& list);

/// An accumulator whose state is a list for each column. Of the rows of a group that agree in the
/// first `distinct_columns`, if there are any such columns, it keeps the first.
AccumulatorPtr MakeRowCollector(std::span<const Type> types, size_t distinct_columns, bool collide);

/// An accumulator of values and their counts, which are BIGINTs. Its state is a list of each
/// group's different values, and a list of their total counts.
AccumulatorPtr MakeValueCounter(const Type& type, bool collide);

}  // namespace tammar::internal
