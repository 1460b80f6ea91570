#include "expr/clock.h"

#include <chrono>
#include <unordered_map>

namespace tammar::internal {

Value ReadClock() {
  const auto elapsed = std::chrono::system_clock::now().time_since_epoch();
  return Value::Integer(Type::Timestamp(TimeUnit::kMicro, "UTC"),
                        elapsed / std::chrono::microseconds(1));
}

ExprPtr PinClock(const ExprPtr& expr, const Value& now) {
  std::unordered_map<const Expr*, ExprPtr> done;
  const std::function<ExprPtr(const ExprPtr&)> visit = [&](const ExprPtr& node) {
    if (node->is_call("now") || node->is_call("get_current_timestamp") ||
        node->is_call("transaction_timestamp")) {
      return Literal(now);
    }
    if (node->is_call("current_date") || node->is_call("today"))
      return CastTo(Literal(now), TypeId::kDate);
    if (node->depth == 1) return node;
    ExprPtr& result = done[node.get()];
    if (!result) result = MapChildren(node, visit);
    return result;
  };
  return visit(expr);
}

}  // namespace tammar::internal
