// json_structure, which describes the types in a document, and from_json, which converts a document
// to given types.
#include <unordered_map>

#include "expr/functions/json/families.h"
#include "expr/json_conversion.h"

namespace tammar::internal {
namespace {

// The name of the one type that holds all `values`, which are scalars of one kind.
Text CommonJsonType(const JsonValues& values) {
  Text common = values[0]->TypeName();
  for (const JsonValue* value : values) {
    const Text name = value->TypeName();
    if (name == "DOUBLE") return name;
    if (name != common) common = "HUGEINT";
  }
  return common;
}

void AppendStructure(JsonValues values, std::string& out);

void AppendObjectStructure(const JsonValues& objects, std::string& out) {
  StringHeap heap;
  std::unordered_map<Text, JsonValues> members;
  std::vector<Text> keys;
  for (const JsonValue* object : objects) {
    for (const JsonValue& key : object->keys()) {
      const Text name = key.Content(heap);
      JsonValues& values = members[name];
      if (values.empty()) keys.push_back(name);
      values.push_back(key.next());
    }
  }
  if (keys.empty()) {
    AppendJsonString("JSON", out);
    return;
  }
  JsonBrackets brackets(true, out);
  for (const Text key : keys) {
    brackets.StartMember(key);
    AppendStructure(std::move(members[key]), out);
  }
  brackets.Close();
}

// `values` are all the values at one path, such as the same key in every element of an array.
void AppendStructure(JsonValues values, std::string& out) {
  std::erase_if(values, [](const JsonValue* value) { return value->is_null(); });
  if (values.empty()) {
    AppendJsonString("NULL", out);
    return;
  }
  const JsonKind kind = values[0]->kind;
  if (std::ranges::count(values, kind, &JsonValue::kind) < std::ssize(values)) {
    AppendJsonString("JSON", out);
    return;
  }
  if (kind == JsonKind::kObject) {
    AppendObjectStructure(values, out);
    return;
  }
  if (kind != JsonKind::kArray) {
    AppendJsonString(CommonJsonType(values), out);
    return;
  }
  JsonValues elements;
  for (const JsonValue* array : values) {
    for (const JsonValue& element : array->elements()) elements.push_back(&element);
  }
  out += '[';
  AppendStructure(std::move(elements), out);
  out += ']';
}

// The second argument only lends its type.
NodePtr BindConversion(const Nodes& args, bool is_strict) {
  const NodePtr json = JsonArgument(args[0]);
  if (!json) return nullptr;
  const Type type = args[1]->type;
  CheckCastExists(TypeId::kJson, type);
  const JsonRules rules{is_strict, /*takes_other_keys=*/true, /*takes_loose_strings=*/!is_strict};
  const auto kernel = [=](Args texts) {
    JsonDocument document;
    return FromJson(document.ParseColumn(texts[0], /*is_error=*/true), type, rules);
  };
  return KernelNode(type, {json}, kernel, Effect::kMayFail);
}

}  // namespace

void AddJsonStructure(Registry& registry) {
  AddDocumentFormatter(registry, "json_structure", TypeId::kJson,
                       [](const JsonValue& root, std::string& out) {
                         AppendStructure({&root}, out);
                         return true;
                       });
  registry.Add("_from_json", 2, 2, [](const Nodes& args) { return BindConversion(args, false); });
  registry.Add("_from_json_strict", 2, 2,
               [](const Nodes& args) { return BindConversion(args, true); });
}

}  // namespace tammar::internal
