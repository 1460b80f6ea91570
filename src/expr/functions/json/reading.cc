// The functions that read from JSON. Documents are parsed once for all functions that read them. A
// path selects values in each document, and a JsonReader then computes a result from each value.
#include "expr/functions/json/families.h"
#include "expr/json_path.h"
#include "expr/list_access.h"
#include "expr/scanner.h"
#include "expr/specialize.h"

namespace tammar::internal {
namespace {

struct JsonReader {
  Type type;
  // Gets a null pointer where the path leads to nothing. Strings may point into the documents.
  std::shared_ptr<Vector> (*read)(const JsonValues& values);
  bool takes_index = false;
};

// The parsed documents travel between kernels as a BLOB column, in which each row is a view of the
// bytes of its root JsonValue. The column keeps the parser, and so the values, alive.
Column ParseDocuments(Args args) {
  const auto document = std::make_shared<JsonDocument>();
  const JsonValues roots = document->ParseColumn(args[0], /*is_error=*/true);
  const auto parsed = MakeResult(TypeId::kBinary, args);
  parsed->Retain(document);
  for (size_t row = 0; row < roots.size(); ++row) {
    const size_t size = roots[row] != nullptr ? sizeof(JsonValue) : 0;
    StoreRow(*parsed, row, Text(reinterpret_cast<const char*>(roots[row]), size));
  }
  return Column(parsed);
}

// Returns null unless `json` can be read as JSON.
NodePtr DocumentsOf(const NodePtr& json) {
  if (!json->type.is(TypeId::kNested) && !Converts(*json, TypeId::kString)) return nullptr;
  return DerivedNode(json, [](const NodePtr& source) {
    return KernelNode(TypeId::kBinary, {JsonArgument(source)}, ParseDocuments, Effect::kMayFail);
  });
}

const JsonValue& RootAt(const Column& documents, size_t row) {
  return *reinterpret_cast<const JsonValue*>(documents.At<StringView>(row).data());
}

std::shared_ptr<Vector> ReadValues(const JsonReader& reader, const JsonValues& values,
                                   const Column& documents) {
  auto results = values.empty() ? Vector::Nulls(reader.type, 0) : reader.read(values);
  if (reader.type.layout() == Layout::kString) results->Retain(documents.vector());
  return results;
}

NodePtr ReadOne(const NodePtr& documents, const JsonPath& path, const JsonReader& reader) {
  const auto kernel = [=](Args args) {
    JsonValues values;
    for (size_t row = 0; row < args[0].size(); ++row) {
      if (args[0].IsValid(row)) path.Find(RootAt(args[0], row), values);
      values.resize(row + 1);
    }
    const std::shared_ptr<Vector> results = ReadValues(reader, values, args[0]);
    // json_exists is false for a missing value, but must be null for a missing document.
    if (reader.type.is(TypeId::kBool)) results->ShareValidity(MakeResult(TypeId::kBool, args));
    return Column(results);
  };
  return KernelNode(reader.type, {documents}, kernel, Effect::kMayFail);
}

// Gives a list with a result for each path, or for each value that a wildcard selects.
NodePtr ReadMany(const NodePtr& documents, const std::vector<JsonPath>& paths,
                 const JsonReader& reader) {
  const Type type = ListType(reader.type);
  const auto kernel = [=](Args args) {
    JsonValues values;
    std::vector<int32_t> offsets = {0};
    for (size_t row = 0; row < args[0].size(); ++row) {
      for (const JsonPath& path : args[0].IsValid(row) ? paths : std::span<const JsonPath>()) {
        const size_t before = values.size();
        path.Find(RootAt(args[0], row), values);
        if (!path.has_wildcard()) values.resize(before + 1);
      }
      CheckItemCount(values.size());
      offsets.push_back(static_cast<int32_t>(values.size()));
    }
    return JoinLists(type, {Column(ReadValues(reader, values, args[0])), std::move(offsets)}, args);
  };
  return KernelNode(type, {documents}, kernel, Effect::kMayFail);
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
  const NodePtr json = DocumentsOf(args[0]);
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

// `read` returns anything that StoreRow takes. It is not called for missing values, which give
// null.
template <class Read>
std::shared_ptr<Vector> ReadEach(const Type& type, const JsonValues& values, Read read) {
  auto out = Vector::Make(type, values.size());
  for (size_t row = 0; row < values.size(); ++row) {
    using Result = decltype(read(*values[row], *out));
    StoreRow(*out, row, values[row] != nullptr ? read(*values[row], *out) : Result());
  }
  return out;
}

// Most atoms are written compactly already, and need no copy.
std::optional<Text> CompactText(const JsonValue& value, Vector& out) {
  const bool is_whole_number = value.kind == JsonKind::kNumber && value.text != "-0" &&
                               value.text.find_first_of(".eE") == Text::npos;
  const bool is_word = value.count == 1 && value.kind != JsonKind::kNumber && !value.has_escapes &&
                       !value.is_array() && !value.is_object();
  if (is_whole_number || is_word) return value.text;
  const std::string compact = value.Compact();
  char* const copy = out.heap().Allocate(compact.size());
  return Text(copy, compact.copy(copy, compact.size()));
}

std::shared_ptr<Vector> ReadAsJson(const JsonValues& values) {
  return ReadEach(TypeId::kJson, values, CompactText);
}

std::shared_ptr<Vector> ReadAsText(const JsonValues& values) {
  return ReadEach(TypeId::kString, values, [](const JsonValue& value, Vector& out) {
    if (value.is_string()) return std::optional(value.Content(out.heap()));
    return value.is_null() ? std::nullopt : CompactText(value, out);
  });
}

std::shared_ptr<Vector> ReadAsScalar(const JsonValues& values) {
  return ReadEach(TypeId::kString, values, [](const JsonValue& value, Vector& out) {
    const bool is_scalar = !value.is_null() && !value.is_array() && !value.is_object();
    return is_scalar ? CompactText(value, out) : std::nullopt;
  });
}

std::shared_ptr<Vector> ReadExistence(const JsonValues& values) {
  auto exists = Vector::Make(TypeId::kBool, values.size());
  for (size_t row = 0; row < values.size(); ++row) StoreRow(*exists, row, values[row] != nullptr);
  return exists;
}

std::shared_ptr<Vector> ReadTypeName(const JsonValues& values) {
  return ReadEach(TypeId::kString, values, [](const JsonValue& value, Vector& /*out*/) {
    return std::optional(value.TypeName());
  });
}

std::shared_ptr<Vector> ReadLength(const JsonValues& values) {
  return ReadEach(TypeId::kUInt64, values, [](const JsonValue& value, Vector& /*out*/) {
    return std::optional<Int128>(value.length());
  });
}

std::shared_ptr<Vector> ReadKeys(const JsonValues& values) {
  const Column found(ReadEach(TypeId::kBool, values,
                              [](const JsonValue&, Vector&) { return std::optional(true); }));
  StringHeap unescaped;
  const Column lists = MakeTextLists({&found, 1}, [&](size_t row, std::vector<Text>& items) {
    for (const JsonValue& key : values[row]->keys()) items.push_back(key.Content(unescaped));
  });
  return Gather(lists.vector(), Indices::Sequence(0, values.size())->data(), values.size());
}

// A constant subscript is a key whatever it begins with. In brackets, digits are an index.
NodePtr BindJsonSubscript(const Nodes& args, bool takes_digits) {
  if (!args[0]->type.is(TypeId::kJson)) return nullptr;
  const NodePtr& subscript = args[1];
  if (!subscript->is_constant() || !subscript->type.is(TypeId::kString) ||
      subscript->value().is_null()) {
    return CallNode("json_extract", args);
  }
  JsonPath::Step step{subscript->value().text()};
  if (takes_digits) step.index = FromChars<uint32_t>(*step.key);
  if (step.index) step.key.reset();
  return ReadOne(DocumentsOf(args[0]), JsonPath(step), {TypeId::kJson, ReadAsJson});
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
