// A place among the tokens, and the small steps that all of the grammar is made of.
#pragma once

#include "expr/calendar.h"
#include "sql/syntax/tokens.h"

namespace tammar::internal::sql {

/// A column, table or alias.
bool IsName(const Token& token);
bool IsFunctionName(const Token& token);
/// Any word, as after a dot.
bool IsLabel(const Token& token);
bool IsNameOrString(const Token& token);

std::string AsciiUpper(std::string_view text);

/// `At` only looks, `Accept` moves past what it finds, and `Expect` throws if it finds nothing.
class Cursor {
 public:
  /// The levels of a syntax tree, so that a walk over it cannot overflow the stack.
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

  /// A syntax error at the next token.
  [[noreturn]] void FailExpected(std::string_view what) const;
  [[noreturn]] void FailAt(ast::Span span, std::string_view problem) const;
  [[noreturn]] void Refuse(ast::Span span, std::string_view what) const;

 protected:
  /// Lasts while a rule reads a subtree. It bounds the parser's recursion, and the tree's height.
  class Subtree {
   public:
    explicit Subtree(Cursor& cursor);
    Subtree(const Subtree&) = delete;
    Subtree& operator=(const Subtree&) = delete;
    ~Subtree();

    /// For a loop that puts a node on top of all that the rule has read so far.
    void Grow() const;

   private:
    Cursor& cursor_;
    int height_of_siblings_;
  };

  const Source& source() const { return source_; }
  /// Where the next token begins.
  uint32_t Here() const { return Peek().span.begin; }
  /// Up to the end of the last token taken.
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
  /// False also after a comma that ends its list.
  bool AcceptComma();

  const Source& source_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
  /// Of the tallest tree within the innermost Subtree.
  int height_ = 0;
};

}  // namespace tammar::internal::sql
