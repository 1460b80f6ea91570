// Builds messages and throws tammar::Error.
#pragma once

#include <concepts>
#include <span>
#include <string>
#include <string_view>

#include "tammar/error.h"

namespace tammar::internal {

inline void AppendText(std::string& out, std::string_view value) { out += value; }
inline void AppendText(std::string& out, char value) { out += value; }
template <std::integral T>
void AppendText(std::string& out, T value) {
  out += std::to_string(value);
}
template <class T>
  requires requires(const T& value) { value.ToString(); }
void AppendText(std::string& out, const T& value) {
  out += value.ToString();
}

/// Concatenates text, integers and anything that has ToString().
template <class... Values>
std::string Cat(const Values&... values) {
  std::string out;
  (AppendText(out, values), ...);
  return out;
}

/// Concatenates `values` as Cat does, with `separator` between them.
template <class Range>
std::string JoinText(const Range& values, std::string_view separator = ", ") {
  std::string out;
  std::string_view before;
  for (const auto& value : values) {
    out += before;
    AppendText(out, value);
    before = separator;
  }
  return out;
}

/// Throws an Error whose message is Cat(values...).
template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(Fault fault, const Values&... values) {
  throw Error(fault, Cat(values...));
}

/// Throws a query error "unknown <kind> 'name'" that suggests the nearest of `known`.
[[noreturn]] void FailUnknown(std::string_view kind, std::string_view name,
                              std::span<const std::string> known);

[[noreturn]] void FailCheck(const char* condition, const char* file, int line);

}  // namespace tammar::internal

/// Asserts a condition that no input can break. It throws an engine error, in release builds too.
#define TAMMAR_CHECK(condition) \
  ((condition) ? void() : ::tammar::internal::FailCheck(#condition, __FILE_NAME__, __LINE__))
