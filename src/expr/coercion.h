// The casts that SQL applies implicitly. A string literal converts to any type, and an integer
// literal to any integer type that holds it.
#pragma once

#include "expr/node.h"

namespace tammar::internal {

inline bool IsStringLiteral(const Node& node) {
  return node.is_literal && node.type.is(TypeId::kString);
}

/// Whether `node` is a constant integer that is not null.
inline bool IsIntegerConstant(const Node& node) {
  return node.is_constant() && node.type.is_integer() && !node.value().is_null();
}

/// Whether `node` may stand where a function wants a `type`.
bool Converts(const Node& node, const Type& type);

/// Returns the common type of `nodes` under `rule`. There must be at least one node. If they have
/// just one time zone besides UTC, the result has that zone.
std::optional<Type> UnifiedType(const Nodes& nodes, TypeRule rule = CommonType);

Nodes CastAll(const Nodes& nodes, const Type& type);

/// Keeps a string literal from being rounded to `type`. If the literal is more precise than `type`,
/// as '2.5' is for an integer, this returns it as a constant of a finer type. Otherwise it returns
/// `node`.
NodePtr Unrounded(const NodePtr& node, const Type& type);

/// Returns the type in which `=` compares the two: their ComparisonType, or else the type of the
/// one that is neither text nor JSON.
std::optional<Type> EqualityType(const Type& a, const Type& b);

/// Casts `nodes` to one type whose raw values compare as SQL requires, or returns nothing if there
/// is none. Where it can, it converts the constants to the type of the only operand that is not
/// constant, which saves casting a column. No constant is rounded. With `for_equality`, the type is
/// EqualityType.
Nodes ComparableOperands(Nodes nodes, bool for_equality);

/// Casts `node` to a boolean. Returns null if its type cannot be a condition.
NodePtr AsCondition(const NodePtr& node);

}  // namespace tammar::internal
