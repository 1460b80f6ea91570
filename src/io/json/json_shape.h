// Which type the values at each place in the JSON records become.
#pragma once

#include <map>

#include "core/schema.h"
#include "io/json/json_tokenizer.h"
#include "io/text/cells.h"

namespace tammar::internal {

/// The most keys that are inferred for one object. Nested objects with more stay JSON text.
inline constexpr size_t kMaxJsonKeys = 2000;

/// A missing value is a null pointer.
using JsonValues = std::vector<const JsonToken*>;

inline bool IsNull(const JsonToken* value) {
  return value == nullptr || value->kind == JsonKind::kNull;
}

struct JsonShape {
  enum class Form : uint8_t { kScalar, kStruct, kList, kMap };

  Form form = Form::kScalar;
  /// The key under which it stands in a struct.
  std::string key;
  /// Such as "address.lines[]", for messages.
  std::string path;
  /// A text column takes any value: what is no string stays JSON text.
  CellFormat format;
  /// A struct's fields, a list's element, or a map's key and value.
  std::vector<JsonShape> children;
  std::map<std::string, size_t, std::less<>> child_by_key;

  /// The index of the field `name`, which is often `likely`.
  std::optional<size_t> Find(std::string_view name, size_t likely) const {
    if (likely < children.size() && children[likely].key == name) return likely;
    const auto found = child_by_key.find(name);
    return found == child_by_key.end() ? std::nullopt : std::optional(found->second);
  }
};

/// The struct that holds all keys of `records`. Throws a resources error past kMaxJsonKeys.
JsonShape InferRecordShape(const JsonValues& records);

/// The struct of the given columns.
JsonShape GivenRecordShape(const Schema& columns);

/// Lets the records of `shape` have `key`, if they cannot yet.
void AddTextKey(const std::string& key, JsonShape& shape);

std::vector<Cell> CellsOf(const JsonValues& values);

}  // namespace tammar::internal
