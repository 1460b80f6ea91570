#include "expr/json_conversion.h"

#include <arrow/type.h>

#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "expr/json_writer.h"
#include "expr/list_access.h"
#include "expr/nested.h"
#include "expr/scanner.h"

namespace tammar::internal {
namespace {

// A very large or very small double is written differently in text than in JSON.
std::optional<double> RealAsText(const JsonValue& value, const Type& to) {
  if (!to.is(TypeId::kString) || value.kind != JsonKind::kNumber) return std::nullopt;
  if (value.text.find_first_of(".eE") == Text::npos) return std::nullopt;
  const std::optional<double> real = FromChars<double>(value.text);
  return real && (std::abs(*real) < 1e-4 || std::abs(*real) >= 1e15) ? real : std::nullopt;
}

// Whether a cast would accept the string, although strict JSON conversion must not. See JsonRules.
bool IsLooseFor(Text quoted, const Type& to) {
  if (to.is(TypeId::kBool))
    return IsOneOf(quoted.substr(1, quoted.size() - 2), {"1", "0", "y", "n"});
  return to.is_integer() && !quoted.starts_with("\"0x") &&
         quoted.find_first_of("._+eE") != Text::npos;
}

// Scalars are converted by way of text. This appends the text that a cast to `to` turns into the
// right value.
void AppendForCast(const JsonValue& value, const Type& to, JsonRules rules, std::string& out) {
  const Text text = value.text;
  if (value.is_string() && !to.is(TypeId::kJson)) {
    // A string that must be refused keeps its quotes, which makes the cast fail.
    out +=
        !rules.takes_loose_strings && IsLooseFor(text, to) ? std::string(text) : value.Unquoted();
  } else if (value.kind == JsonKind::kBool && to.is_numeric()) {
    out += text == "true" ? '1' : '0';
  } else if (const std::optional<double> real = RealAsText(value, to)) {
    out += Cast(Value::Double(*real), TypeId::kString).text();
  } else if (value.kind != JsonKind::kNumber || (!to.is_numeric() && !to.is(TypeId::kBool))) {
    value.AppendCompact(out);
  } else if (to.is(TypeId::kBool)) {
    out += FromChars<double>(text) == 0.0 ? "false" : "true";
  } else if (to.is_integer() && text.find_first_of(".eE") != Text::npos) {
    // It is a double, so a half goes to the even neighbour.
    const std::optional<double> number = FromChars<double>(text);
    out += number ? std::to_string(std::nearbyint(*number)) : std::string(text);
  } else {
    out += text;
  }
}

class JsonConverter {
 public:
  explicit JsonConverter(JsonRules rules)
      : rules_(rules), mode_(rules.is_strict ? CastMode::kStrict : CastMode::kTry) {}

  Column Convert(const JsonValues& values, const Type& to) {
    if (values.empty() || to.is(TypeId::kNull)) return Column(Vector::Nulls(to, values.size()));
    if (IsMap(to)) return Maps(values, to);
    if (ItemType(to)) return Arrays(values, to);
    if (StructFields(to)) return Structs(values, to);
    const Type text_type = to.is(TypeId::kJson) ? to : TypeId::kString;
    const Column texts =
        FormatRows(text_type, values.size(), {}, [&](size_t row, std::string& out) {
          const bool has_text = rules_.keeps_nulls && to.is(TypeId::kJson) ? values[row] != nullptr
                                                                           : !IsNull(values[row]);
          if (has_text) AppendForCast(*values[row], to, rules_, out);
          return has_text;
        });
    return Cast(texts, to, mode_);
  }

 private:
  // Throws if the rules are strict.
  void ReportMismatch(const JsonValue& value, const Type& to, Text reason = "") const {
    if (!rules_.is_strict) return;
    Fail(Fault::kData, "cannot convert the JSON ", Characters(value.text, 0, 100), " to ", to,
         reason);
  }

  // A column that is null where `values` has none.
  static Column NullsOf(const JsonValues& values) {
    const auto nulls = Vector::Nulls(TypeId::kBool, values.size());
    for (size_t row = 0; row < values.size(); ++row) {
      nulls->mutable_validity()[row] = IsNull(values[row]) ? 0 : 1;
    }
    return Column(nulls);
  }

