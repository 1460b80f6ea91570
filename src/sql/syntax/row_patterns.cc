// MATCH_RECOGNIZE.
#include <utility>

#include "sql/syntax/grammar.h"

namespace tammar::internal::sql {

ast::MatchRecognize Grammar::ParseMatchRecognize(TableNode table) {
  using Rows = ast::MatchRecognize::Rows;
  Expect({"match_recognize", "("});
  ast::MatchRecognize clause{.source = std::move(table)};
  clause.partition = AcceptPartitionBy();
  clause.order = AcceptOrderBy();
  const bool was_in_row_pattern = std::exchange(is_in_row_pattern_, true);
  if (Accept("measures")) {
    clause.measures = ParseList([&] {
      const Node value = ParseExpr();
      Accept("as");
      return ast::Item{value, ParseName(IsLabel)};
    });
  }
  if (Accept("one")) {
    Expect({"row", "per", "match"});
  } else if (Accept("all")) {
    Expect({"rows", "per", "match"});
    clause.rows = Rows::kAll;
    if (Accept({"omit", "empty", "matches"})) {
      clause.rows = Rows::kAllOmitEmpty;
    } else if (Accept({"with", "unmatched", "rows"})) {
      clause.rows = Rows::kAllWithUnmatched;
    } else {
      Accept({"show", "empty", "matches"});
    }
  }
  if (Accept("after")) ParseAfterMatch(clause);
  if (Peek().is_any({"initial", "seek"})) {
    FailExpected("PATTERN, as INITIAL and SEEK are not supported");
  }
  Expect("pattern");
  clause.pattern = ParsePatternText();
  if (Accept("within")) clause.within = ParseExpr();
  if (Accept("subset")) {
    clause.subsets = ParseList([&] {
      ast::Name name = ParseVariable();
      Expect("=");
      return std::pair(std::move(name), ParseListInBrackets([&] { return ParseVariable(); }));
    });
  }
  if (Accept("define")) {
    clause.define = ParseList([&] {
      ast::Name name = ParseVariable();
      Expect("as");
      return ast::Item{ParseExpr(), std::move(name)};
    });
  }
  is_in_row_pattern_ = was_in_row_pattern;
  Expect(")");
  return clause;
}

void Grammar::ParseAfterMatch(ast::MatchRecognize& clause) {
  using Skip = ast::MatchRecognize::Skip;
  Expect({"match", "skip"});
  if (Accept({"past", "last", "row"})) return;
  Expect("to");
  if (Accept({"next", "row"})) {
    clause.skip = Skip::kToNextRow;
    return;
  }
  clause.skip = At("first") ? Skip::kToFirst : Skip::kToLast;
  AcceptAny({"first", "last"});
  clause.skip_variable = ParseVariable();
}

/// Returns the pattern's text without comments, and with the names as ParseVariable gives them.
ast::Name Grammar::ParsePatternText() {
  const uint32_t begin = Here();
  Expect("(");
  std::string text;
  uint32_t end = Here();
  for (int depth = 0; depth > 0 || !At(")");) {
    if (At(Token::Kind::kEnd)) FailExpected(")");
    const Token& token = Take();
    if (token.is_any({"(", ")"})) depth += token.is("(") ? 1 : -1;
    if (token.span.begin != end) text += ' ';
    end = token.span.end;
    const std::string_view token_text = source().TextOf(token.span);
    text += token.is(Token::Kind::kQuotedName) ? std::string(token_text) : AsciiUpper(token_text);
  }
  Expect(")");
  return {text.empty() ? "()" : text, false, From(begin)};
}

ast::Name Grammar::ParseVariable() {
  ast::Name name = ParseName(IsLabel);
  if (!name.is_quoted) name.text = AsciiUpper(name.text);
  return name;
}

bool Grammar::AtRunningOrFinal() const {
  return is_in_row_pattern_ && Peek().is_any({"running", "final"}) && IsName(Peek(1)) &&
         Peek(2).is("(");
}

}  // namespace tammar::internal::sql
