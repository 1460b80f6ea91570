#include "expr/coercion.h"

#include <charconv>

#include "core/categories.h"
#include "core/comparable.h"
#include "expr/calendar.h"
#include "expr/infinity.h"
#include "expr/nested.h"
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

// Returns a string literal among `nodes` that is not a category of the ENUM `type`, or null.
const Node* FindNonCategory(const Nodes& nodes, const Type& type) {
  if (!type.is(TypeId::kEnum)) return nullptr;
  const auto found = std::ranges::find_if(nodes, [&](const NodePtr& node) {
    return IsStringLiteral(*node) && node->constant.IsValid(0) &&
           !type.categories().CodeOf(node->value().text());
  });
  return found == nodes.end() ? nullptr : found->get();
}

// The timestamps that SQL makes are in UTC, so any other zone takes precedence over it. Two
// different other zones give UTC.
std::string ZoneOfOperands(const Nodes& nodes) {
  std::string zone = "UTC";
  for (const NodePtr& node : nodes) {
    const std::string own = node->type.zone();
    if (own.empty() || own == "UTC" || own == zone) continue;
    if (zone != "UTC") return "UTC";
    zone = own;
  }
  return zone;
}

// The digits after the point that a number needs, or a few more.
int DecimalPlacesOf(std::string_view number) {
  const size_t exponent_at = std::min(number.find_first_of("eE"), number.size());
  const size_t point = std::min(number.find('.'), exponent_at);
  int64_t exponent = 0;
  if (exponent_at < number.size())
    std::from_chars(number.begin() + exponent_at + 1, number.end(), exponent);
  const Int128 places = Int128{point < exponent_at ? exponent_at - point - 1 : 0} - exponent;
  return static_cast<int>(std::clamp<Int128>(places, 0, Type::kMaxDecimalDigits));
}

// Returns the types that may represent `text` more precisely than `type` does, the finest first.
std::vector<Type> FinerTypes(const std::string& text, const Type& type) {
  if (type.is(TypeId::kDate) || type.is(TypeId::kTimestamp)) {
    // Nanoseconds reach only from 1677 to 2262.
    return {Type::Timestamp(TimeUnit::kNano, type.zone()),
            Type::Timestamp(TimeUnit::kMicro, type.zone())};
  }
  if (type.is(TypeId::kTime)) return {Type::Time(TimeUnit::kNano)};
  if (type.is(TypeId::kDuration)) return {TypeId::kInterval};
  const int places = IsExact(type) ? DecimalPlacesOf(text) : 0;
  if (places <= type.scale()) return {};
  return {Type::Decimal(Type::kMaxDecimalDigits, places)};
}

// Converts timestamps to nanoseconds in 128 bits, because a timestamp in a coarser unit may lie
// outside the years that 64 bits of nanoseconds cover.
Nodes AsWideNanoseconds(const Nodes& nodes, const Type& common) {
  Nodes wide;
  for (const NodePtr& node : nodes) {
    const bool has_unit = node->type.is(TypeId::kDate) || node->type.is(TypeId::kTimestamp);
    const Type own = has_unit ? Type::Timestamp(node->type.unit(), common.zone()) : common;
    const auto widen = [tick = NanosPerTick(own.unit())](int64_t ticks) {
      // An infinity gets one value in every unit, past that of any finite time.
      return Int128{ticks} * (IsFiniteTime(ticks) ? tick : kNanosPerSecond);
    };
    wide.push_back(RowNode(TypeId::kHugeInt, {CastNode(node, own)}, widen));
  }
  return wide;
}

// Casts the constants among `nodes` to the type of the only other operand, instead of casting that
// operand to `common`. Returns nothing if this could change the outcome.
Nodes InTypeOfColumn(const Nodes& nodes, const Type& common) {
  const auto varies = [](const NodePtr& node) { return !node->is_constant(); };
  if (std::ranges::count_if(nodes, varies) != 1) return {};
  const Type& type = (*std::ranges::find_if(nodes, varies))->type;
  const bool is_moment = type.is(TypeId::kDate) || type.is(TypeId::kTimestamp);
  const bool is_exact = (IsExact(type) && IsExact(common)) ||
                        (is_moment && type.zone().empty() == common.zone().empty());
  if (!is_exact) return {};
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

// Inside nested values, text is compared with another type as text.
std::optional<Type> MemberEqualityType(const Type& a, const Type& b) {
  if (std::optional<Type> common = ComparisonType(a, b)) return common;
  if (a.is(TypeId::kString) || b.is(TypeId::kString)) return TypeId::kString;
  return CommonNestedType(a, b, MemberEqualityType);
}

// Prepares the string literals among the operands of a comparison for the type of the others.
void ResolveStringLiterals(Nodes& nodes, TypeRule rule, bool for_equality) {
  Nodes typed = nodes;
  std::erase_if(typed, [](const NodePtr& node) { return IsStringLiteral(*node); });
  if (typed.empty() || typed.size() == nodes.size()) return;
  Type type = UnifiedType(typed, rule).value_or(TypeId::kNull);
  // Falling back to a comparison of text would sort the categories alphabetically.
  const Node* stray = for_equality ? nullptr : FindNonCategory(nodes, type);
  if (stray != nullptr && !type.categories().names().empty()) {
    Fail(Fault::kQuery, '\'', stray->value().text(), "' has no place in the order of ", type);
  }
  // In an IN list, text is read in the zone of the value that is looked for.
  const std::string zone = typed.front()->type.zone();
  const bool has_own_zone = !zone.empty() && !type.zone().empty() && zone != type.zone();
  if (has_own_zone) type = Type::Timestamp(type.unit(), zone);
  for (NodePtr& node : nodes) {
    node = Unrounded(node, type);
    if (has_own_zone && IsStringLiteral(*node)) node = CastNode(node, type);
  }
}

}  // namespace

