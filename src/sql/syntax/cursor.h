// A position among the tokens, and the basic steps from which the grammar's rules are built.
#pragma once

#include "expr/calendar.h"
#include "sql/syntax/tokens.h"

namespace tammar::internal::sql {

/// Whether `token` can name a column, a table or an alias.
bool IsName(const Token& token);
bool IsFunctionName(const Token& token);
/// Whether `token` is any word or quoted name, as may follow a dot.
bool IsLabel(const Token& token);
bool IsNameOrString(const Token& token);

std::string AsciiUpper(std::string_view text);

/// `At` only looks, `Accept` moves past what it finds, and `Expect` throws if it finds nothing.
class Cursor {
 public:
  /// The greatest height of a syntax tree, so that a recursive walk cannot overflow the stack.
  static constexpr int kMaxHeight = 1000;

  /// `source` must outlive it.
  explicit Cursor(const Source& source) : source_(source), tokens_(Tokenize(source)) {}

  const Token& Peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  const Token& Take();

  bool At(Token::Kind kind) const { return Peek().is(kind); }
  bool At(Keyword keyword) const { return Peek().is(keyword); }
  bool At(std::initializer_list<Keyword> phrase) const;
  bool Accept(Keyword keyword);
  bool Accept(std::initializer_list<Keyword> phrase);
  bool AcceptAny(std::initializer_list<Keyword> choices);
  void Expect(Keyword keyword);
  void Expect(std::initializer_list<Keyword> phrase);
  void ExpectEnd() const;

  /// Throws a syntax error at the next token.
  [[noreturn]] void FailExpected(std::string_view what) const;
  [[noreturn]] void FailAt(ast::Span span, std::string_view problem) const;
  [[noreturn]] void Refuse(ast::Span span, std::string_view what) const;

 protected:
  /// A guard that lives while a rule reads a subtree. It limits both the parser's recursion and the
  /// tree's height. These differ because a loop can build a tall tree, such as `a + a + ...`,
  /// without recursion.
  class Subtree {
   public:
    explicit Subtree(Cursor& cursor);
    Subtree(const Subtree&) = delete;
    Subtree& operator=(const Subtree&) = delete;
    ~Subtree();

    /// Call this whenever a loop puts a node on top of all that the rule has read so far.
    void Grow() const;

   private:
    Cursor& cursor_;
    int height_of_siblings_;
  };

  const Source& source() const { return source_; }
  /// Where the next token begins.
  uint32_t Here() const { return Peek().span.begin; }
  /// The span from `begin` to the end of the last token taken.
  ast::Span From(uint32_t begin) const { return {begin, tokens_[next_ - 1].span.end}; }

  ast::Name ParseName(bool (*fits)(const Token&) = IsName);
  /// Names with dots between them. It stops before a dot that no word follows.
  ast::Names ParsePath(bool (*first_fits)(const Token&) = IsName);
  ast::Names ParseNamesInBrackets();
  std::string ParseString();
  /// A whole number without a sign.
  int64_t ParseInteger();

  /// Calls `item` for each of one or more items with commas between them. A comma may follow.
  template <class Rule>
  void ForEachItem(Rule item) {
    do {
      item();
    } while (AcceptComma());
  }
  template <class Rule>
  auto ParseList(Rule item) {
    std::vector<decltype(item())> items;
    ForEachItem([&] { items.push_back(item()); });
    return items;
  }
  template <class Rule>
  auto InBrackets(Rule inside) {
    Expect("(");
    auto result = inside();
    Expect(")");
    return result;
  }
  template <class Rule>
  auto ParseListInBrackets(Rule item) {
    return InBrackets([&] { return ParseList(item); });
  }

  /// Whether `token` can only close a list or begin the next clause.
  static bool EndsList(const Token& token);

 private:
  /// Moves past a comma, and returns whether another item follows it.
  bool AcceptComma();

  const Source& source_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
  /// The height of the tallest tree within the innermost Subtree.
  int height_ = 0;
};

}  // namespace tammar::internal::sql
