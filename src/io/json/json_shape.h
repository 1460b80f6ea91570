// Which type the values at each place in the JSON records become.
#pragma once

#include <map>

#include "core/schema.h"
#include "expr/json_document.h"
#include "io/text/inference.h"
#include "tammar/read_options.h"

namespace tammar::internal {

/// The most keys that are inferred for one object. Nested objects with more stay JSON text.
inline constexpr size_t kMaxJsonKeys = 2000;

struct JsonShape {
  enum class Form : uint8_t { kScalar, kStruct, kList, kMap };

  Form form = Form::kScalar;
  /// The key under which it stands in a struct.
  std::string key;
  /// Such as "address.lines[]", for messages.
  std::string path;
  /// A text column takes any value: what is no string stays JSON text. The null type, which stands
  /// where no value has shown a type, takes {} too.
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

/// How strings and numbers may be spelled under `options`.
FormatHints HintsFor(const JsonOptions& options);

/// The struct that holds all keys of `records`, or if `options.records`, which is set, is false,
/// the one field `json`. Throws a resources error past kMaxJsonKeys.
JsonShape InferRecordShape(const JsonValues& records, const JsonOptions& options);

/// The struct of the given columns.
JsonShape GivenRecordShape(const Schema& columns, const FormatHints& hints);

/// Lets the records of `shape` have `key`, if they cannot yet.
void AddTextKey(const std::string& key, JsonShape& shape);

/// Strings with escapes are put in `heap`.
std::vector<Cell> CellsOf(const JsonValues& values, StringHeap& heap);

}  // namespace tammar::internal
