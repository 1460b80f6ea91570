// Helpers for reading and writing numbers, dates and times as text.
#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>

#include "core/ascii.h"
#include "core/error.h"

namespace tammar::internal {

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
inline bool IsLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

/// Whether `c` is in the class \w of regular expressions.
inline bool IsWordCharacter(char c) { return IsLetter(c) || IsDigit(c) || c == '_'; }

/// Whether `text` is one of `words`, in any letter case.
inline bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return EqualsIgnoringCase(text, word); });
}

/// Calls std::from_chars, and returns nullopt unless it consumes all of `text`.
template <class T, class... Base>
std::optional<T> FromChars(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// If `text` starts with an escape such as \xFF, consumes that and gives its byte.
inline std::optional<char> TakeByteEscape(std::string_view& text) {
  if (text.size() < 4 || !text.starts_with("\\x")) return std::nullopt;
  const std::optional<uint8_t> byte = FromChars<uint8_t>(text.substr(2, 2), 16);
  text.remove_prefix(byte ? 4 : 0);
  return byte;
}

/// Returns the value of a hexadecimal digit, or -1 for any other character.
inline int HexDigit(char c) {
  if (IsDigit(c)) return c - '0';
  return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

/// Writes at least `width` digits, which is 1 or more, and returns their end.
inline char* WriteDigits(char* out, uint64_t value, size_t width) {
  size_t count = 1;
  for (uint64_t rest = value; rest >= 10; rest /= 10) ++count;
  char* const end = out + std::max(count, width);
  for (char* at = end; at != out; --at) {
    at[-1] = static_cast<char>('0' + value % 10);
    value /= 10;
  }
  return end;
}

/// `width` is at most 20.
inline std::string ZeroPadded(uint64_t value, size_t width) {
  char digits[20];
  return {digits, WriteDigits(digits, value, width)};
}

/// Writes an offset such as +02 or -03:30.
inline std::string FormatUtcOffset(int64_t seconds) {
  const int64_t minutes = std::abs(seconds) / 60;
  return Cat(seconds < 0 ? '-' : '+', ZeroPadded(minutes / 60, 2),
             seconds % 3600 == 0 ? "" : ':' + ZeroPadded(minutes % 60, 2),
             seconds % 60 == 0 ? "" : ':' + ZeroPadded(std::abs(seconds) % 60, 2));
}

/// Consumes text from the left, after dropping the spaces at both ends. Each Take method consumes
/// what it recognises.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {
    SkipSpaces();
    while (!rest_.empty() && IsSpace(rest_.back())) rest_.remove_suffix(1);
  }

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }
  char peek() const { return done() ? '\0' : rest_.front(); }
  void Skip(size_t count) { rest_.remove_prefix(count); }

  bool Take(char c) {
    const bool found = rest_.starts_with(c);
    Skip(found ? 1 : 0);
    return found;
  }
  /// Matches `word` in any letter case.
  bool TakeWord(std::string_view word) {
    const bool found = EqualsIgnoringCase(rest_.substr(0, word.size()), word);
    Skip(found ? word.size() : 0);
    return found;
  }
  std::string_view TakeWhile(bool (*test)(char), size_t most = std::string_view::npos) {
    size_t size = 0;
    while (size < rest_.size() && size < most && test(rest_[size])) ++size;
    const std::string_view taken = rest_.substr(0, size);
    Skip(size);
    return taken;
  }
  void SkipSpaces() { TakeWhile(IsSpace); }
  /// Consumes any sign. Returns -1 for a minus, and otherwise 1.
  int TakeSign() {
    if (Take('-')) return -1;
    Take('+');
    return 1;
  }

  /// Consumes from 1 to `most` digits. `most` must not exceed 18.
  std::optional<int64_t> TakeNumber(size_t most) {
    const std::string_view digits = TakeWhile(IsDigit, most);
    int64_t value = 0;
    for (const char c : digits) value = value * 10 + (c - '0');
    return digits.empty() ? std::nullopt : std::optional(value);
  }

  /// Consumes the digits after a decimal point, and returns them in billionths.
  int64_t TakeFraction() {
    const std::string_view digits = TakeWhile(IsDigit);
    int64_t value = 0;
    for (size_t i = 0; i < 9; ++i) value = value * 10 + (i < digits.size() ? digits[i] - '0' : 0);
    return value;
  }

  /// Consumes Z, +HH, +HHMM, +HH:MM or +HH:MM:SS, and returns it in seconds.
  std::optional<int64_t> TakeUtcOffset() {
    if (Take('Z')) return 0;
    if (peek() != '+' && peek() != '-') return std::nullopt;
    const int sign = TakeSign();
    const std::optional<int64_t> hours = TakeNumber(2);
    const bool needs_minutes = Take(':');
    std::optional<int64_t> minutes = TakeNumber(2);
    if (!minutes && !needs_minutes) minutes = 0;
    std::optional<int64_t> seconds = 0;
    if (Take(':')) seconds = TakeNumber(2);
    if (!hours || !minutes || !seconds) return std::nullopt;
    return sign * (*hours * 3600 + *minutes * 60 + *seconds);
  }

 private:
  std::string_view rest_;
};

}  // namespace tammar::internal
