// Looks into JSON. A path first narrows each document to the text of what it leads to, and a reader
// then says something about that text.
#include "expr/functions/json/families.h"
#include "expr/json_path.h"
#include "expr/list_access.h"
#include "expr/scanner.h"
#include "expr/specialize.h"

namespace tammar::internal {
namespace {

struct JsonReader {
  Type type;
  // Gets a null where the path leads to nothing.
  std::function<Column(const Column& texts)> read;
  bool takes_index = false;
};

// A reader that answers for a missing value must not do so for a missing document.
Column NullWhere(const Column& answers, const Column& documents) {
  if (documents.vector()->validity() == nullptr) return answers;
  return PickItems(answers, answers.size(), [&](size_t row) {
    return documents.IsValid(row) ? static_cast<int64_t>(row) : -1;
  });
}

NodePtr ReadOne(const NodePtr& json, const JsonPath& path, const JsonReader& reader) {
  const auto kernel = [=](Args args) {
    JsonDocument document;
    JsonValues found;
    const auto narrow = [&](Text text) {
      found.clear();
      path.Find(document.Parse(text), found);
      return found.empty() ? std::nullopt : std::optional(found[0]->text);
    };
    const bool is_root = path.steps().empty() && !reader.type.is(TypeId::kBool);
    const Column answers = reader.read(is_root ? args[0] : MapRows(TypeId::kString, args, narrow));
    return reader.type.is(TypeId::kBool) ? NullWhere(answers, args[0]) : answers;
  };
  return KernelNode(reader.type, {json}, kernel, Effect::kMayFail);
}

// An answer for each path, or for each value that a wildcard leads to.
NodePtr ReadMany(const NodePtr& json, const std::vector<JsonPath>& paths,
                 const JsonReader& reader) {
  const Type type = ListType(reader.type);
  const auto kernel = [=](Args args) {
    JsonDocument document;
    JsonValues found;
    Lists lists = SplitLists(MakeTextLists(args, [&](size_t row, std::vector<Text>& items) {
      const JsonValue& root = document.Parse(TextAt(args[0], row));
      for (const JsonPath& path : paths) {
        found.clear();
        path.Find(root, found);
        if (found.empty() && !path.has_wildcard()) items.emplace_back();
        for (const JsonValue* value : found) items.push_back(value->text);
      }
    }));
    lists.items =
        lists.items.size() == 0 ? Column(Vector::Nulls(reader.type, 0)) : reader.read(lists.items);
    return JoinLists(type, lists, args);
  };
  return KernelNode(type, {json}, kernel, Effect::kMayFail);
}

JsonPath SinglePath(const std::string& text) {
  JsonPath path(text);
  if (path.has_wildcard()) Fail(Fault::kQuery, "a JSON path with a wildcard must be one constant");
  return path;
}

NodePtr ReadAtPaths(const NodePtr& json, const NodePtr& list, const JsonReader& reader) {
  if (list->is_constant() && !list->constant.IsValid(0)) {
    return ConstantNode(Value::Null(ListType(reader.type)));
  }
  std::vector<JsonPath> paths;
  for (const std::string& text : ConstantTexts(list, "a JSON path in a list")) {
    paths.push_back(SinglePath(text));
  }
  return ReadMany(json, paths, reader);
}

NodePtr BindJsonReader(const JsonReader& reader, const Nodes& args) {
  const NodePtr json = JsonArgument(args[0]);
  if (!json) return nullptr;
  if (args.size() == 1) return ReadOne(json, JsonPath("$"), reader);
  const NodePtr& path = args[1];
  if (IsList(path->type)) return ReadAtPaths(json, path, reader);
  const bool is_text = Converts(*path, TypeId::kString);
  if (!is_text && !(reader.takes_index && Converts(*path, TypeId::kInt64))) return nullptr;
  const auto bind = [=, is_constant = path->is_constant()](const Nodes& fixed) {
    const Value value = fixed[1]->value();
    if (!is_text) {
      return ReadOne(fixed[0], JsonPath({.index = static_cast<int64_t>(value.integer())}), reader);
    }
    const JsonPath steps = is_constant ? JsonPath(value.text()) : SinglePath(value.text());
    return steps.has_wildcard() ? ReadMany(fixed[0], {steps}, reader)
                                : ReadOne(fixed[0], steps, reader);
  };
  const Nodes converted = {json, CastNode(path, is_text ? TypeId::kString : TypeId::kInt64)};
  return Specialize(reader.type, converted, 1, bind);
}

Column ReadAsJson(const Column& texts) {
  return SpellDocuments(TypeId::kJson, texts, [](const JsonValue& value, std::string& out) {
    value.AppendCompact(out);
    return true;
  });
}

Column ReadAsText(const Column& texts) {
  return SpellDocuments(TypeId::kString, texts, [](const JsonValue& value, std::string& out) {
    if (!value.is_string()) {
      value.AppendCompact(out);
    } else if (value.has_escapes) {
      out = value.Unquoted();
    } else {
      out = value.text.substr(1, value.text.size() - 2);
    }
    return !value.is_null();
  });
}

Column ReadAsScalar(const Column& texts) {
  return SpellDocuments(TypeId::kString, texts, [](const JsonValue& value, std::string& out) {
    if (value.is_null() || value.is_array() || value.is_object()) return false;
    value.AppendCompact(out);
    return true;
  });
}

Column ReadExistence(const Column& texts) {
  const auto exists = Vector::Make(TypeId::kBool, texts.size());
  for (size_t row = 0; row < texts.size(); ++row) StoreRow(*exists, row, texts.IsValid(row));
  return Column(exists);
}

Column ReadTypeName(const Column& texts) {
  JsonDocument document;
  return MapRows(TypeId::kString, {&texts, 1},
                 [&](Text text) { return document.Parse(text).TypeName(); });
}

Column ReadLength(const Column& texts) {
  JsonDocument document;
  return MapRows(TypeId::kUInt64, {&texts, 1},
                 [&](Text text) { return static_cast<Int128>(document.Parse(text).length()); });
}

Column ReadKeys(const Column& texts) {
  JsonDocument document;
  StringHeap unescaped;
  return MakeTextLists({&texts, 1}, [&](size_t row, std::vector<Text>& items) {
    for (const JsonValue& key : document.Parse(TextAt(texts, row)).keys()) {
      items.push_back(key.Content(unescaped));
    }
  });
}

// A constant subscript is a key whatever it begins with. In brackets, digits are an index too.
NodePtr BindJsonSubscript(const Nodes& args, bool takes_digits) {
  if (!args[0]->type.is(TypeId::kJson)) return nullptr;
  const NodePtr& subscript = args[1];
  if (!subscript->is_constant() || !subscript->type.is(TypeId::kString) ||
      subscript->value().is_null()) {
    return CallNode("json_extract", args);
  }
  JsonPath::Step step{subscript->value().text()};
  if (takes_digits) step.index = FromChars<uint32_t>(*step.key);
  return ReadOne(JsonArgument(args[0]), JsonPath(step), {TypeId::kJson, ReadAsJson});
}

}  // namespace

void AddJsonReading(Registry& registry) {
  const Type text = TypeId::kString;
  const auto add = [&](Text names, size_t least, size_t most, const JsonReader& reader) {
    registry.Add(names, least, most,
                 [=](const Nodes& args) { return BindJsonReader(reader, args); });
  };
  add("json", 1, 1, {TypeId::kJson, ReadAsJson});
  add("json_extract json_extract_path", 2, 2, {TypeId::kJson, ReadAsJson, true});
  add("json_extract_string json_extract_path_text", 2, 2, {text, ReadAsText, true});
  add("json_value", 2, 2, {text, ReadAsScalar, true});
  add("json_exists", 2, 2, {TypeId::kBool, ReadExistence});
  add("json_type", 1, 2, {text, ReadTypeName});
  add("json_array_length", 1, 2, {TypeId::kUInt64, ReadLength});
  add("json_keys", 1, 2, {ListType(text), ReadKeys});
  registry.Add("struct_extract", 2, 2,
               [](const Nodes& args) { return BindJsonSubscript(args, false); });
  registry.Add("list_extract array_extract", 2, 2,
               [](const Nodes& args) { return BindJsonSubscript(args, true); });
  AddOverJson(registry, "json_valid", 1, 1, [](const Nodes& args) {
    return KernelNode(TypeId::kBool, args, [](Args texts) {
      JsonDocument document;
      return MapRows(TypeId::kBool, texts,
                     [&](Text json) { return document.TryParse(json) != nullptr; });
    });
  });
}

}  // namespace tammar::internal
