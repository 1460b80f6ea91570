#include "ops/ordered/order_check.h"

#include "core/cpu.h"
#include "expr/print.h"
#include "graph/order.h"
#include "ops/sort/row_compare.h"

namespace tammar::internal {

void OrderCheck::FailAt(const Value& earlier, const Value& later) const {
  Fail(Fault::kData, describe_(), ": ", ToSql(earlier), " comes before ", ToSql(later));
}

VectorPtr OrderCheck::Pass(const Column& column) {
  VectorPtr ordinals = Ordinals(column);
  const size_t rows = column.size();
  if (rows == 0) return ordinals;
  const Value first = Value::At(column, 0);
  if (last_ && !first.is_null() && (last_->is_null() || first < *last_)) FailAt(*last_, first);
  last_ = Value::At(column, rows - 1);

  const auto* values = ordinals->values<int64_t>();
  const int64_t descents = Vectorized([=] {
    int64_t count = 0;
    for (size_t row = 1; row < rows; ++row) count += values[row] < values[row - 1] ? 1 : 0;
    return count;
  });
  // The ordinals are proof enough unless they are inexact, or a null may be among them. A null has
  // the same ordinal as the greatest integer.
  if (descents == 0 && HasExactOrdinals(column.type()) && values[rows - 1] < INT64_MAX) {
    return ordinals;
  }
  const SortOrder ascending;
  const std::span keys(&column, 1);
  for (size_t row = 1; row < rows; ++row) {
    if (values[row - 1] >= values[row] &&
        CompareRows(keys, row - 1, keys, row, {&ascending, 1}) > 0) {
      FailAt(Value::At(column, row - 1), Value::At(column, row));
    }
  }
  return ordinals;
}

}  // namespace tammar::internal