  Column Arrays(JsonValues arrays, const Type& to) {
    const auto type = to.ToArrow();
    const auto* fixed = dynamic_cast<const arrow::FixedSizeListType*>(type.get());
    const auto fits = [&](const JsonValue& value) {
      return value.is_array() &&
             (fixed == nullptr || std::cmp_equal(value.length(), fixed->list_size()));
    };
    JsonValues items;
    std::vector<int32_t> offsets = {0};
    for (const JsonValue*& array : arrays) {
      if (!IsNull(array) && !fits(*array)) {
        ReportMismatch(*array, to);
        array = nullptr;
      }
      if (array != nullptr) {
        for (const JsonValue& item : array->elements()) items.push_back(&item);
      }
      CheckItemCount(items.size());
      offsets.push_back(static_cast<int32_t>(items.size()));
    }
    const Column nulls = NullsOf(arrays);
    return JoinLists(to, {Convert(items, *ItemType(to)), offsets}, {&nulls, 1});
  }

  bool HasUniqueKeys(const JsonValue& object) {
    std::unordered_set<Text> seen;
    for (const JsonValue& key : object.keys()) {
      const bool is_new = seen.insert(key.Content(heap_)).second;
      if (!is_new) return false;
    }
    return true;
  }

  Column Maps(JsonValues objects, const Type& to) {
    JsonValues keys;
    JsonValues values;
    std::vector<int32_t> offsets = {0};
    for (const JsonValue*& object : objects) {
      if (!IsNull(object) && (!object->is_object() || !HasUniqueKeys(*object))) {
        ReportMismatch(*object, to, object->is_object() ? ": a key occurs twice" : "");
        object = nullptr;
      }
      if (object != nullptr) {
        for (const JsonValue& key : object->keys()) {
          keys.push_back(&key);
          values.push_back(key.next());
        }
      }
      CheckItemCount(keys.size());
      offsets.push_back(static_cast<int32_t>(keys.size()));
    }
    const Type value_type = (*StructFields(*ItemType(to)))[1].type;
    const Type by_text = MapType(TypeId::kString, value_type);
    const std::array sides = {Convert(keys, TypeId::kString), Convert(values, value_type)};
    const Column nulls = NullsOf(objects);
    const Lists entries{JoinStruct(*ItemType(by_text), sides, {}), offsets};
    return Cast(JoinLists(by_text, entries, {&nulls, 1}), to, mode_);
  }

  using FieldIndex = std::unordered_map<Text, size_t>;

  void TakeFields(const JsonValue& object, const Type& to, const FieldIndex& index, size_t row,
                  std::vector<JsonValues>& fields) {
    if (!object.is_object()) {
      ReportMismatch(object, to);
      return;
    }
    size_t taken = 0;
    for (const JsonValue& key : object.keys()) {
      const auto field = index.find(key.Content(heap_));
      if (field != index.end() && fields[field->second][row] == nullptr) {
        fields[field->second][row] = key.next();
        ++taken;
      } else if (rules_.is_strict && (field != index.end() || !rules_.takes_other_keys)) {
        const Text problem = field != index.end() ? " occurs twice" : " is no field";
        ReportMismatch(object, to, Cat(": the key ", key.text, problem));
      }
    }
    if (taken < fields.size()) ReportMismatch(object, to, ": a key is missing");
  }

  void TakeElements(const JsonValue& array, const Type& to, size_t row,
                    std::vector<JsonValues>& fields) const {
    if (array.length() != fields.size()) ReportMismatch(array, to);
    size_t field = 0;
    for (const JsonValue& element : array.elements()) {
      if (field == fields.size()) return;
      fields[field][row] = &element;
      ++field;
    }
  }

  // As in DuckDB, a value of another kind has null fields, but is not null itself.
  Column Structs(const JsonValues& values, const Type& to) {
    const std::vector<Field> fields = *StructFields(to);
    const bool is_row = IsRow(to);
    FieldIndex index;
    for (size_t i = 0; i < fields.size(); ++i) index.emplace(fields[i].name, i);
    std::vector<JsonValues> members(fields.size(), JsonValues(values.size()));
    for (size_t row = 0; row < values.size(); ++row) {
      if (IsNull(values[row])) continue;
      if (is_row) {
        TakeElements(*values[row], to, row, members);
      } else {
        TakeFields(*values[row], to, index, row, members);
      }
    }
    std::vector<Column> columns;
    for (size_t i = 0; i < fields.size(); ++i) {
      columns.push_back(Convert(members[i], fields[i].type));
    }
    const Column nulls = NullsOf(values);
    return JoinStruct(to, columns, {&nulls, 1});
  }

  JsonRules rules_;
  CastMode mode_;
  StringHeap heap_;
};

}  // namespace

Column FromJson(const JsonValues& values, const Type& to, JsonRules rules) {
  return JsonConverter(rules).Convert(values, to);
}

}  // namespace tammar::internal
