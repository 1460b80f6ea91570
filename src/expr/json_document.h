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

/// An array's elements follow it, and so do an object's keys and values in turn.
struct JsonValue {
  Text text;           ///< As it is written.
  uint32_t count = 1;  ///< This value and all inside it.
  JsonKind kind = JsonKind::kNull;
  bool has_escapes = false;

  bool is_object() const { return kind == JsonKind::kObject; }
  bool is_array() const { return kind == JsonKind::kArray; }
  bool is_string() const { return kind == JsonKind::kString; }
  bool is_null() const { return kind == JsonKind::kNull; }
  const JsonValue* first() const { return this + 1; }
  /// The value after all that is inside this one.
  const JsonValue* next() const { return this + count; }

  /// There are none unless this is an array, or for the keys an object.
  JsonMembers elements() const { return {first(), is_array() ? next() : first(), false}; }
  JsonMembers keys() const { return {first(), is_object() ? next() : first(), true}; }
  /// Whether the content of this string is `content`.
  bool Spells(Text content) const {
    return has_escapes ? Unquoted() == content : text.substr(1, text.size() - 2) == content;
  }

  /// The elements of an array; 0 for anything else.
  size_t length() const;
  /// DuckDB's name for the kind of value.
  Text TypeName() const;
  /// JSON without spaces, with numbers and escapes in their shortest form.
  std::string Compact() const;
  void AppendCompact(std::string& out) const;
  /// The content of a string.
  std::string Unquoted() const;
  /// The content of a string, which is put in `heap` if it has escapes; the text of anything else.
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
  /// Whether trailing commas pass, and nan, inf and infinity in any letter case.
  bool is_lenient;
};

struct JsonStop {
  enum class Reason : uint8_t { kEndOfValue, kMalformed, kTooDeep };

  Reason reason = Reason::kEndOfValue;
  size_t position = 0;
  /// What had to stand there, if the text is malformed.
  Text expected;
  /// Whether more text could change the outcome.
  bool wants_text = false;
};

/// Appends the value with which `text` starts, and all inside it. Appends nothing if it fails.
JsonStop ParseJson(Text text, JsonSyntax syntax, std::vector<JsonValue>& values);

/// Takes trailing commas, NaN and Infinity too. Can be used again, to save allocations.
class JsonDocument {
 public:
  static constexpr int kMaxDepth = 500;

  /// The root, which points into `text` and lives until the next call; null if the text is
  /// malformed or nested deeper than kMaxDepth.
  const JsonValue* TryParse(Text text);
  /// Throws a data error instead.
  const JsonValue& Parse(Text text);
  /// The roots of a column of text, which live until the next call. A null has none, and nor has
  /// malformed text, unless that `is_error`.
  JsonValues ParseColumn(const Column& texts, bool is_error);

 private:
  bool Append(Text text);
  [[noreturn]] void FailMalformed(Text text) const;

  size_t stop_ = 0;
  std::vector<JsonValue> values_;
};

}  // namespace tammar::internal
