// Converts the directions of sort keys.
#pragma once

#include "expr/expr.h"
#include "substrait/fields.h"
#include "substrait/protobuf.h"
#include "substrait/refusal.h"

namespace tammar::internal::substrait {

/// Returns `expr` with the direction of the SortField `key`. Throws a query error if it has none.
inline SortKey DirectedKey(ExprPtr expr, const Message& key) {
  using Direction = proto::Direction;
  if (key.Has(proto::SortKey::kComparison)) Refuse("a sort by a function is not supported");
  key.CheckFields("a sort key", {proto::SortKey::kExpression, proto::SortKey::kDirection});
  const int64_t direction = key.Number(proto::SortKey::kDirection);
  // A clustered key is sorted, since any order brings equal values together.
  if (direction < Direction::kAscNullsFirst || direction > Direction::kClustered) {
    Refuse("a sort key has no direction");
  }
  return {std::move(expr),
          direction == Direction::kDescNullsFirst || direction == Direction::kDescNullsLast,
          direction == Direction::kAscNullsFirst || direction == Direction::kDescNullsFirst};
}

/// Returns the SortDirection for a key.
inline int DirectionOf(bool descending, bool nulls_first) {
  using Direction = proto::Direction;
  if (descending) return nulls_first ? Direction::kDescNullsFirst : Direction::kDescNullsLast;
  return nulls_first ? Direction::kAscNullsFirst : Direction::kAscNullsLast;
}

}  // namespace tammar::internal::substrait
