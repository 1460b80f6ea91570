// What rules may rely on about a scalar function. Each function declares this where it is
// registered, for all its names, with Registry::Declare.
#pragma once

#include <optional>

#include "expr/expr.h"

namespace tammar::internal {

/// Describes a comparison operator by the outcomes for which it is true: `<=` has if_less and
/// if_equal. Every comparison is null if either operand is.
struct ComparisonInfo {
  bool if_less = false;
  bool if_equal = false;
  bool if_greater = false;
  /// The function that gives the same result for exchanged arguments.
  std::string_view mirror;

  bool is_equality() const { return if_equal && !if_less && !if_greater; }
  bool is_inequality() const { return !if_equal && if_less && if_greater; }
  /// Whether it bounds its first argument on one side, as `<` does.
  bool is_bound() const { return if_less != if_greater; }

  /// Every comparison is `=` or `<`, perhaps on swapped operands and perhaps negated.
  struct Basic {
    bool is_equality;
    bool is_swapped;
    bool is_negated;
  };
  Basic Reduced() const {
    if (!is_bound()) return {true, false, !if_equal};
    return {false, if_greater != if_equal, if_equal};
  }
};

/// The defaults are those of a pure function of which nothing more is known.
struct ScalarProperties {
  /// Which arguments make the result null when they are null.
  enum class Strictness : uint8_t { kNone, kFirst, kAll };
  Strictness strictness = Strictness::kNone;
  /// Equal arguments may give different results.
  bool is_volatile = false;
  /// Set for a function that reads the clock. Gives the same call at the instant `now`.
  ExprPtr (*at_instant)(const std::vector<ExprPtr>& args, const ExprPtr& now) = nullptr;
  std::optional<ComparisonInfo> comparison;
  /// Whether it tests text against a pattern.
  bool matches_pattern = false;
  /// Whether, given a struct and a name, it returns the field of that name.
  bool extracts_field = false;
  /// Whether its result has about as many distinct values as its argument.
  bool preserves_cardinality = false;
};

/// Returns the defaults for anything but a call of a known function. Thread-safe.
const ScalarProperties& PropertiesOf(const Expr& expr);

/// Returns null unless `expr` is a comparison of two arguments.
inline const ComparisonInfo* AsComparison(const Expr& expr) {
  const std::optional<ComparisonInfo>& comparison = PropertiesOf(expr).comparison;
  return comparison && expr.args.size() == 2 ? &*comparison : nullptr;
}

inline bool IsEquality(const Expr& expr) {
  const ComparisonInfo* comparison = AsComparison(expr);
  return comparison != nullptr && comparison->is_equality();
}

}  // namespace tammar::internal
