#include "expr/coercion.h"

#include "core/comparable.h"
#include "expr/numeric.h"

namespace tammar::internal {
namespace {

bool LiteralFits(const Node& node, const Type& type) {
  if (!node.is_literal || !type.is_integer()) return false;
  if (!node.type.is(TypeId::kInt32) && !node.type.is(TypeId::kInt64)) return false;
  const Value value = node.value();
  if (value.is_null()) return false;
  // A small BIGINT cannot be written as a literal, so its type was asked for.
  if (node.type.is(TypeId::kInt64) && RangeOf(TypeId::kInt32).Holds(value.integer())) return false;
  return RangeOf(type).Holds(value.integer());
}

std::optional<Type> EqualityType(const Type& a, const Type& b) {
  if (std::optional<Type> common = ComparisonType(a, b)) return common;
  if (a.is(TypeId::kString)) return b;
  return b.is(TypeId::kString) ? std::optional(a) : std::nullopt;
}

// `nodes`, with the constants moved from `common` to the type of the only other operand; empty if
// that could change the outcome.
Nodes InTypeOfColumn(const Nodes& nodes, const Type& common) {
  const auto varies = [](const NodePtr& node) { return !node->is_constant(); };
  if (std::ranges::count_if(nodes, varies) != 1) return {};
  const Type& type = (*std::ranges::find_if(nodes, varies))->type;
  const bool is_exact = (IsExact(type) && IsExact(common)) ||
                        (type.is(TypeId::kDate) && common == TypeId::kTimestamp);
  if (type == common || !is_exact) return {};
  Nodes narrowed;
  for (const NodePtr& node : nodes) {
    if (varies(node)) {
      narrowed.push_back(node);
      continue;
    }
    narrowed.push_back(CastNode(CastNode(node, common), type, CastMode::kLossless));
    if (varies(narrowed.back())) return {};
  }
  return narrowed;
}

}  // namespace

bool Converts(const Node& node, const Type& type) {
  const Type& from = node.type;
  if (from == type || from.is(TypeId::kNull) || IsStringLiteral(node)) return true;
  if (from.is(TypeId::kTimestamp)) return type.is(TypeId::kTimestamp);
  if (from.is(TypeId::kTime)) return type.is(TypeId::kTime);
  // Counts and positions may be any integer, such as a sum. One that is too large is an error.
  if (type.is(TypeId::kInt64) && IsWhole(from)) return true;
  return LiteralFits(node, type) || (!from.is(TypeId::kBool) && CommonType(from, type) == type);
}

std::optional<Type> UnifiedType(const Nodes& nodes, TypeRule rule) {
  std::optional<Type> unified = TypeId::kNull;
  const Node* only = nullptr;  // While one node alone has decided the type.
  bool has_text = false;
  for (const NodePtr& node : nodes) {
    if (IsStringLiteral(*node) || node->type.is(TypeId::kNull)) {
      has_text |= IsStringLiteral(*node);
    } else if (unified->is(TypeId::kNull)) {
      unified = node->type;
      only = node.get();
    } else {
      const bool are_literals = only != nullptr && only->is_literal && node->is_literal;
      if (!are_literals && only != nullptr && LiteralFits(*only, node->type)) {
        unified = node->type;
      } else if (are_literals || !LiteralFits(*node, *unified)) {
        unified = rule(*unified, node->type);
        if (!unified) return std::nullopt;
      }
      only = nullptr;
    }
  }
  return has_text && unified->is(TypeId::kNull) ? TypeId::kString : unified;
}

Nodes CastAll(const Nodes& nodes, const Type& type) {
  Nodes cast;
  for (const NodePtr& node : nodes) cast.push_back(CastNode(node, type));
  return cast;
}

Nodes ComparableOperands(const Nodes& nodes, bool for_equality) {
  const std::optional<Type> common =
      UnifiedType(nodes, for_equality ? EqualityType : ComparisonType);
  if (!common) return {};
  Nodes operands = InTypeOfColumn(nodes, *common);
  if (operands.empty()) operands = CastAll(nodes, *common);
  if (!NeedsComparableForm(*common)) return operands;
  for (NodePtr& operand : operands) {
    operand = KernelNode(ComparableType(*common), {operand},
                         [](Args args) { return ComparableForm(args[0]); });
  }
  return operands;
}

NodePtr AsCondition(const NodePtr& node) {
  const bool has_truth = Converts(*node, TypeId::kBool) || node->type.is_numeric();
  return has_truth ? CastNode(node, TypeId::kBool) : nullptr;
}

}  // namespace tammar::internal
