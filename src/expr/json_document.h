// Parses JSON into values that point at their text, for functions and for the reader of files
// alike. Arrow's reader has no top-level arrays, no limit on nesting and no line numbers, and
// refuses a key whose values differ in kind.
#pragma once

#include <iterator>
#include <vector>

#include "core/column.h"
#include "expr/text.h"

namespace tammar::internal {

enum class JsonKind : uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

struct JsonValue;

/// Steps through the elements of an array, or through the keys of an object. The value of a key is
/// its next().
class JsonMembers {
 public:
  JsonMembers(const JsonValue* begin, const JsonValue* end, bool are_keys)
      : at_(begin), end_(end), are_keys_(are_keys) {}

  JsonMembers begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return at_ == end_; }
  const JsonValue& operator*() const { return *at_; }
  inline void operator++();

 private:
  const JsonValue* at_;
  const JsonValue* end_;
  bool are_keys_;
};

/// A parsed value. A document is a flat array of these in document order, so an array is followed
/// by its elements, and an object by its keys and values in turn:
///
///   {"a": [1, 2], "b": 3}     value   {...}  "a"  [...]  1  2  "b"  3
///                             count     7     1     3    1  1   1   1
struct JsonValue {
  Text text;           ///< The value's text in the document.
  uint32_t count = 1;  ///< The number of values in its subtree, itself included.
  JsonKind kind = JsonKind::kNull;
  bool has_escapes = false;

  bool is_object() const { return kind == JsonKind::kObject; }
  bool is_array() const { return kind == JsonKind::kArray; }
  bool is_string() const { return kind == JsonKind::kString; }
  bool is_null() const { return kind == JsonKind::kNull; }
  const JsonValue* first() const { return this + 1; }
  /// Returns the value that follows this one's subtree.
  const JsonValue* next() const { return this + count; }

  /// These ranges are empty unless the value is an array or an object, respectively.
  JsonMembers elements() const { return {first(), is_array() ? next() : first(), false}; }
  JsonMembers keys() const { return {first(), is_object() ? next() : first(), true}; }
  /// Whether the content of this string is `content`.
  bool HasContent(Text content) const {
    return has_escapes ? Unquoted() == content : text.substr(1, text.size() - 2) == content;
  }

  /// Returns the number of elements of an array, and 0 for anything else.
  size_t length() const;
  /// DuckDB's name for the kind of value.
  Text TypeName() const;
  /// Returns the value as JSON without spaces, with numbers and escapes in their shortest form.
  std::string Compact() const;
  void AppendCompact(std::string& out) const;
  /// The content of a string.
  std::string Unquoted() const;
  /// Returns the content of a string, which is unescaped into `heap` if it has escapes. Any other
  /// value gives its text.
  Text Content(StringHeap& heap) const {
    if (has_escapes) return Unescaped(heap.Allocate(text.size()));
    return is_string() ? Text(text.data() + 1, text.size() - 2) : text;
  }

 private:
  Text Unescaped(char* out) const;
};

void JsonMembers::operator++() { at_ = (are_keys_ ? at_->first() : at_)->next(); }

/// A missing value is a null pointer.
using JsonValues = std::vector<const JsonValue*>;

inline bool IsNull(const JsonValue* value) { return value == nullptr || value->is_null(); }

/// Appends the shortest digits of a finite number, with a point or an exponent.
void AppendJsonReal(double value, std::string& out);

/// Appends `content` as a JSON string, in quotes.
void AppendJsonString(Text content, std::string& out);

inline bool IsJsonSpace(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }

/// NaN, Infinity and -Infinity always pass as numbers.
struct JsonSyntax {
  int max_depth;
  /// Whether to accept trailing commas, and nan, inf and infinity in any letter case.
  bool is_lenient;
};

/// Where and why parsing stopped.
struct JsonParseResult {
  enum class Reason : uint8_t { kEndOfValue, kMalformed, kTooDeep };

  Reason reason = Reason::kEndOfValue;
  size_t position = 0;
  /// What was expected at `position`, if the text is malformed.
  Text expected;
  /// Whether more text could change the outcome.
  bool needs_more_input = false;
};

/// Appends the value with which `text` starts, and all inside it. Appends nothing if it fails.
JsonParseResult ParseJson(Text text, JsonSyntax syntax, std::vector<JsonValue>& values);

/// A lenient parser that owns its values. It accepts trailing commas, NaN and Infinity. Reuse it to
/// save allocations. Not thread-safe.
class JsonDocument {
 public:
  static constexpr int kMaxDepth = 500;

  /// Returns the root, which points into `text` and lives until the next call. Returns null if the
  /// text is malformed or nested deeper than kMaxDepth.
  const JsonValue* TryParse(Text text);
  /// Like TryParse, but throws a data error instead of returning null.
  const JsonValue& Parse(Text text);
  /// Returns the root of each text in a column. They live until the next call. A null row gives a
  /// null pointer. So does malformed text, unless `is_error` makes that a data error.
  JsonValues ParseColumn(const Column& texts, bool is_error);

 private:
  bool Append(Text text);
  [[noreturn]] void FailMalformed(Text text) const;

  size_t stop_ = 0;
  std::vector<JsonValue> values_;
};

}  // namespace tammar::internal
