#include "sql/parser.h"

#include "sql/syntax/grammar.h"

namespace tammar::internal::sql {
namespace {

template <class Rule>
auto ParseWhole(const Source& source, Rule rule) {
  Grammar grammar(source);
  auto result = rule(grammar);
  grammar.ExpectEnd();
  return result;
}

}  // namespace

Script ParseScript(const Source& source) {
  Grammar grammar(source);
  Script script;
  while (!grammar.At(Token::Kind::kEnd)) {
    if (!grammar.At(";")) script.statements.push_back(grammar.ParseStatement());
    if (!grammar.Accept(";")) grammar.ExpectEnd();
  }
  if (script.statements.empty()) Fail(Fault::kQuery, "the SQL text is empty");
  script.parameters = grammar.parameters();
  return script;
}

ast::ExprPtr ParseExpression(const Source& source) {
  return ParseWhole(source, [](Grammar& grammar) { return grammar.ParseExpr(); });
}

std::vector<ast::Item> ParseSelectList(const Source& source) {
  return ParseWhole(source, [](Grammar& grammar) { return grammar.ParseItems(); });
}

ast::TypeName ParseTypeName(const Source& source) {
  return ParseWhole(source, [](Grammar& grammar) { return grammar.ParseType(); });
}

}  // namespace tammar::internal::sql
