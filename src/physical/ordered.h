// Plans the nodes that need their input in order.
#pragma once

#include "physical/planning.h"

namespace tammar::internal {

PhysicalPtr PlanAsof(const PlanPtr& plan, Planning& planning);

/// Plans a union that has an order.
PhysicalPtr PlanMerge(const PlanPtr& plan, Planning& planning);

/// Plans a built-in operator that takes `columns` of its one input with their marks, and needs all
/// rows of a key on one channel. It must emit marks, and the keys under the same names.
PhysicalPtr PlanByKeyInOrder(const PlanPtr& plan, OperatorSpecPtr spec,
                             const std::vector<std::string>& keys,
                             const std::vector<std::string>& columns, Planning& planning);

/// Plans an operator that knows nothing of marks. Each input is partitioned by `keys`, and arrives
/// in order if it has one. Without keys there is one channel.
PhysicalPtr PlanInOrderWithoutMarks(const PlanPtr& plan, OperatorSpecPtr spec,
                                    const std::vector<std::string>& keys, int channels,
                                    Planning& planning);

/// Plans a join that emits the rows of its first input, with their marks. Both sides are
/// partitioned by their keys, and arrive in order if the node needs that.
PhysicalPtr PlanJoinInOrder(const PlanPtr& plan, OperatorSpecPtr spec, const Exprs& left_keys,
                            const Exprs& right_keys, Planning& planning);

/// Cuts `rows`, which must be in order on one channel, into chunks, and runs `spec` on those on all
/// channels. The result has marks that restore the order.
PhysicalPtr ApplyInChunks(const OperatorSpecPtr& spec, const PhysicalPtr& rows, size_t chunk_rows,
                          Planning& planning);

/// Brings rows that agree in `keys` to one channel, in order, and removes their marks.
PhysicalPtr GroupedInOrder(const PhysicalPtr& rows, const std::vector<std::string>& keys,
                           Planning& planning);

}  // namespace tammar::internal
