#include "sql/syntax/tokens.h"

#include "io/text/text_file.h"

namespace tammar::internal::sql {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool IsLetter(char c) {
  return (LowerCase(c) >= 'a' && LowerCase(c) <= 'z') || c == '_' || (c & 0x80) != 0;
}

/// The value of a hexadecimal digit, or 16 for any other character.
int DigitValue(char c) {
  if (IsDigit(c)) return c - '0';
  return LowerCase(c) >= 'a' && LowerCase(c) <= 'f' ? LowerCase(c) - 'a' + 10 : 16;
}

/// The bytes of the space that `text` begins with, or 0. A byte order mark counts as one.
size_t SpaceBytes(std::string_view text) {
  if (text.empty()) return 0;
  if ((text[0] & 0x80) == 0) return text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r') ? 1 : 0;
  if (text.starts_with("\u00a0")) return 2;
  const std::string_view c = text.substr(0, 3);
  const bool is_space = (c >= "\u2000" && c <= "\u200f") || c == "\u202f" || c == "\u205f" ||
                        c == "\u2060" || c == "\u3000" || c == "\ufeff";
  return is_space && c.size() == 3 ? 3 : 0;
}

/// Reads one token at a time.
class Scanner {
 public:
  /// Starts at the byte `at`. Unless `value` is null, the contents of quoted tokens are appended to
  /// it.
  Scanner(const Source& source, size_t at, std::string* value)
      : source_(source), text_(source.text()), at_(at), value_(value) {}

  Token Next() {
    SkipBlanks();
    begin_ = at_;
    Token token;
    token.kind = Scan();
    token.span = {static_cast<uint32_t>(begin_), static_cast<uint32_t>(at_)};
    if (token.is(Token::Kind::kWord) || token.is(Token::Kind::kSymbol)) {
      token.keyword = kKeywords.Find(source_.TextOf(token.span));
    }
    return token;
  }

