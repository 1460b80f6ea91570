// Splits SQL text into tokens.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "sql/source.h"
#include "sql/syntax/keywords.h"

namespace tammar::internal::sql {

/// Levels of brackets, and of CASE.
inline constexpr int kMaxNesting = 128;

struct Token {
  /// kWord is a keyword or a name without quotes. kBits is X'..' or B'..'.
  enum class Kind : uint8_t { kEnd, kWord, kQuotedName, kString, kBits, kNumber, kSymbol };

  Kind kind = Kind::kEnd;
  /// Whether this is a round bracket around a query, and not around an expression or a join.
  bool opens_query = false;
  uint16_t keyword = KeywordTable::kNone;
  /// The number of tokens up to and including the bracket that closes this one, or else 1.
  uint32_t extent = 1;
  ast::Span span;

  bool is(Kind other) const { return kind == other; }
  bool is(Keyword other) const { return keyword == other.number(); }
  bool is_any(std::initializer_list<Keyword> others) const {
    return std::ranges::any_of(others, [this](Keyword other) { return is(other); });
  }
  Category category() const { return kKeywords[keyword].category; }
  /// The keyword or symbol, in lower case. Empty for any other token.
  std::string_view keyword_text() const { return kKeywords[keyword].text; }
};

/// The last token is a kEnd. Throws a query error for a quote or comment that is not closed, a
/// character that SQL has no use for, and brackets that nest too deeply.
std::vector<Token> Tokenize(const Source& source);

/// Whether a query without brackets around it begins with these two tokens.
bool StartsQuery(const Token& first, const Token& second);

/// What a string or a quoted name stands for, or the digits of a kBits.
std::string Unquote(const Source& source, const Token& token);

[[noreturn]] void FailNesting(const Source& source, ast::Span span, int limit);

}  // namespace tammar::internal::sql
