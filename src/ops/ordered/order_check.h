#pragma once

#include <functional>

#include "core/value.h"

namespace tammar::internal {

/// Checks that a column ascends, with nulls last, from one call to the next. Not thread-safe.
class OrderCheck {
 public:
  /// `describe` gives the start of the message, such as "'a.csv' is not sorted by 'time'".
  explicit OrderCheck(std::function<std::string()> describe) : describe_(std::move(describe)) {}

  /// Returns the column's ordinals, or throws a data error that names the two values.
  VectorPtr Pass(const Column& column);

 private:
  [[noreturn]] void FailAt(const Value& earlier, const Value& later) const;

  std::function<std::string()> describe_;
  std::optional<Value> last_;
};

}  // namespace tammar::internal
