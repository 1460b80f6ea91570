// Verifies that input which was declared sorted is sorted.
#pragma once

#include <functional>

#include "core/value.h"

namespace tammar::internal {

/// Checks that a column ascends, with nulls last, within each call and from one to the next. Not
/// thread-safe.
class OrderCheck {
 public:
  /// `describe` gives the start of the message, such as "'a.csv' is not sorted by 'time'".
  explicit OrderCheck(std::function<std::string()> describe) : describe_(std::move(describe)) {}

  /// Returns the column's ordinals. Throws a data error that names the two values that are out of
  /// order.
  VectorPtr Pass(const Column& column);

 private:
  [[noreturn]] void FailAt(const Value& earlier, const Value& later) const;

  std::function<std::string()> describe_;
  std::optional<Value> last_;
};

}  // namespace tammar::internal
