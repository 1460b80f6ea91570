#include "sql/constants.h"

#include "core/ascii.h"
#include "expr/evaluator.h"
#include "expr/nested.h"
#include "plan/rewrite.h"
#include "sql/query_binder.h"

namespace tammar::internal::sql {
namespace {

class ConstantBinder : public QueryBinder {
 public:
  explicit ConstantBinder(const Environment& env)
      : QueryBinder(env.WithoutOuterQuery(), NoTable(), {"a constant"}) {}

  Column Evaluate(const ExprPtr& unresolved) {
    const ExprPtr value = Evaluable(unresolved);
    const auto is_outer = [](const Expr& node) { return node.is(Expr::Kind::kOuterColumn); };
    if (AnyNode(value, is_outer)) Fail(Fault::kQuery, "a constant is needed, and not a column");
    if (plan()->inputs.empty()) {
      const Batch one_row{MakeSchema({}), {}, 1};
      return Evaluator({value}, *one_row.schema).Evaluate(one_row)[0];
    }
    if (statement().host == nullptr) Fail(Fault::kQuery, "a subquery is not supported");
    const PlanPtr query = Projected(plan(), {{"value", value}});
    return Cast(statement().host->Run(query).columns[0], (*query->schema)[0].type);
  }

  OptionValue Option(const ExprPtr& value) {
    if (value->is_call("list_value") || value->is_call("row")) {
      std::vector<OptionValue> items;
      for (const ExprPtr& item : value->args) items.push_back(Option(item));
      return items;
    }
    if (value->is_call("struct_pack")) {
      Options fields;
      for (size_t i = 0; i + 1 < value->args.size(); i += 2) {
        fields.push_back({value->args[i]->value.text(), Option(value->args[i + 1])});
      }
      return fields;
    }
    const Column column = Evaluate(value);
    if (!column.IsValid(0)) return {};
    const Type& type = column.type();
    // ExprOf gives a nested value as a cast around calls of list_value or struct_pack.
    if (type.is(TypeId::kNested) && !IsMap(type)) return Option(ExprOf(column, 0)->args[0]);
    const auto as = [&](TypeId id) { return Value::At(Cast(column, id), 0); };
    if (type.is(TypeId::kBool)) return as(TypeId::kBool).integer() != 0;
    if (type.is_integer()) return static_cast<int64_t>(as(TypeId::kInt64).integer());
    if (type.is_numeric()) return as(TypeId::kFloat64).real();
    return as(TypeId::kString).text();
  }
};

}  // namespace

Relation NoTable() { return {SingleRowPlan()}; }

Column ConstantColumn(const Environment& env, const ast::Expr& node, const Type& type) {
  return env.WithErrorPosition(node.span, [&] {
    ConstantBinder binder(env);
    const ExprPtr value = binder.Bind(node);
    return binder.Evaluate(type.is(TypeId::kUnknown) ? value : env.Cast(value, type, node.span));
  });
}

std::optional<int64_t> IntegerConstant(const Environment& env, const ast::Expr& node) {
  const Value value = Value::At(ConstantColumn(env, node, TypeId::kInt64), 0);
  return value.is_null() ? std::nullopt : std::optional(static_cast<int64_t>(value.integer()));
}

std::string TextConstant(const Environment& env, const ast::Expr& node) {
  const Value value = Value::At(ConstantColumn(env, node, TypeId::kString), 0);
  if (value.is_null()) env.Fail(node.span, "text is needed here, and not null");
  return value.text();
}

OptionValue OptionConstant(const Environment& env, const ast::Expr& node) {
  return env.WithErrorPosition(node.span, [&] {
    ConstantBinder binder(env);
    return binder.Option(binder.Bind(node));
  });
}

Options OptionConstants(const Environment& env, const std::vector<ast::Item>& items) {
  Options options;
  for (const auto& [value, name] : items) {
    options.push_back(
        {AsciiLower(name.text), value ? OptionConstant(env, *value) : OptionValue(true)});
  }
  return options;
}

ExprPtr ExprOf(const Column& column, size_t row) {
  const Type& type = column.type();
  if (!column.IsValid(row)) return CastTo(Literal(Value()), type);
  if (!type.is(TypeId::kNested)) return Constant(Value::At(column, row));
  std::vector<ExprPtr> args;
  if (const std::optional<std::vector<Field>> fields = StructFields(type)) {
    for (size_t i = 0; i < fields->size(); ++i) {
      if (!IsRow(type)) args.push_back(TextLiteral((*fields)[i].name));
      args.push_back(ExprOf(StructField(column, i), row));
    }
    return CastTo(Call(IsRow(type) ? "row" : "struct_pack", std::move(args)), type);
  }
  if (!ItemType(type)) Fail(Fault::kQuery, "a constant cannot have the type ", type);
  const Lists lists = SplitLists(column);
  const auto list_of = [&](const Column& items) {
    std::vector<ExprPtr> values;
    for (int32_t i = lists.offsets[row]; i < lists.offsets[row + 1]; ++i) {
      values.push_back(ExprOf(items, i));
    }
    return Call("list_value", std::move(values));
  };
  if (!IsMap(type)) return CastTo(list_of(lists.items), type);
  args = {list_of(StructField(lists.items, 0)), list_of(StructField(lists.items, 1))};
  return CastTo(Call("map", std::move(args)), type);
}

ExprPtr ExprOf(const OptionValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return Literal(Value::Bool(*flag));
  if (const auto* count = std::get_if<int64_t>(&value)) {
    return Constant(Value::Integer(TypeId::kInt64, *count));
  }
  if (const auto* real = std::get_if<double>(&value)) return Literal(Value::Double(*real));
  if (const auto* text = std::get_if<std::string>(&value)) return TextLiteral(*text);
  std::vector<ExprPtr> args;
  if (const auto* items = std::get_if<std::vector<OptionValue>>(&value)) {
    for (const OptionValue& item : *items) args.push_back(ExprOf(item));
    return Call("list_value", std::move(args));
  }
  if (const auto* fields = std::get_if<Options>(&value)) {
    for (const Option& field : *fields) {
      args.push_back(TextLiteral(field.name));
      args.push_back(ExprOf(field.value));
    }
    return Call("struct_pack", std::move(args));
  }
  return Literal(Value());
}

}  // namespace tammar::internal::sql
