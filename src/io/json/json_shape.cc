#include "io/json/json_shape.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

namespace tammar::internal {
namespace {

using Form = JsonShape::Form;

std::string PathOf(const JsonShape& parent, std::string_view key) {
  return Cat(parent.path, parent.path.empty() ? "" : ".", key);
}

void AddField(JsonShape& parent, std::string_view key, JsonShape field) {
  field.key = key;
  parent.child_by_key.emplace(key, parent.children.size());
  parent.children.push_back(std::move(field));
}

struct ShapeRules {
  const FormatHints& hints;
  // The levels of nesting that are still inferred. Deeper values stay JSON.
  size_t depth;

  ShapeRules Below() const { return {hints, depth - 1}; }
};

JsonShape Infer(JsonValues values, const std::string& path, ShapeRules rules);

// Returns false if the objects have too many keys.
bool InferFields(const JsonValues& objects, JsonShape& shape, ShapeRules rules) {
  StringHeap heap;
  std::vector<JsonValues> fields;
  for (const JsonValue* object : objects) {
    size_t index = 0;
    for (const JsonValue* key = object->first(); key != object->next(); key = key[1].next()) {
      const std::string_view name = key->Content(heap);
      index = shape.Find(name, index).value_or(fields.size());
      if (index == kMaxJsonKeys) return false;
      if (index == fields.size()) {
        AddField(shape, name, {});
        fields.emplace_back();
      }
      fields[index].push_back(key + 1);
      ++index;
    }
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    std::string key = std::move(shape.children[i].key);
    shape.children[i] = Infer(std::move(fields[i]), PathOf(shape, key), rules.Below());
    shape.children[i].key = std::move(key);
  }
  return true;
}

JsonShape InferStruct(const JsonValues& objects, const std::string& path, ShapeRules rules) {
  JsonShape shape{.form = Form::kStruct, .path = path};
  if (!InferFields(objects, shape, rules)) return {.path = path};
  // Parquet cannot hold a struct without fields.
  if (shape.children.empty()) return {.path = path, .format = {.type = TypeId::kNull}};
  arrow::FieldVector fields;
  for (const JsonShape& child : shape.children) {
    fields.push_back(arrow::field(child.key, child.format.type.ToArrow()));
  }
  shape.format.type = Type::FromArrow(arrow::struct_(fields));
  return shape;
}

JsonShape InferList(const JsonValues& arrays, const std::string& path, ShapeRules rules) {
  JsonValues elements;
  for (const JsonValue* array : arrays) {
    for (const JsonValue* at = array->first(); at != array->next(); at = at->next()) {
      elements.push_back(at);
    }
  }
  JsonShape shape{.form = Form::kList, .path = path};
  shape.children.push_back(Infer(std::move(elements), path + "[]", rules.Below()));
  shape.format.type = Type::FromArrow(arrow::list(shape.children[0].format.type.ToArrow()));
  return shape;
}

JsonShape Infer(JsonValues values, const std::string& path, ShapeRules rules) {
  if (rules.depth == 0) return {.path = path, .format = {.type = TypeId::kJson, .is_given = true}};
  std::erase_if(values, [](const JsonValue* value) { return value->kind == JsonKind::kNull; });
  const auto is_alike = [&](const JsonValue* value) { return value->kind == values[0]->kind; };
  if (values.empty()) return {.path = path, .format = {.type = TypeId::kNull}};
  if (!std::ranges::all_of(values, is_alike)) return {.path = path};
  const JsonKind kind = values[0]->kind;
  if (kind == JsonKind::kObject) return InferStruct(values, path, rules);
  if (kind == JsonKind::kArray) return InferList(values, path, rules);
  FormatHints of_kind = rules.hints;
  of_kind.numbers_and_bools = kind != JsonKind::kString;
  if (of_kind.numbers_and_bools) of_kind.date_format = of_kind.timestamp_format = "";
  StringHeap heap;
  return {.path = path, .format = InferColumn(CellsOf(values, heap), of_kind).format};
}

JsonShape Given(const Type& type, const std::string& path, const FormatHints& hints) {
  JsonShape shape{.path = path, .format = {.type = type, .is_given = true}};
  const bool is_stamp = type.is(TypeId::kTimestamp) && !hints.timestamp_format.empty();
  shape.format.date_format = is_stamp ? hints.timestamp_format : hints.date_format;
  if (!type.is(TypeId::kNested)) return shape;
  const std::shared_ptr<arrow::DataType> nested = type.ToArrow();
  if (nested->id() == arrow::Type::STRUCT) {
    shape.form = Form::kStruct;
    for (const auto& field : nested->fields()) {
      AddField(shape, field->name(),
               Given(Type::FromArrow(field->type()), PathOf(shape, field->name()), hints));
    }
  } else if (nested->id() == arrow::Type::MAP) {
    shape.form = Form::kMap;
    for (const auto& field : nested->field(0)->type()->fields()) {
      shape.children.push_back(
          Given(Type::FromArrow(field->type()), PathOf(shape, field->name()), hints));
    }
  } else if (arrow::is_list(nested->id())) {
    shape.form = Form::kList;
    shape.children.push_back(Given(Type::FromArrow(nested->field(0)->type()), path + "[]", hints));
  } else {
    Fail(Fault::kQuery, "column '", path, "': JSON cannot be read as ", type);
  }
  return shape;
}

}  // namespace

FormatHints HintsFor(const JsonOptions& options) {
  return {.local_dates = false,
          .decimal_separator = '.',
          .date_format = options.date_format,
          .timestamp_format = options.timestamp_format};
}

JsonShape InferRecordShape(const JsonValues& records, const JsonOptions& options) {
  const FormatHints hints = HintsFor(options);
  const ShapeRules rules{hints, options.maximum_depth};
  JsonShape shape{.form = Form::kStruct};
  if (!*options.records) {
    AddField(shape, "json", Infer(records, "json", rules));
  } else if (!InferFields(records, shape, rules)) {
    Fail(Fault::kResources, "the JSON records have more than the limit of ", kMaxJsonKeys,
         " different keys; name the columns to read in schema");
  }
  return shape;
}

JsonShape GivenRecordShape(const Schema& columns, const FormatHints& hints) {
  JsonShape shape{.form = Form::kStruct, .format = {.is_given = true}};
  for (const Field& column : columns.fields()) {
    AddField(shape, column.name, Given(column.type, column.name, hints));
  }
  return shape;
}

void AddTextKey(const std::string& key, JsonShape& shape) {
  if (!shape.child_by_key.contains(key)) AddField(shape, key, {.path = key});
}

std::vector<Cell> CellsOf(const JsonValues& values, StringHeap& heap) {
  std::vector<Cell> cells(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (IsNull(values[i])) continue;
    const std::string_view text = values[i]->Content(heap);
    cells[i] = {text.data(), static_cast<uint32_t>(text.size())};
  }
  return cells;
}

}  // namespace tammar::internal
