// Parses JSON values into tokens that point at their text. Arrow's reader has no top-level arrays,
// no limit on nesting and no line numbers, and refuses a key whose values differ in kind.
#pragma once

#include <vector>

#include "io/text/bad_rows.h"
#include "io/text/text_window.h"

namespace tammar::internal {

/// Arrow exchanges types of up to 64 levels.
inline constexpr int kMaxJsonDepth = 60;

enum class JsonKind : uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

/// A value. An array's elements follow it, and so do an object's keys and values in turn.
struct JsonToken {
  /// A string without quotes and escapes; anything else as it is written.
  std::string_view text;
  int64_t offset = 0;   ///< In the file.
  uint32_t tokens = 1;  ///< This one and all inside it.
  JsonKind kind = JsonKind::kNull;

  const JsonToken* first() const { return this + 1; }
  /// The token after all that is inside this one.
  const JsonToken* next() const { return this + tokens; }
};

inline bool IsJsonSpace(char c) { return c == ' ' || c == '\t' || IsLineBreak(c); }

/// Appends the tokens of the value that begins at `position` of the window's text, and returns
/// where it ends. Returns 0 and appends nothing if it needs more text. Throws a TextFault for
/// malformed JSON; NaN and Infinity pass as numbers. The window's block holds the tokens' text.
/// The value must end before `line_end`, if that is the position of a line break or the sentinel.
size_t ParseJsonValue(const TextWindow& window, size_t position, std::vector<JsonToken>& tokens,
                      size_t line_end = std::string_view::npos);

}  // namespace tammar::internal
