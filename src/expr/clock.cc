#include "expr/clock.h"

#include <chrono>

#include "expr/properties.h"

namespace tammar::internal {

Value ReadClock() {
  const auto elapsed = std::chrono::system_clock::now().time_since_epoch();
  return Value::Integer(Type::Timestamp(TimeUnit::kMicro, "UTC"),
                        elapsed / std::chrono::microseconds(1));
}

ExprPtr PinClock(const ExprPtr& expr, const Value& now) {
  const auto reads_clock = [](const Expr& node) {
    return PropertiesOf(node).at_instant != nullptr;
  };
  if (!AnyNode(expr, reads_clock)) return expr;
  return RewriteBottomUp(expr, [&](const ExprPtr& node) {
    const auto at_instant = PropertiesOf(*node).at_instant;
    return at_instant != nullptr ? at_instant(node->args, Literal(now)) : node;
  });
}

}  // namespace tammar::internal
