#include "sql/syntax/cursor.h"

#include <charconv>
#include <utility>

namespace tammar::internal::sql {

bool IsLabel(const Token& token) {
  return token.is(Token::Kind::kWord) || token.is(Token::Kind::kQuotedName);
}

bool IsName(const Token& token) {
  return IsLabel(token) && token.category() != Category::kReserved &&
         token.category() != Category::kFunction;
}

bool IsFunctionName(const Token& token) {
  return IsLabel(token) && token.category() != Category::kReserved &&
         token.category() != Category::kColumn && token.category() != Category::kType;
}

bool IsNameOrString(const Token& token) { return IsName(token) || token.is(Token::Kind::kString); }

std::string AsciiUpper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

const Token& Cursor::Take() {
  if (At(Token::Kind::kEnd)) FailExpected("more");
  ++next_;
  return tokens_[next_ - 1];
}

bool Cursor::At(std::initializer_list<Keyword> phrase) const {
  size_t ahead = 0;
  for (const Keyword keyword : phrase) {
    if (!Peek(ahead).is(keyword)) return false;
    ++ahead;
  }
  return true;
}

bool Cursor::Accept(Keyword keyword) {
  if (!At(keyword)) return false;
  ++next_;
  return true;
}

bool Cursor::Accept(std::initializer_list<Keyword> phrase) {
  if (!At(phrase)) return false;
  next_ += phrase.size();
  return true;
}

bool Cursor::AcceptAny(std::initializer_list<Keyword> choices) {
  if (!Peek().is_any(choices)) return false;
  ++next_;
  return true;
}

void Cursor::Expect(Keyword keyword) {
  if (!Accept(keyword)) FailExpected(AsciiUpper(keyword.text()));
}

void Cursor::Expect(std::initializer_list<Keyword> phrase) {
  for (const Keyword keyword : phrase) Expect(keyword);
}

void Cursor::ExpectEnd() const {
  if (!At(Token::Kind::kEnd)) FailAt(Peek().span, "");
}

bool Cursor::EndsList(const Token& token) {
  return token.is(Token::Kind::kEnd) ||
         token.is_any({")",     "]",      "}",      ";",       "from",      "where",
                       "group", "having", "window", "qualify", "using",     "order",
                       "limit", "offset", "fetch",  "union",   "except",    "intersect",
                       "into",  "for",    "select", "on",      "returning", "in"});
}

bool Cursor::AcceptComma() { return Accept(",") && !EndsList(Peek()); }

void Cursor::FailExpected(std::string_view what) const {
  if (!At(Token::Kind::kEnd)) FailAt(Peek().span, Cat("Expecting ", what));
  if (next_ == 0) Fail(Fault::kQuery, "the SQL text is empty");
  FailAt(tokens_[next_ - 1].span, Cat("Expecting ", what, " after it"));
}

void Cursor::FailAt(ast::Span span, std::string_view problem) const {
  source_.Fail(span, "invalid SQL at '", source_.Excerpt(span),
               problem.empty() ? "'" : "': ", problem);
}

void Cursor::Refuse(ast::Span span, std::string_view what) const {
  source_.Fail(span, what, " is not supported");
}

Cursor::Subtree::Subtree(Cursor& cursor)
    : cursor_(cursor), height_of_siblings_(std::exchange(cursor.height_, 0)) {
  ++cursor_.depth_;
  if (cursor_.depth_ > kMaxHeight) FailNesting(cursor_.source_, cursor_.Peek().span, kMaxHeight);
}

Cursor::Subtree::~Subtree() {
  --cursor_.depth_;
  cursor_.height_ = std::max(height_of_siblings_, cursor_.height_ + 1);
}

void Cursor::Subtree::Grow() const {
  ++cursor_.height_;
  if (cursor_.depth_ + cursor_.height_ > kMaxHeight) {
    FailNesting(cursor_.source_, cursor_.Peek().span, kMaxHeight);
  }
}

ast::Name Cursor::ParseName(bool (*fits)(const Token&)) {
  if (!fits(Peek())) FailExpected("a name");
  const Token& token = Take();
  if (token.is(Token::Kind::kWord)) {
    return {std::string(source_.TextOf(token.span)), false, token.span};
  }
  ast::Name name{Unquote(source_, token), true, token.span};
  if (!name) FailAt(token.span, "a name cannot be empty");
  return name;
}

ast::Names Cursor::ParsePath(bool (*first_fits)(const Token&)) {
  ast::Names path;
  path.push_back(ParseName(first_fits));
  while (At(".") && IsLabel(Peek(1))) {
    if (path.size() == kMaxHeight) FailNesting(source_, Peek().span, kMaxHeight);
    Take();
    path.push_back(ParseName(IsLabel));
  }
  return path;
}

ast::Names Cursor::ParseNamesInBrackets() {
  return ParseListInBrackets([&] { return ParseName(IsNameOrString); });
}

std::string Cursor::ParseString() {
  if (!At(Token::Kind::kString)) FailExpected("a string");
  return Unquote(source_, Take());
}

int64_t Cursor::ParseInteger() {
  std::string digits(At(Token::Kind::kNumber) ? source_.TextOf(Peek().span) : "");
  std::erase(digits, '_');
  int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || *end != '\0') FailExpected("a whole number");
  Take();
  return value;
}

}  // namespace tammar::internal::sql
