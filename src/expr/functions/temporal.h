// What the date and time functions share.
#pragma once

#include "expr/calendar.h"
#include "expr/registry.h"

namespace tammar::internal {

inline constexpr Effect kMayFail = Effect::kMayFail;

inline bool IsDateOrTimestamp(const Node& node) {
  return node.type.is(TypeId::kDate) || node.type.is(TypeId::kTimestamp);
}

inline bool IsSpan(const Node& node) {
  return node.type.is(TypeId::kInterval) || node.type.is(TypeId::kDuration);
}

/// Microseconds, unless `type` has nanoseconds.
inline TimeUnit WorkingUnit(const Type& type) { return std::max(type.unit(), TimeUnit::kMicro); }

/// A timestamp without a zone plus `span`. A tick has `tick` nanoseconds, and a day `day` ticks.
inline Int128 ShiftTicks(int64_t ticks, Interval span, int64_t tick, int64_t day) {
  Int128 days = span.days;
  if (span.months != 0) {
    const int64_t date = FloorDivide(ticks, day);
    days += AddMonths(date, span.months) - date;
  }
  return ticks + days * day + span.nanos / tick;
}

/// Text and nulls as timestamps. Any other node stays as it is.
inline NodePtr WithTimeType(const NodePtr& node) {
  const bool is_open = IsStringLiteral(*node) || node->type.is(TypeId::kNull);
  return is_open ? CastNode(node, TypeId::kTimestamp) : node;
}

/// A date or a timestamp as a timestamp in microseconds, rounded down, in the same zone.
NodePtr InMicros(const NodePtr& node);

/// As InMicros, but what the clocks of the zone show, without a zone.
inline NodePtr LocalMicros(const NodePtr& node) {
  return CastNode(InMicros(node), TypeId::kTimestamp);
}

/// The same ticks under another type.
inline NodePtr RetagNode(const NodePtr& node, const Type& type) {
  return KernelNode(type, {node}, [=](Args args) { return Retag(args[0], type); });
}

/// For a function whose first argument names a date part, as Specialize. `bind` gets the others.
NodePtr WithDatePart(const Type& type, const Nodes& args,
                     std::function<NodePtr(DatePart, const Nodes&)> bind);

}  // namespace tammar::internal
