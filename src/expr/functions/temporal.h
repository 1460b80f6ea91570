// What the date and time functions share.
#pragma once

#include "expr/calendar.h"
#include "expr/infinity.h"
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

/// Returns the unit in which a date part is counted and truncated. The ISO year is its own unit.
inline std::optional<DatePart> UnitOf(DatePart part) {
  using enum DatePart;
  if (part < kNanosecond || part == kIsoYear) return part;
  if (part == kDayOfWeek || part == kIsoDayOfWeek || part == kDayOfYear || part == kJulianDay) {
    return kDay;
  }
  if (part == kYearWeek) return kWeek;
  return part == kEpoch ? std::optional(kSecond) : std::nullopt;
}

/// Casts a string literal or a bare NULL to a timestamp. Any other node stays as it is.
inline NodePtr WithTimeType(const NodePtr& node) {
  const bool is_untyped = IsStringLiteral(*node) || node->type.is(TypeId::kNull);
  return is_untyped ? CastNode(node, TypeId::kTimestamp) : node;
}

/// Converts a date or a timestamp to a timestamp in microseconds, rounded down, in the same zone.
NodePtr InMicros(const NodePtr& node);

/// Like InMicros, but gives the local time, without a zone.
inline NodePtr LocalMicros(const NodePtr& node) {
  return CastNode(InMicros(node), TypeId::kTimestamp);
}

/// Replaces the infinities of a date or a timestamp by nulls. Any other node stays as it is.
NodePtr FiniteOrNull(const NodePtr& node);

/// Gives the same raw values another type.
inline NodePtr ReinterpretNode(const NodePtr& node, const Type& type) {
  return KernelNode(type, {node}, [=](Args args) { return Reinterpret(args[0], type); });
}

/// Binds a function whose first argument names a date part, as Specialize does. `bind` gets the
/// other arguments.
NodePtr WithDatePart(const Type& type, const Nodes& args,
                     std::function<NodePtr(DatePart, const Nodes&)> bind);

/// Registers range and generate_series for timestamps.
void AddDateSeries(Registry& registry);

}  // namespace tammar::internal
