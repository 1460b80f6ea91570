#include "expr/ticks.h"

#include <bit>

#include "expr/calendar.h"
#include "expr/evaluator.h"

namespace tammar::internal {
namespace {

bool IsClock(const Type& type) {
  return type.id() >= TypeId::kDate && type.id() <= TypeId::kTimestamp;
}

std::optional<Int128> FixedNanos(const Value& length, const Type& time) {
  if (length.type().is(TypeId::kDuration)) return length.integer() * NanosOfTick(length.type());
  if (!length.type().is(TypeId::kInterval)) return std::nullopt;
  const auto [months, days, nanos] = std::bit_cast<Interval>(length.integer());
  const bool has_fixed_days = time.zone().empty() || time.zone() == "UTC";
  if (months != 0 || (days != 0 && !has_fixed_days)) return std::nullopt;
  return Int128{days} * kNanosPerDay + nanos;
}

}  // namespace

int64_t NanosOfTick(const Type& time) {
  return time.is(TypeId::kDate) ? kNanosPerDay : NanosPerTick(time.unit());
}

std::optional<int64_t> FixedTicks(const ExprPtr& length, const Type& time) {
  const auto is_reference = [](const Expr& node) {
    return node.is(Expr::Kind::kColumn) || node.is(Expr::Kind::kOuterColumn);
  };
  if (AnyNode(length, is_reference) || IsVolatile(length)) return std::nullopt;
  const Type type = TypeOf(length, Schema({}));
  if (type.is(TypeId::kNested) || CanFail(length, Schema({}))) return std::nullopt;
  const Value value = EvaluateConstant(length);
  if (value.is_null()) return std::nullopt;
  std::optional<Int128> ticks;
  if (type.is_integer() && (time.is_integer() || time.is(TypeId::kDate))) ticks = value.integer();
  // A time of day wraps around.
  if (IsClock(time) && !time.is(TypeId::kTime) && !ticks) {
    const std::optional<Int128> nanos = FixedNanos(value, time);
    if (nanos && *nanos % NanosOfTick(time) == 0) ticks = *nanos / NanosOfTick(time);
  }
  if (!ticks || *ticks != static_cast<int64_t>(*ticks)) return std::nullopt;
  return static_cast<int64_t>(*ticks);
}

ExprPtr LargestLengthBelow(const ExprPtr& length, const Type& time) {
  if (time.is_integer()) return Call("-", {length, Literal(Value::Integer(TypeId::kInt32, 1))});
  if (!IsClock(time)) return nullptr;
  const auto interval = [](int64_t nanos) {
    return Literal(Value::Integer(TypeId::kInterval, std::bit_cast<Int128>(Interval{0, 0, nanos})));
  };
  const int64_t tick = NanosOfTick(time);
  const std::optional<int64_t> nanos =
      FixedTicks(length, Type::Timestamp(TimeUnit::kNano, time.zone()));
  return nanos ? interval((*nanos - 1) / tick * tick) : Call("-", {length, interval(tick)});
}

}  // namespace tammar::internal
