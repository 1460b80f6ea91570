// Names, constants and operators. Calls are in calls.cc.
#include "sql/expression_binder.h"

#include <algorithm>

#include "core/ascii.h"
#include "expr/evaluator.h"
#include "expr/lambda_names.h"
#include "sql/literals.h"

namespace tammar::internal::sql {

ExprPtr IntegerLiteral(int64_t value) {
  const bool is_small = value == static_cast<int32_t>(value);
  return Literal(Value::Integer(is_small ? TypeId::kInt32 : TypeId::kInt64, value));
}

ExprPtr TextLiteral(std::string text) { return Literal(Value::String(std::move(text))); }

std::string NegatedComparison(const std::string& comparison) {
  static const std::map<std::string, std::string> kNegations = {
      {"=", "<>"}, {"<>", "="}, {"<", ">="}, {"<=", ">"}, {">", "<="}, {">=", "<"}};
  const auto found = kNegations.find(comparison);
  if (found == kNegations.end()) Fail(Fault::kQuery, "ANY and ALL need =, <>, <, <=, > or >=");
  return found->second;
}

std::optional<std::string> BareFunction(const ast::Name& name) {
  static const std::map<std::string, std::string> kBareFunctions = {
      {"current_date", "current_date"},
      {"current_timestamp", "now"},
      {"current_time", "get_current_time"},
      {"localtime", "current_localtime"},
      {"localtimestamp", "current_localtimestamp"},
      {"current_schema", "current_schema"},
      {"current_catalog", "current_database"}};
  const auto function = kBareFunctions.find(AsciiLower(name.text));
  if (name.is_quoted || function == kBareFunctions.end()) return std::nullopt;
  return function->second;
}

ExprPtr ExpressionBinder::Bind(const ast::Expr& node) {
  ExprPtr value = env_.WithErrorPosition(node.span, [&] { return BindNode(node); });
  if (!value->args.empty()) statement().Note(env_.Site(node.span), value);
  return value;
}

std::vector<ExprPtr> ExpressionBinder::BindAll(const ast::Exprs& nodes) {
  std::vector<ExprPtr> values;
  for (const ast::ExprPtr& node : nodes) {
    if (node->is(ast::Expr::Kind::kUnpack)) {
      for (const NamedExpr& column : BindUnpack(*node)) values.push_back(column.expr);
    } else {
      values.push_back(Bind(*node));
    }
  }
  return values;
}

std::vector<SortKey> ExpressionBinder::BindOrder(const std::vector<ast::OrderKey>& keys) {
  std::vector<SortKey> order;
  for (const ast::OrderKey& key : keys) {
    if (!key.value) Fail(Fault::kQuery, "ORDER BY ALL can order only a query");
    order.push_back(MakeSortKey(Bind(*key.value), key));
  }
  return order;
}

SortKey ExpressionBinder::MakeSortKey(const ExprPtr& value, const ast::OrderKey& key) const {
  const bool descending = key.descending.value_or(env_.catalog().sorts_descending);
  const bool nulls_first = env_.catalog().sorts_nulls_first[descending ? 1 : 0];
  return {statement().collations.Key(value), descending, key.nulls_first.value_or(nulls_first)};
}

ExprPtr ExpressionBinder::Apply(const std::string& function, std::vector<ExprPtr> args) {
  Collations& collations = statement().collations;
  const std::string collation = collations.empty() ? "" : collations.Of(args);
  ExprPtr value = collation.empty() ? Call(function, std::move(args))
                                    : collations.Apply(function, std::move(args));
  const std::optional<std::string>& zone = env_.catalog().time_zone;
  if (collation.empty() && !zone) return value;
  const Type type = TypeIfKnown(value);
  if (zone && !type.zone().empty() && type.zone() != *zone) {
    return CastTo(value, Type::Timestamp(type.unit(), *zone));
  }
  const bool holds_text = type.is(TypeId::kString) || function == "list_value";
  return holds_text ? collations.WithCollation(value, collation) : value;
}

Type ExpressionBinder::TypeIfKnown(const ExprPtr& value) const {
  const auto is_untyped = [&](const Expr& node) {
    return node.is(Expr::Kind::kAggregate) ||
           (is_in_lambda() && node.is(Expr::Kind::kLambdaParameter));
  };
  return AnyNode(value, is_untyped) ? Type() : statement().TypeOf(value);
}

ExprPtr ExpressionBinder::BindNode(const ast::Expr& node) {
  using enum ast::Expr::Kind;
  if (node.query) return BindSubquery(node);
  switch (node.kind) {
    case kNull:
      return Literal(Value());
    case kBool:
      return Literal(Value::Bool(node.text == "true"));
    case kNumber:
      return Literal(NumberValue(node.text));
    case kString:
      return TextLiteral(node.text);
    case kParameter: {
      const auto found = statement().parameters.find(AsciiLower(node.text));
      if (found == statement().parameters.end()) env_.Refuse(node.span, "a parameter");
      return found->second;
    }
    case kName:
      return BindName(node);
    case kOperator:
      return BindOperator(node);
    case kBetween: {
      const std::vector<ExprPtr> args = {Bind(*node.args[0]), Bind(*node.args[1]),
                                         Bind(*node.args[2])};
      return Call("and", {Apply(">=", {args[0], args[1]}), Apply("<=", {args[0], args[2]})});
    }
    case kIn:
      return Apply("in", BindAll(node.args));
    case kCase:
      return Apply("case", BindAll(node.args));
    case kInList:
    case kAny:
    case kAll:
      return BindElementTest(node);
    case kCast:
    case kTryCast:
      return BindCast(node);
    case kCollate:
      return BindCollate(node);
    case kField:
      return Apply("struct_extract", {Bind(*node.args[0]), TextLiteral(node.text)});
    case kSubscript: {
      std::vector<ExprPtr> args = BindAll(node.args);
      // In JSON, a string of digits is an index too.
      const bool is_field = node.args[1]->is(kString) && !TypeIfKnown(args[0]).is(TypeId::kJson);
      return Apply(is_field ? "struct_extract" : "list_extract", std::move(args));
    }
    case kSlice:
      return BindSlice(node);
    case kLambda:
      return BindLambda(node);
    case kNamed:
      return Bind(*node.args[0]);
    case kCall:
      return BindCall(node);
    case kDefault:
      env_.Fail(node.span, "DEFAULT can stand only in the VALUES of an INSERT");
    default:
      return BindStar(node);
  }
}

ExprPtr ExpressionBinder::BindName(const ast::Expr& node) {
  const Scope::Path path = node.path;
  if (const ExprPtr local = FindLocal(path[0])) {
    // `t.x` is a table's column, even where a parameter is called `t` too.
    const ExprPtr column = path.size() > 1 && !is_in_lambda() ? FindColumn(path) : nullptr;
    return column ? column : WithFields(local, path.subspan(1));
  }
  if (ExprPtr column = FindColumn(path)) return column;
  const std::optional<std::string> function = BareFunction(path[0]);
  if (path.size() > 1 || !function) FailUnknownColumn(node);
  return BindCall({ast::Expr::Kind::kCall, node.span, *function});
}

ExprPtr ExpressionBinder::FindLocal(const ast::Name& name) {
  if (!env_.locals) return nullptr;
  const std::string wanted = AsciiLower(name.text);
  for (const Local* local = env_.locals.get(); local != nullptr; local = local->enclosing.get()) {
    if (local->name != wanted) continue;
    if (local->owner == nullptr || local->owner == this) return local->value;
    return local->owner->ForSubquery(local->value, name.span);
  }
  return nullptr;
}

ExprPtr ExpressionBinder::WithFields(ExprPtr value, Scope::Path fields) {
  for (const ast::Name& field : fields) {
    value = Apply("struct_extract", {value, TextLiteral(field.text)});
  }
  return value;
}

ExprPtr ExpressionBinder::BindOperator(const ast::Expr& node) {
  static const std::map<std::string, std::string> kFunctions = {
      {"**", "pow"},          {"->", "json_extract"},   {"->>", "json_extract_string"},
      {"^@", "starts_with"},  {"@>", "list_has_all"},   {"<@", "list_has_all"},
      {"&&", "list_has_any"}, {"<->", "list_distance"}, {"<=>", "list_cosine_distance"},
      {"@", "abs"},           {"!", "factorial"}};
  std::vector<ExprPtr> args = BindAll(node.args);
  if (node.text == "<@") std::ranges::reverse(args);
  const auto function = kFunctions.find(node.text);
  return Apply(function == kFunctions.end() ? node.text : function->second, std::move(args));
}

ExprPtr ExpressionBinder::BindCast(const ast::Expr& node) {
  const ExprPtr value = Bind(*node.args[0]);
  const Type type = env_.Resolve(*node.type);
  const ExprPtr cast =
      node.is(ast::Expr::Kind::kCast) ? CastTo(value, type) : TryCastTo(value, type);
  Collations& collations = statement().collations;
  return type.is(TypeId::kString) ? collations.WithCollation(cast, collations.Of(value)) : cast;
}

ExprPtr ExpressionBinder::BindCollate(const ast::Expr& node) {
  const ExprPtr value = Bind(*node.args[0]);
  const Type type = TypeIfKnown(value);
  if (!type.is(TypeId::kString) && !type.is(TypeId::kUnknown) && !type.is(TypeId::kNull)) {
    env_.Fail(node.span, "COLLATE needs text, not ", type);
  }
  // This refuses a collation that does not exist.
  statement().TypeOf(Collations::KeyUnder(TextLiteral(""), node.text));
  return statement().collations.WithCollation(value, node.text);
}

ExprPtr ExpressionBinder::BindSlice(const ast::Expr& node) {
  const bool has_step = node.args.size() > 3 && node.args[3];
  const ExprPtr step = has_step ? Bind(*node.args[3]) : nullptr;
  // An omitted bound is the first or the last element, and a negative step swaps the two.
  const auto end = [&](const ast::ExprPtr& written, int forward) {
    if (written) return Bind(*written);
    if (!step) return IntegerLiteral(forward);
    return Call("case", {Call("<", {step, IntegerLiteral(0)}), IntegerLiteral(-forward),
                         IntegerLiteral(forward)});
  };
  std::vector<ExprPtr> args = {Bind(*node.args[0]), end(node.args[1], 1), end(node.args[2], -1)};
  if (step) args.push_back(step);
  return Apply("list_slice", std::move(args));
}

ExprPtr ExpressionBinder::BindLambda(const ast::Expr& node) {
  std::vector<std::string> names;
  std::vector<std::string> ids;
  std::shared_ptr<const Local> locals = env_.locals;
  for (const ast::Name& name : node.path) {
    names.push_back(AsciiLower(name.text));
    if (std::ranges::count(names, names.back()) > 1) {
      env_.Fail(name.span, "the lambda has two parameters named '", name.text, "'");
    }
    ids.push_back(statement().NewId(name.text + "'"));
    locals = std::make_shared<const Local>(
        Local{names.back(), LambdaParameter(ids.back()), this, locals});
  }
  const Scoped visible(env_.locals, locals);
  const Scoped inside(lambdas_, lambdas_ + 1);
  // Unique ids would keep an expression from matching its copy in GROUP BY.
  return WithParameterNames(Lambda(ids, Bind(*node.args[0])), names);
}

// `x IN list`, and ANY and ALL over a list.
ExprPtr ExpressionBinder::BindElementTest(const ast::Expr& node) {
  const ExprPtr value = Bind(*node.args[0]);
  const ExprPtr list = Bind(*node.args[1]);
  const bool is_in = node.is(ast::Expr::Kind::kInList);
  const bool is_all = node.is(ast::Expr::Kind::kAll);
  const std::string negation = is_in ? "<>" : NegatedComparison(node.text);
  const std::string comparison = is_all ? negation : NegatedComparison(negation);
  const auto is_value = [](const ExprPtr& it) {
    return it->is(Expr::Kind::kLiteral) && !it->value.is_null();
  };
  // Scans can use IN. It differs from `contains` only for a null among the items.
  const bool is_list_literal = list->is_call("list_value") && !list->args.empty() &&
                               (!is_in || node.args[1]->is(ast::Expr::Kind::kParameter) ||
                                std::ranges::all_of(list->args, is_value));
  ExprPtr any;
  if (comparison == "=" && is_list_literal) {
    std::vector<ExprPtr> args = list->args;
    args.insert(args.begin(), value);
    any = Apply("in", std::move(args));
  } else if (is_in) {
    any = Apply("contains", {list, value});
  } else {
    const std::string item = statement().NewId("item");
    const ExprPtr test = Call(comparison, {value, LambdaParameter(item)});
    const auto holds_for_any = [&](const ExprPtr& condition) {
      const ExprPtr items = Call("list_filter", {list, Lambda({item}, condition)});
      return Call(">", {Call("len", {items}), IntegerLiteral(0)});
    };
    any = Call("case", {holds_for_any(test), Literal(Value::Bool(true)),
                        holds_for_any(Call("is_null", {test})), Literal(Value()),
                        Literal(Value::Bool(false))});
  }
  return is_all ? Call("not", {any}) : any;
}

ExprPtr ExpressionBinder::ForSubquery(const ExprPtr& /*value*/, ast::Span span) {
  env_.Refuse(span, "a subquery");
}

void ExpressionBinder::FailUnknownColumn(const ast::Expr& name) {
  env_.FailUnknown(name.span, "column", PathText(name.path), {});
}

ExprPtr ExpressionBinder::BindWindow(const ast::Expr& call) {
  env_.Refuse(call.span, "a window function");
}

ExprPtr ExpressionBinder::BindSubquery(const ast::Expr& node) {
  env_.Refuse(node.span, "a subquery");
}

ExprPtr ExpressionBinder::BindStar(const ast::Expr& node) {
  const bool is_position = node.is(ast::Expr::Kind::kPosition);
  env_.Fail(node.span, is_position ? "a position" : "* or COLUMNS", " is not allowed here");
}

std::vector<NamedExpr> ExpressionBinder::BindUnpack(const ast::Expr& node) {
  return {{"", BindStar(node)}};
}

}  // namespace tammar::internal::sql
