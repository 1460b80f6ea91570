// How plans are refused, and the limits past which they are.
#pragma once

#include "core/error.h"

namespace tammar::internal::substrait {

/// The limit on a plan that the storage side receives.
inline constexpr size_t kMaxPlanBytes = size_t{1} << 20;
/// The limit on the nesting of expressions, types and relations.
inline constexpr int kMaxPlanDepth = 200;
/// Literals do not count, so that a list of values may be as long as the bytes allow.
inline constexpr size_t kMaxPlanExpressions = 10'000;

/// Throws a query error.
template <class... Args>
[[noreturn]] void Refuse(const Args&... args) {
  Fail(Fault::kQuery, "Substrait: ", args...);
}

inline void CheckDepth(int depth) {
  if (depth > kMaxPlanDepth) Refuse("the plan is nested more than ", kMaxPlanDepth, " levels deep");
}

inline void CheckSize(std::string_view plan) {
  if (plan.size() > kMaxPlanBytes) Refuse("the plan has over ", kMaxPlanBytes, " bytes");
}

inline void CheckExpressionCount(size_t count) {
  if (count > kMaxPlanExpressions) {
    Refuse("the plan has more than ", kMaxPlanExpressions, " expressions");
  }
}

/// Returns `items[index]`, or refuses the plan that gave an index out of range. `what` names an
/// item.
template <class Items>
const auto& ItemAt(const Items& items, int64_t index, std::string_view what) {
  if (index < 0 || index >= std::ssize(items)) {
    Refuse("the plan refers to ", what, ' ', index, " of ", items.size());
  }
  return items[index];
}

}  // namespace tammar::internal::substrait