bool Converts(const Node& node, const Type& type) {
  const Type& from = node.type;
  if (from == type || from.is(TypeId::kNull) || IsStringLiteral(node)) return true;
  if (from.is(TypeId::kJson)) return type.is(TypeId::kString);
  if (from.is(TypeId::kTimestamp)) return type.is(TypeId::kTimestamp);
  if (from.is(TypeId::kTime)) return type.is(TypeId::kTime);
  // Counts and positions may be any integer, such as a sum. One that is too large is an error.
  if (type.is(TypeId::kInt64) && from.is_integer()) return true;
  return LiteralFits(node, type) || (!from.is(TypeId::kBool) && CommonType(from, type) == type);
}

std::optional<Type> UnifiedType(const Nodes& nodes, TypeRule rule) {
  std::optional<Type> unified = TypeId::kNull;
  // This is set while a single node has decided the type.
  const Node* only = nullptr;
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
  if (!unified->zone().empty()) return Type::Timestamp(unified->unit(), ZoneOfOperands(nodes));
  const bool is_text = unified->is(TypeId::kNull) || FindNonCategory(nodes, *unified) != nullptr;
  return has_text && is_text ? TypeId::kString : unified;
}

Nodes CastAll(const Nodes& nodes, const Type& type) {
  Nodes cast;
  for (const NodePtr& node : nodes) cast.push_back(CastNode(node, type));
  return cast;
}

NodePtr Unrounded(const NodePtr& node, const Type& type) {
  if (!IsStringLiteral(*node) || !node->constant.IsValid(0)) return node;
  const Value text = node->value();
  for (const Type& finer : FinerTypes(text.text(), type)) {
    const Value exact = Cast(text, finer, CastMode::kTry);
    if (exact.is_null()) continue;
    const bool fits = Cast(Cast(text, type, CastMode::kTry), finer, CastMode::kTry) == exact;
    if (fits) return node;
    if (!finer.is(TypeId::kTimestamp)) return ConstantNode(exact);
    // A column is quicker to compare with microseconds.
    const Value micros = Cast(exact, Type::Timestamp(TimeUnit::kMicro, finer.zone()));
    return ConstantNode(Cast(micros, finer, CastMode::kTry) == exact ? micros : exact);
  }
  return node;
}

std::optional<Type> EqualityType(const Type& a, const Type& b) {
  if (std::optional<Type> common = ComparisonType(a, b)) return common;
  if (a.is(TypeId::kNested) && b.is(TypeId::kNested)) return MemberEqualityType(a, b);
  const auto is_text = [](const Type& type) {
    return type.is(TypeId::kString) || type.is(TypeId::kJson) || type.is(TypeId::kEnum);
  };
  if (is_text(a) && is_text(b)) return TypeId::kString;
  if (is_text(a)) return b;
  return is_text(b) ? std::optional(a) : std::nullopt;
}

Nodes ComparableOperands(Nodes nodes, bool for_equality) {
  const TypeRule rule = for_equality ? EqualityType : OrderingType;
  ResolveStringLiterals(nodes, rule, for_equality);
  const std::optional<Type> common = UnifiedType(nodes, rule);
  if (!common) return {};
  const auto is_coarser = [](const NodePtr& node) {
    return (node->type.is(TypeId::kDate) || node->type.is(TypeId::kTimestamp)) &&
           node->type.unit() != TimeUnit::kNano;
  };
  Nodes operands = InTypeOfColumn(nodes, *common);
  if (operands.empty()) {
    const bool may_overflow = common->is(TypeId::kTimestamp) && common->unit() == TimeUnit::kNano &&
                              std::ranges::any_of(nodes, is_coarser);
    operands = may_overflow ? AsWideNanoseconds(nodes, *common) : CastAll(nodes, *common);
  }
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
