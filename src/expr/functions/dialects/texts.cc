// The dialects' functions of text, some of which take lists or bytes too.
#include "expr/functions/dialects/dialect.h"
#include "expr/json_path.h"
#include "expr/list_access.h"
#include "expr/text.h"

namespace tammar::internal {
namespace {

bool HasType(const Nodes& args, bool (*test)(const Type&)) {
  return std::ranges::any_of(args, [&](const NodePtr& arg) { return test(arg->type); });
}

Text DialectSubstring(SqlDialect dialect, Text text, int64_t start, int64_t count) {
  if (dialect == SqlDialect::kPostgres) {
    if (count < 0) Fail(Fault::kData, "a substring cannot have a negative length");
    return Characters(text, start - 1, start - 1 + count);
  }
  const int64_t first = start < 0 ? CountCharacters(text) + start : std::max<int64_t>(start - 1, 0);
  if (dialect == SqlDialect::kTrino && (start == 0 || first < 0)) return {};
  return Characters(text, first, first + count);
}

NodePtr BindSubstring(SqlDialect dialect, const Nodes& args) {
  // Longer than any text, and too short to overflow a sum.
  constexpr int64_t kFar = int64_t{1} << 40;
  const NodePtr count = args.size() == 3 ? args[2] : IntegerNode(2 * kFar);
  const auto is_position = [](const NodePtr& arg) {
    return arg->type.is_integer() || arg->type.is(TypeId::kNull);
  };
  if (!Converts(*args[0], TypeId::kString) || !is_position(args[1]) || !is_position(count)) {
    return nullptr;
  }
  return RowNode(
      TypeId::kString,
      {CastNode(args[0], TypeId::kString), CastNode(args[1], TypeId::kInt64),
       CastNode(count, TypeId::kInt64)},
      [=](Text text, int64_t start, int64_t size) {
        return DialectSubstring(dialect, text, std::clamp(start, -kFar, kFar),
                                std::clamp(size, -kFar, 2 * kFar));
      },
      dialect == SqlDialect::kPostgres ? Effect::kMayFail : Effect::kNone);
}

// A null list counts as an empty one in PostgreSQL alone, where the result is null only if all are.
NodePtr ConcatenateLists(SqlDialect dialect, const Nodes& args) {
  Nodes lists;
  Nodes nulls;
  for (const NodePtr& arg : args) {
    const bool is_list = IsList(arg->type) || arg->type.is(TypeId::kNull);
    // PostgreSQL would read a string literal as an array.
    const bool may_be_item = dialect == SqlDialect::kTrino ||
                             (dialect == SqlDialect::kPostgres && !IsStringLiteral(*arg));
    if (!is_list && !may_be_item) return nullptr;
    lists.push_back(is_list ? arg : CallNode("list_value", {arg}));
    nulls.push_back(CallNode("is_null", {dialect == SqlDialect::kPostgres ? lists.back() : arg}));
  }
  const NodePtr is_null = CallNode(dialect == SqlDialect::kPostgres ? "and" : "or", nulls);
  return CallNode("case", {is_null, ConstantNode(Value()), CallNode("list_concat", lists)});
}

NodePtr BindConcatenation(SqlDialect dialect, const Nodes& args) {
  if (HasType(args, IsList)) return ConcatenateLists(dialect, args);
  const bool are_bytes =
      std::ranges::all_of(args, [](const NodePtr& arg) { return arg->type.is(TypeId::kBinary); });
  NodePtr result;
  for (const NodePtr& arg : args) {
    const NodePtr operand = are_bytes ? arg : DialectText(dialect, arg);
    if (!operand) return nullptr;
    result = result ? CallNode("||", {result, operand}) : operand;
  }
  return result;
}

// Binds concat_ws, which treats the items of a list as separate arguments.
NodePtr BindJoined(SqlDialect dialect, const Nodes& args) {
  const bool has_list = dialect != SqlDialect::kPostgres && HasType(args, IsList);
  Nodes operands;
  for (const NodePtr& arg : args) {
    if (has_list && IsList(arg->type)) {
      operands.push_back(DialectCast(dialect, arg, ListType(TypeId::kString)));
    } else {
      operands.push_back(DialectText(dialect, arg));
    }
    if (!operands.back()) return nullptr;
    if (dialect == SqlDialect::kPostgres && arg->type.is(TypeId::kBool)) {
      operands.back() = CallNode("left", {operands.back(), IntegerNode(1)});
    }
  }
  if (!has_list) return CallNode("concat_ws", operands);
  // Each list becomes one operand, which is null if it has no text.
  for (NodePtr& operand : operands) {
    if (!IsList(operand->type)) continue;
    const NodePtr is_empty = CallNode("=", {CallNode("list_count", {operand}), IntegerNode(0)});
    operand = CallNode("case", {is_empty, ConstantNode(Value()),
                                CallNode("array_to_string", {operand, operands[0]})});
  }
  return CallNode("concat_ws", operands);
}

// Gives the text, but raises a data error unless it matches a regular expression. The last argument
// is the message.
NodePtr BindMatching(const Nodes& args) {
  const auto checked = [problem = ConstantText(args[2], "the problem")](Text text, bool matches) {
    if (!matches) Fail(Fault::kData, '\'', Characters(text, 0, 60), "' ", problem);
    return text;
  };
  return RowNode(TypeId::kString, {args[0], CallNode("regexp_full_match", {args[0], args[1]})},
                 checked, Effect::kMayFail);
}

// In Java, `$` also matches before a final line break, and in RE2 it does not. Such a text is
// refused.
Text WithoutFinalBreak(Text text) {
  if (text.ends_with('\n') || text.ends_with('\r')) {
    Fail(Fault::kData, "a pattern with $ is not supported in this dialect for a text that ends in ",
         "a line break: use \\z");
  }
  return text;
}

// Applies `read` to the value at a constant path. Unlike json_extract, it keeps numbers as they are
// written.
NodePtr JsonPathNode(const Type& type, const Nodes& args, bool must_parse,
                     std::optional<std::string> (*read)(const JsonValue&)) {
  if (!args[0]->type.is(TypeId::kJson) && !Converts(*args[0], TypeId::kString)) return nullptr;
  const auto read_at_path = [=, path = JsonPath(ConstantText(args[1], "the path")),
                             document = std::make_shared<JsonDocument>()](Text json) {
    const JsonValue* root = must_parse ? &document->Parse(json) : document->TryParse(json);
    JsonValues found;
    if (root != nullptr) path.Find(*root, found);
    return found.empty() || found[0] == nullptr ? std::nullopt : read(*found[0]);
  };
  return RowNode(type, {CastNode(args[0], TypeId::kString)}, read_at_path, Effect::kMayFail);
}

std::optional<std::string> JsonScalar(const JsonValue& value) {
  if (value.is_null() || value.is_array() || value.is_object()) return std::nullopt;
  return value.is_string() ? value.Unquoted() : std::string(value.text);
}

// PostgreSQL spaces arrays and objects in ways that depend on whether they are json or jsonb.
std::optional<std::string> PostgresJsonText(const JsonValue& value) {
  if (value.is_array() || value.is_object()) {
    Fail(Fault::kData,
         "the text of a JSON array or object is not supported in this dialect: use ->");
  }
  return JsonScalar(value);
}

}  // namespace

void AddDialectTexts(Registry& registry) {
  const Type text = TypeId::kString;
  AddForDialects(registry, "substring", 2, 3, BindSubstring);
  AddForDialects(registry, "concat", 1, Registry::kAnyCount, BindConcatenation);
  AddForDialects(registry, "concat_ws", 2, Registry::kAnyCount, BindJoined);
  AddForDialects(registry, "length", 1, 1, [](SqlDialect dialect, const Nodes& args) {
    if (args[0]->type.is(TypeId::kBinary)) return CallNode("octet_length", args);
    const NodePtr value = DialectText(dialect, args[0]);
    return value ? CallNode("length", {value}) : nullptr;
  });
  AddForDialects(registry, "reverse", 1, 1, [](SqlDialect dialect, const Nodes& args) {
    if (IsList(args[0]->type)) return CallNode("list_reverse", args);
    const NodePtr value = DialectText(dialect, args[0]);
    return value ? CallNode("reverse", {value}) : nullptr;
  });
  registry.Add("dialect_bytes", 1, 1, [](const Nodes& args) {
    return args[0]->type.is(TypeId::kBinary) ? args[0] : CallNode("encode", args);
  });
  registry.Add("postgres_json", 2, 2, [](const Nodes& args) {
    return JsonPathNode(TypeId::kJson, args, /*must_parse=*/true, [](const JsonValue& value) {
      return std::optional<std::string>(value.text);
    });
  });
  registry.Add("postgres_json_text", 2, 2, [](const Nodes& args) {
    return JsonPathNode(TypeId::kString, args, /*must_parse=*/true, PostgresJsonText);
  });
  registry.Add("trino_json_scalar", 2, 2, [](const Nodes& args) {
    return JsonPathNode(TypeId::kString, args, /*must_parse=*/false, JsonScalar);
  });
  registry.Add("dialect_matching", {text, text, text}, BindMatching);
  registry.AddRows(
      "dialect_one_line", {text}, text, [](Text it) { return WithoutFinalBreak(it); },
      Effect::kMayFail);
}

}  // namespace tammar::internal
