// What exact and approximate quantiles have in common.
#pragma once

#include "ops/aggregate/function.h"

namespace tammar::internal {

/// Scales the position of a discrete quantile before it is rounded up. As doubles, 0.07 * 100 is a
/// little more than 7, and would otherwise round up to 8.
inline constexpr double kJustBelowOne = 1 - 0x1p-50;

/// The fractions that a call asks for: one, or a list. Without a second argument, it is one half.
class Fractions {
 public:
  /// Throws a query error unless they are constants from 0 to 1. An exact quantile's may also
  /// be all from -1 to 0, and then count from the greatest value.
  explicit Fractions(const AggregateCall& call);

  const std::vector<double>& values() const { return values_; }
  bool is_list() const { return is_list_; }
  /// Whether they count from the greatest value.
  bool is_descending() const { return is_descending_; }

  /// Makes the result column. `quantiles` has a value for each fraction of each group that
  /// `is_filled`, and the other groups get null.
  Column Arrange(const Column& quantiles, const std::vector<bool>& is_filled) const;

 private:
  std::vector<double> values_;
  bool is_list_ = false;
  bool is_descending_ = false;
};

}  // namespace tammar::internal
