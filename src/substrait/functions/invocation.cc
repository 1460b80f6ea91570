#include "substrait/functions/invocation.h"

#include "expr/cast.h"
#include "expr/evaluator.h"
#include "substrait/refusal.h"

namespace tammar::internal::substrait {
namespace {

// A cast within one family changes only how a value is represented.
enum class TypeFamily : uint8_t { kOther, kNumber, kText, kDateTime, kDuration, kTimeOfDay };

TypeFamily FamilyOf(const Type& type) {
  if (type.is_numeric()) return TypeFamily::kNumber;
  switch (type.id()) {
    case TypeId::kString:
    case TypeId::kEnum:
    case TypeId::kJson:
      return TypeFamily::kText;
    case TypeId::kDate:
    case TypeId::kTimestamp:
      return TypeFamily::kDateTime;
    case TypeId::kDuration:
    case TypeId::kInterval:
      return TypeFamily::kDuration;
    case TypeId::kTime:
      return TypeFamily::kTimeOfDay;
    default:
      return TypeFamily::kOther;
  }
}

}  // namespace

ExprPtr Invocation::As(const ExprPtr& value, const Type& type) const {
  return type_of(value) == type ? value : CastTo(value, type);
}

Value Invocation::ConstantAt(size_t index, const Type& type) const {
  const auto varies = [](const Expr& node) {
    return node.is(Expr::Kind::kColumn) || node.is(Expr::Kind::kOuterColumn);
  };
  const bool is_constant = !AnyNode(args.at(index), varies) && !IsVolatile(args[index]);
  const Value value = is_constant ? EvaluateConstant(CastTo(args[index], type)) : Value();
  if (value.is_null()) RefuseWith(Cat("anything but a constant as its argument ", index + 1));
  return value;
}

std::string_view Invocation::Choose(const std::string& name, Choices supported) {
  const auto option = options.extract(name);
  if (option && !option.mapped().empty()) {
    for (const std::string& value : option.mapped()) {
      const auto* found = std::ranges::find(supported, value);
      if (found != supported.end()) return *found;
    }
    RefuseWith(Cat("the option ", name, '=', JoinText(option.mapped(), " or ")));
  }
  const auto given = std::ranges::find_first_of(enums, supported);
  if (given == enums.end()) return *supported.begin();
  const std::string_view chosen = *std::ranges::find(supported, *given);
  enums.erase(given);
  return chosen;
}

ExprPtr Invocation::Finish(const ExprPtr& value) const {
  if (!enums.empty()) RefuseWith(Cat("the argument ", enums[0]));
  if (!options.empty()) RefuseWith(Cat("the option ", options.begin()->first));
  const Type type = type_of(value);
  if (stated.is(TypeId::kUnknown) || type == stated) return value;
  if (type.is(TypeId::kNull)) return CastTo(value, stated);
  // Substrait's types lack the names of fields and zones, which later calls may need.
  const bool are_nested = type.is(TypeId::kNested) && stated.is(TypeId::kNested);
  const bool are_zoned = !type.zone().empty() && !stated.zone().empty();
  if (are_nested || are_zoned || stated.is(TypeId::kNull)) return value;
  // A tool that has not yet unified the branches of a CASE states the type of the first one.
  const bool has_fraction = type.is_float() || type.scale() > 0;
  if (has_fraction && stated.is_integer()) {
    if (producer == Producer::kDataFusion) return value;
    return Call("lossless_cast_to_type", {value, Literal(Value::Null(stated))});
  }
  if (FamilyOf(type) != FamilyOf(stated) || FamilyOf(type) == TypeFamily::kOther) {
    Refuse("the function '", function.name, "' gives ", type, ", but the plan says ", stated);
  }
  return CastTo(value, stated);
}

void Invocation::RefuseWith(std::string_view what) const {
  Refuse("the function '", function.name, "' is not supported with ", what);
}

std::function<ExprPtr(Invocation&)> SameAs(std::string function) {
  return [function = std::move(function)](Invocation& call) { return Call(function, call.args); };
}

void RefuseFunction(const Invocation& call) {
  Refuse("unknown function ", call.function, " with ", call.args.size(),
         call.args.size() == 1 ? " argument" : " arguments");
}

}  // namespace tammar::internal::substrait
