// Reads the plans of other tools. See docs/substrait.md.
#pragma once

#include "plan/plan.h"

namespace tammar::internal::substrait {

/// Returns the rows of the table that a plan names, as in {"sales", "orders"}, or throws. It should
/// make a new scan each time, because a node that is used twice is shared and takes no filters.
using TableResolver = std::function<PlanPtr(const std::vector<std::string>& name)>;

/// Converts a Substrait plan to a logical plan with the meaning that the specification gives it.
/// Throws a query error that names anything for which that is not possible. A plan reaches data
/// only through `tables`. The caller must limit the size of `bytes`, as CheckSize in refusal.h
/// does.
PlanPtr ReadPlan(std::string_view bytes, const TableResolver& tables);

}  // namespace tammar::internal::substrait
