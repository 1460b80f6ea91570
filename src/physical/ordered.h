// Plans the nodes that need their input in order.
#pragma once

#include "physical/planning.h"

namespace tammar::internal {

PhysicalPtr PlanAsof(const PlanPtr& plan, Planning& planning);

/// For a union with an order.
PhysicalPtr PlanMerge(const PlanPtr& plan, Planning& planning);

/// For a built-in operator that takes `columns` of its one input with their marks, and needs all
/// rows of a key on one channel. It gives marks, and the keys' distribution. Its output has the
/// keys under the same names.
PhysicalPtr PlanByKeyInOrder(const PlanPtr& plan, OperatorSpecPtr spec,
                             const std::vector<std::string>& keys,
                             const std::vector<std::string>& columns, Planning& planning);

/// For an operator that knows nothing of marks. Each input arrives by `keys`, and in order if it
/// has one. Without keys there is one channel.
PhysicalPtr PlanInOrderWithoutMarks(const PlanPtr& plan, OperatorSpecPtr spec,
                                    const std::vector<std::string>& keys, int channels,
                                    Planning& planning);

}  // namespace tammar::internal
