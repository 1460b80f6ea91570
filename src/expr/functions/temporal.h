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

/// The unit that a part is counted and truncated in, or else the part itself if it is the ISO year.
inline std::optional<DatePart> UnitOf(DatePart part) {
  using enum DatePart;
  if (part < kNanosecond || part == kIsoYear) return part;
  if (part == kDayOfWeek || part == kIsoDayOfWeek || part == kDayOfYear || part == kJulianDay) {
    return kDay;
  }
  if (part == kYearWeek) return kWeek;
  return part == kEpoch ? std::optional(kSecond) : std::nullopt;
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

/// A date or a timestamp, with nulls in place of the infinities. Any other node stays as it is.
NodePtr FiniteOrNull(const NodePtr& node);

/// The same ticks under another type.
inline NodePtr RetagNode(const NodePtr& node, const Type& type) {
  return KernelNode(type, {node}, [=](Args args) { return Retag(args[0], type); });
}

/// For a function whose first argument names a date part, as Specialize. `bind` gets the others.
NodePtr WithDatePart(const Type& type, const Nodes& args,
                     std::function<NodePtr(DatePart, const Nodes&)> bind);

/// range and generate_series of timestamps.
void AddDateSeries(Registry& registry);

}  // namespace tammar::internal
