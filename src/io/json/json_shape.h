// The schema of JSON records: which type the values at each path become.
#pragma once

#include <map>

#include "core/schema.h"
#include "expr/json_document.h"
#include "io/text/inference.h"
#include "tammar/read_options.h"

namespace tammar::internal {

/// The most keys that are inferred for one object. Nested objects with more stay JSON text.
inline constexpr size_t kMaxJsonKeys = 2000;

/// One node of that schema.
struct JsonShape {
  enum class Form : uint8_t { kScalar, kStruct, kList, kMap };

  Form form = Form::kScalar;
  /// The key under which it stands in a struct.
  std::string key;
  /// The path that messages show, such as "address.lines[]".
  std::string path;
  /// A text column accepts any value, and keeps what is no string as JSON text. The null type,
  /// which stands where no value has shown a type, accepts {} too.
  CellFormat format;
  /// A struct's fields, a list's element, or a map's key and value.
  std::vector<JsonShape> children;
  std::map<std::string, size_t, std::less<>> child_by_key;

  /// Returns the index of the field `name`. Keys mostly come in the same order, so `likely` is
  /// tried first.
  std::optional<size_t> Find(std::string_view name, size_t likely) const {
    if (likely < children.size() && children[likely].key == name) return likely;
    const auto found = child_by_key.find(name);
    return found == child_by_key.end() ? std::nullopt : std::optional(found->second);
  }
};

/// How strings and numbers may be spelled under `options`.
FormatHints HintsFor(const JsonOptions& options);

/// Infers the struct that holds all keys of `records`. If `options.records`, which must be set, is
/// false, the struct has the one field `json`. Throws a resources error past kMaxJsonKeys.
JsonShape InferRecordShape(const JsonValues& records, const JsonOptions& options);

/// Returns the shape for columns that the user gave.
JsonShape GivenRecordShape(const Schema& columns, const FormatHints& hints);

/// Adds `key` to `shape` as a text field, unless it is there already.
void AddTextKey(const std::string& key, JsonShape& shape);

/// Returns the text of each value. Strings with escapes are unescaped into `heap`.
std::vector<Cell> CellsOf(const JsonValues& values, StringHeap& heap);

}  // namespace tammar::internal
