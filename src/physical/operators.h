// Puts operators on top of physical plans.
#pragma once

#include "physical/requirements.h"

namespace tammar::internal {

/// Puts an operator on the channels of its inputs, which are either one node or several exchanges.
/// The result has the order of the first input and no known distribution. The caller corrects those
/// if it knows better.
PhysicalPtr Apply(OperatorSpecPtr spec, std::vector<PhysicalPtr> inputs);

/// As Apply, for an operator that leaves each row on its channel and keeps its columns' values.
PhysicalPtr ApplyInPlace(OperatorSpecPtr spec, const PhysicalPtr& input);

/// Computes `columns`, and passes any marks on as the last columns. `input` is the schema of `rows`
/// without their marks.
PhysicalPtr Project(const PhysicalPtr& rows, const std::vector<NamedExpr>& columns,
                    const Schema& input);

/// Keeps these columns, and so drops any marks.
PhysicalPtr KeepColumns(const PhysicalPtr& rows, const std::vector<std::string>& names);

/// If `rows` is an exchange, puts an operator on it that only forwards them. The result can feed
/// anything, whereas an exchange can feed only an operator.
PhysicalPtr Received(const PhysicalPtr& rows);

/// If the user code that `code` names has not declared the types of all its `outputs`, this sends
/// the rows over one edge, which settles the types for all that follows. Several edges might each
/// settle them differently.
PhysicalPtr WithSettledTypes(const PhysicalPtr& rows, const std::vector<Field>& outputs,
                             std::string code);

}  // namespace tammar::internal
