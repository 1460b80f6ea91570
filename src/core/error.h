// Builds messages and throws tammar::Error.
#pragma once

#include <concepts>
#include <span>
#include <string>
#include <string_view>

#include "tammar/error.h"

namespace tammar::internal {

inline void AppendPiece(std::string& out, std::string_view piece) { out += piece; }
inline void AppendPiece(std::string& out, char piece) { out += piece; }
template <std::integral T>
void AppendPiece(std::string& out, T piece) {
  out += std::to_string(piece);
}
template <class T>
  requires requires(const T& piece) { piece.ToString(); }
void AppendPiece(std::string& out, const T& piece) {
  out += piece.ToString();
}

/// Concatenates text, integers and anything that has ToString().
template <class... Pieces>
std::string Cat(const Pieces&... pieces) {
  std::string out;
  (AppendPiece(out, pieces), ...);
  return out;
}

template <class Range>
std::string JoinText(const Range& pieces, std::string_view separator = ", ") {
  std::string out;
  std::string_view before;
  for (const auto& piece : pieces) {
    out += before;
    AppendPiece(out, piece);
    before = separator;
  }
  return out;
}

template <class... Pieces>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(Fault fault, const Pieces&... pieces) {
  throw Error(fault, Cat(pieces...));
}

/// Throws a query error "unknown <kind> 'name'" that suggests the nearest of `known`.
[[noreturn]] void FailUnknown(std::string_view kind, std::string_view name,
                              std::span<const std::string> known);

[[noreturn]] void FailCheck(const char* condition, const char* file, int line);

}  // namespace tammar::internal

/// For conditions that no input can break. Stays on in release builds.
#define TAMMAR_CHECK(condition) \
  ((condition) ? void() : ::tammar::internal::FailCheck(#condition, __FILE_NAME__, __LINE__))
