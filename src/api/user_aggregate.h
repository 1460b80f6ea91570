// Turns users' aggregates into the engine's.
#pragma once

#include "expr/aggregate_code.h"
#include "tammar/user_aggregate.h"

namespace tammar::internal {

/// Throws a query error if `name`, in any letter case, is that of a built-in function.
void CheckAggregateName(const std::string& name);

/// Returns the name and the types of `aggregate`. The result's `run` is not set.
AggregateCode Describe(const UserAggregate& aggregate, const std::string& name);

/// AggregateCode::run for an aggregate in C++.
struct AggregateSteps {
  ArrowArrayPtr operator()(AggregateStep step, const AggregateCode::Arrays& arrays,
                           const AggregateCode::Offsets& offsets) const;

  std::shared_ptr<const UserAggregate> aggregate;
  std::string name;
};

}  // namespace tammar::internal