 private:
  char Char(size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  std::string_view Rest() const { return text_.substr(at_); }
  bool AtLetter() const { return IsLetter(Char()) && SpaceBytes(Rest()) == 0; }

  void Keep(char c) {
    if (value_) *value_ += c;
  }

  [[noreturn]] void Fail(std::string_view problem) const {
    const auto begin = static_cast<uint32_t>(begin_);
    source_.Fail({begin, begin}, "invalid SQL: ", problem);
  }

  void SkipSpacesAndLineComments() {
    while (true) {
      if (const size_t bytes = SpaceBytes(Rest())) {
        at_ += bytes;
      } else if (Char() == '-' && Char(1) == '-') {
        at_ = std::min(text_.find_first_of("\n\r", at_), text_.size());
      } else {
        return;
      }
    }
  }

  void SkipBlanks() {
    SkipSpacesAndLineComments();
    while (Char() == '/' && Char(1) == '*') {
      SkipBlockComment();
      SkipSpacesAndLineComments();
    }
  }

  void SkipBlockComment() {
    begin_ = at_;
    int64_t depth = 0;
    do {
      if (at_ >= text_.size()) Fail("this comment is not closed");
      const int step = Rest().starts_with("/*") ? 1 : Rest().starts_with("*/") ? -1 : 0;
      depth += step;
      at_ += step == 0 ? 1 : 2;
    } while (depth > 0);
  }

  Token::Kind Scan() {
    if (at_ == text_.size()) return Token::Kind::kEnd;
    const char first = LowerCase(Char());
    if (first == '\'') return ScanString(false);
    if (first == '"' || first == '`') return ScanQuotedName(first);
    if (Char(1) == '\'' && std::string_view("enxb").find(first) != std::string_view::npos) {
      ++at_;
      ScanString(first == 'e');
      return first == 'x' || first == 'b' ? Token::Kind::kBits : Token::Kind::kString;
    }
    if (IsDigit(first) || (first == '.' && IsDigit(Char(1)))) return ScanNumber();
    if (IsLetter(first)) {
      while (AtLetter() || IsDigit(Char()) || Char() == '$') ++at_;
      return Token::Kind::kWord;
    }
    if (const std::string_view quote = DollarQuote(); !quote.empty()) return ScanVerbatim(quote);
    return ScanSymbol();
  }

  void ScanQuoted(char quote, bool has_escapes) {
    ++at_;
    while (Char() != quote || Char(1) == quote) {
      if (at_ >= text_.size()) Fail("this quote is not closed");
      if (has_escapes && Char() == '\\') {
        ++at_;
        Keep(ScanEscape());
      } else {
        Keep(Char());
        at_ += Char() == quote ? 2 : 1;
      }
    }
    ++at_;
  }

  char ScanEscape() {
    const bool is_hex = Char() == 'x' && DigitValue(Char(1)) < 16;
    if (is_hex || DigitValue(Char()) < 8) {
      const int base = is_hex ? 16 : 8;
      const size_t end = at_ + 3;
      int code = 0;
      for (at_ += is_hex ? 1 : 0; at_ < end && DigitValue(Char()) < base; ++at_) {
        code = code * base + DigitValue(Char());
      }
      if (code % 256 == 0) Fail("an escape cannot stand for the character 0");
      return static_cast<char>(code);
    }
    const char letter = Char();
    ++at_;
    const size_t index = std::string_view("bfnrt").find(letter);
    return index == std::string_view::npos ? letter : "\b\f\n\r\t"[index];
  }

  /// Strings that are separated only by blanks with a line break count as one, as in the standard.
  Token::Kind ScanString(bool has_escapes) {
    size_t end = at_;
    do {
      ScanQuoted('\'', has_escapes);
      end = at_;
      SkipSpacesAndLineComments();
    } while (Char() == '\'' && text_.substr(end, at_ - end).find_first_of("\n\r") < at_ - end);
    at_ = end;
    return Token::Kind::kString;
  }

  Token::Kind ScanQuotedName(char quote) {
    ScanQuoted(quote, false);
    if (at_ - begin_ == 2) Fail("a name in quotes cannot be empty");
    return Token::Kind::kQuotedName;
  }

  /// The `$tag$` that begins here, if there is one.
  std::string_view DollarQuote() const {
    if (Char() != '$' || IsDigit(Char(1))) return {};
    size_t size = 1;
    while (IsLetter(Char(size)) || IsDigit(Char(size))) ++size;
    return Char(size) == '$' ? Rest().substr(0, size + 1) : std::string_view();
  }

  Token::Kind ScanVerbatim(std::string_view quote) {
    at_ += quote.size();
    const size_t size = Rest().find(quote);
    if (size == std::string_view::npos) Fail("this quote is not closed");
    if (value_) *value_ += Rest().substr(0, size);
    at_ += size + quote.size();
    return Token::Kind::kString;
  }

  void ScanDigits() {
    while (IsDigit(Char())) at_ += Char(1) == '_' && IsDigit(Char(2)) ? 2 : 1;
  }

  Token::Kind ScanNumber() {
    ScanDigits();
    if (Char() == '.') {
      ++at_;
      ScanDigits();
    }
    const size_t exponent = Char(1) == '+' || Char(1) == '-' ? 2 : 1;
    if (LowerCase(Char()) == 'e' && IsDigit(Char(exponent))) {
      at_ += exponent;
      ScanDigits();
    }
    return Token::Kind::kNumber;
  }

  Token::Kind ScanSymbol() {
    constexpr size_t kLongestSymbol = 4;
    for (size_t size = std::min(kLongestSymbol, Rest().size()); size > 0; --size) {
      if (kKeywords.Find(Rest().substr(0, size)) == KeywordTable::kNone) continue;
      at_ += size;
      return Token::Kind::kSymbol;
    }
    Fail("this character has no meaning");
  }

  const Source& source_;
  std::string_view text_;
  size_t at_;
  size_t begin_ = 0;
  std::string* value_;
};

/// Whether the round bracket before `inside` holds a query. The brackets within it have been
/// classified already, so telling `((SELECT 1) UNION ...)` from `((SELECT 1) + 1)` reads no token
/// twice.
bool HoldsQuery(const Token* inside) {
  if (!inside->opens_query) return StartsQuery(inside[0], inside[1]);
  const Token& next = inside[inside->extent];
  return next.is(Token::Kind::kEnd) ||
         next.is_any({")", "union", "except", "intersect", "order", "limit", "offset", "fetch"});
}

void PairBrackets(const Source& source, std::vector<Token>& tokens) {
  std::vector<Token*> open;
  const auto close = [&](const Token* end) {
    Token* bracket = open.back();
    open.pop_back();
    bracket->extent = end - bracket;
    bracket->opens_query = bracket->is("(") && bracket->extent > 1 && HoldsQuery(bracket + 1);
  };
  for (Token& token : tokens) {
    if (!token.is(Token::Kind::kSymbol)) continue;
    if (token.is_any({"(", "[", "{"})) {
      if (open.size() == kMaxNesting) FailNesting(source, token.span, kMaxNesting);
      open.push_back(&token);
    } else if (token.is_any({")", "]", "}"}) && !open.empty()) {
      close(&token + 1);
    }
  }
  while (!open.empty()) close(&tokens.back());
}

}  // namespace

std::vector<Token> Tokenize(const Source& source) {
  if (source.text().size() > INT32_MAX) Fail(Fault::kQuery, "the SQL text is longer than 2 GiB");
  const auto valid = static_cast<uint32_t>(ValidUtf8Prefix(source.text()));
  if (valid < source.text().size()) source.Fail({valid, valid}, "the SQL text is not valid UTF-8");
  Scanner scanner(source, 0, nullptr);
  std::vector<Token> tokens;
  do {
    tokens.push_back(scanner.Next());
  } while (!tokens.back().is(Token::Kind::kEnd));
  PairBrackets(source, tokens);
  return tokens;
}

bool StartsQuery(const Token& first, const Token& second) {
  if (first.is("values")) return second.is("(");
  return first.is_any({"select", "from", "with", "table", "describe", "desc", "show", "summarize",
                       "pivot", "pivot_wider", "unpivot", "pivot_longer"});
}

std::string Unquote(const Source& source, const Token& token) {
  std::string value;
  Scanner(source, token.span.begin, &value).Next();
  if (ValidUtf8Prefix(value) < value.size()) {
    source.Fail(token.span, "the escapes in this string do not spell valid UTF-8");
  }
  return value;
}

void FailNesting(const Source& source, ast::Span span, int limit) {
  source.Fail(span, "the SQL is nested too deeply: the limit is ", limit, " levels");
}

}  // namespace tammar::internal::sql
