#include "sql/json_calls.h"

#include "core/ascii.h"
#include "expr/json_document.h"
#include "expr/nested.h"
#include "sql/constants.h"
#include "sql/parser.h"

namespace tammar::internal::sql {
namespace {

// Its errors have no position in the statement.
Type TypeOfStructure(Environment& env, const JsonValue& structure, int depth) {
  // Arrow exchanges types of up to 64 levels.
  constexpr int kMaxLevels = 60;
  if (depth > kMaxLevels) Fail(Fault::kQuery, "it has more than ", kMaxLevels, " levels");
  if (structure.is_string()) {
    if (AsciiLower(structure.Unquoted()) == "null") return TypeId::kNull;
    env.source = Source(structure.Unquoted());
    return env.Resolve(ParseTypeName(env.source));
  }
  if (structure.length() == 1) return ListType(TypeOfStructure(env, *structure.first(), depth + 1));
  std::vector<Field> fields;
  NameSet names;
  for (const JsonValue& key : structure.keys()) {
    const bool is_new = names.insert(AsciiLower(key.Unquoted())).second;
    if (!is_new) Fail(Fault::kQuery, "the key ", key.text, " occurs twice");
    fields.push_back({key.Unquoted(), TypeOfStructure(env, *key.next(), depth + 1)});
  }
  if (fields.empty()) {
    constexpr int kMaxShownCharacters = 100;
    Fail(Fault::kQuery, "each part must be a type's name, an array of one part, or an object of ",
         "some, which ", Characters(structure.text, 0, kMaxShownCharacters), " is not");
  }
  return StructType(fields);
}

Type TypeOfStructure(Environment env, const ast::Expr& node) {
  const Column text = ConstantColumn(env, node, TypeId::kString);
  if (!text.IsValid(0)) return TypeId::kNull;
  const Source statement = env.source;
  try {
    JsonDocument document;
    return TypeOfStructure(env, document.Parse(text.At<StringView>(0).view()), 0);
  } catch (const Error& error) {
    statement.Fail(node.span, "the JSON structure is invalid: ", error.what());
  }
}

ExprPtr BindFromJson(ExpressionBinder& binder, const ast::Expr& call) {
  if (call.clauses) binder.env().Fail(call.span, "'", call.text, "' is no aggregate function");
  const Type type = TypeOfStructure(binder.env(), *call.args[1]);
  return Call(call.text.ends_with("_strict") ? "_from_json_strict" : "_from_json",
              {binder.Bind(*call.args[0]), Literal(Value::Null(type))});
}

// The values are gathered in a list, so the call takes all that `list` does, such as ORDER BY.
ExprPtr BindJsonAggregate(ExpressionBinder& binder, const ast::Expr& call) {
  ast::Expr list = call;
  list.text = "list";
  if (call.text == "json_group_object") {
    ast::Expr pair = call;
    pair.text = "row";
    pair.clauses = {};
    list.args = {std::make_shared<const ast::Expr>(std::move(pair))};
    return Call("_json_object_of_pairs", {binder.Bind(list)});
  }
  ExprPtr array = Call("to_json", {binder.Bind(list)});
  if (call.text == "json_group_array") return array;
  return Call("json_extract", {Call("json_structure", {array}), IntegerLiteral(0)});
}

}  // namespace

const NameSet& JsonCallNames() {
  static const NameSet kNames = {
      "from_json",        "from_json_strict",  "json_transform",      "json_transform_strict",
      "json_group_array", "json_group_object", "json_group_structure"};
  return kNames;
}

ExprPtr BindJsonCall(ExpressionBinder& binder, const ast::Expr& call) {
  const bool is_aggregate = call.text.starts_with("json_group_");
  const bool takes_one = is_aggregate && call.text != "json_group_object";
  if (call.args.size() != (takes_one ? 1 : 2)) {
    binder.env().Fail(call.span, "'", call.text, "' takes ",
                      takes_one ? "one argument" : "two arguments");
  }
  return is_aggregate ? BindJsonAggregate(binder, call) : BindFromJson(binder, call);
}

}  // namespace tammar::internal::sql
