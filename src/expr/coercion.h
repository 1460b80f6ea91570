// The casts that SQL applies unasked. A string literal converts to any type, and an integer
// literal to any integer type that holds it.
#pragma once

#include "expr/node.h"

namespace tammar::internal {

inline bool IsStringLiteral(const Node& node) {
  return node.is_literal && node.type.is(TypeId::kString);
}

/// Whether `node` may stand where a function wants a `type`.
bool Converts(const Node& node, const Type& type);

using TypeRule = std::optional<Type> (*)(const Type&, const Type&);

/// The type that `rule` gives all of `nodes`, which are at least one.
std::optional<Type> UnifiedType(const Nodes& nodes, TypeRule rule = CommonType);

Nodes CastAll(const Nodes& nodes, const Type& type);

/// `nodes` in one type, in which their raw values compare as SQL says; empty if there is none.
/// Where it can, this converts constants to the type of the one operand that is not constant.
/// A test `for_equality` also reads text as the other operands' type.
Nodes ComparableOperands(const Nodes& nodes, bool for_equality);

/// As a boolean; null if the type has no truth.
NodePtr AsCondition(const NodePtr& node);

}  // namespace tammar::internal
