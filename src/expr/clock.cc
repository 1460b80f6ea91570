#include "expr/clock.h"

#include <chrono>
#include <unordered_map>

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
  std::unordered_map<const Expr*, ExprPtr> done;
  const std::function<ExprPtr(const ExprPtr&)> visit = [&](const ExprPtr& node) {
    const auto at_instant = PropertiesOf(*node).at_instant;
    if (at_instant != nullptr) return at_instant(MapChildren(node, visit)->args, Literal(now));
    if (node->depth == 1) return node;
    ExprPtr& result = done[node.get()];
    if (!result) result = MapChildren(node, visit);
    return result;
  };
  return visit(expr);
}

}  // namespace tammar::internal
