// What the date and time functions share.
#pragma once

#include "expr/calendar.h"
#include "expr/registry.h"

namespace tammar::internal {

inline bool IsDateOrTimestamp(const Node& node) {
  return node.type.is(TypeId::kDate) || node.type.is(TypeId::kTimestamp);
}

inline bool IsSpan(const Node& node) {
  return node.type.is(TypeId::kInterval) || node.type.is(TypeId::kDuration);
}

/// Microseconds, unless `type` has nanoseconds.
inline TimeUnit WorkingUnit(const Type& type) { return std::max(type.unit(), TimeUnit::kMicro); }

/// A date or a timestamp as the clocks of its zone show it: a timestamp in microseconds, rounded
/// down, without a zone.
NodePtr LocalMicros(const NodePtr& node);

/// Throws a query error unless `name` is a constant that names a part.
DatePart ConstantDatePart(const NodePtr& name);

}  // namespace tammar::internal
