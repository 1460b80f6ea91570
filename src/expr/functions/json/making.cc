// Writes values as JSON.
#include "expr/functions/json/families.h"
#include "expr/list_access.h"

namespace tammar::internal {
namespace {

NodePtr ToJsonNode(const Nodes& args, bool quotes_non_finite = false) {
  const auto kernel = [=](Args columns) { return ToJson(columns[0], quotes_non_finite); };
  return KernelNode(TypeId::kJson, args, kernel, Effect::kMayFail);
}

Text KeyAt(const Column& keys, size_t row) {
  if (!keys.IsValid(row)) Fail(Fault::kData, "a key of JSON cannot be null");
  return TextAt(keys, row);
}

// Makes an object of each list of (key, value) rows.
Column ObjectsOfPairs(Args args) {
  const ListReader lists(args[0]);
  const Column keys = Cast(StructField(lists.items(), 0), TypeId::kString);
  JsonWriter values(StructField(lists.items(), 1));
  return FormatRows(TypeId::kJson, args[0].size(), args, [&](size_t row, std::string& out) {
    JsonBrackets brackets(true, out);
    for (int64_t i = lists.begin(row); i < lists.end(row); ++i) {
      brackets.StartMember(KeyAt(keys, i));
      values.Append(i, out);
    }
    brackets.Close();
    return true;
  });
}

// Makes an array of the arguments, or an object whose keys and values they are in turn.
NodePtr BracketsNode(const Nodes& args, bool is_object) {
  if (args.empty()) return ConstantNode(Value::String(is_object ? "{}" : "[]", TypeId::kJson));
  const auto kernel = [=](Args columns) {
    std::vector<JsonWriter> writers(columns.begin(), columns.end());
    return FormatRows(TypeId::kJson, columns[0].size(), {}, [&](size_t row, std::string& out) {
      JsonBrackets brackets(is_object, out);
      for (size_t i = is_object ? 1 : 0; i < writers.size(); i += is_object ? 2 : 1) {
        if (is_object) {
          brackets.StartMember(KeyAt(columns[i - 1], row));
        } else {
          brackets.StartElement();
        }
        writers[i].Append(row, out);
      }
      brackets.Close();
      return true;
    });
  };
  return KernelNode(TypeId::kJson, args, kernel, Effect::kMayFail);
}

NodePtr BindJsonObject(const Nodes& args) {
  if (args.size() % 2 != 0) Fail(Fault::kQuery, "json_object needs a value for each key");
  for (size_t i = 0; i < args.size(); i += 2) {
    if (!args[i]->type.is(TypeId::kString)) {
      Fail(Fault::kQuery, "a key of json_object must be VARCHAR, not ", args[i]->type);
    }
  }
  return BracketsNode(args, true);
}

}  // namespace

void AddJsonMaking(Registry& registry) {
  registry.Add("to_json json_quote", 1, 1, [](const Nodes& args) { return ToJsonNode(args); });
  registry.Add("_to_standard_json", 1, 1, [](const Nodes& args) { return ToJsonNode(args, true); });
  registry.Add("array_to_json", 1, 1, [](const Nodes& args) {
    const Type& type = args[0]->type;
    return IsList(type) || type.is(TypeId::kNull) ? ToJsonNode(args) : nullptr;
  });
  registry.Add("row_to_json", 1, 1, [](const Nodes& args) {
    const Type& type = args[0]->type;
    const bool has_keys = StructFields(type) && !IsRow(type);
    return has_keys || type.is(TypeId::kNull) ? ToJsonNode(args) : nullptr;
  });
  registry.Add("_json_object_of_pairs", 1, 1, [](const Nodes& args) -> NodePtr {
    const auto fields = StructFields(ItemType(args[0]->type).value_or(Type()));
    if (!fields || fields->size() != 2) return nullptr;
    return KernelNode(TypeId::kJson, args, ObjectsOfPairs, Effect::kMayFail);
  });
  registry.Add("json_array", 0, Registry::kAnyCount,
               [](const Nodes& args) { return BracketsNode(args, false); });
  registry.Add("json_object", 0, Registry::kAnyCount, BindJsonObject);
}

}  // namespace tammar::internal
