// UPDATE, DELETE, TRUNCATE and MERGE.

#include "sql/syntax/grammar.h"

namespace tammar::internal::sql {

ast::Change Grammar::ParseChange(ast::Query with) {
  using Kind = ast::Change::Kind;
  ast::Change change{.with = std::move(with)};
  const Token& verb = Take();
  if (verb.is("merge")) {
    ParseMerge(change);
  } else if (verb.is("truncate")) {
    Accept("table");
    change.kind = Kind::kDelete;
    change.path = ParsePath(IsNameOrString);
    change.clauses.emplace_back();
  } else {
    change.kind = verb.is("update") ? Kind::kUpdate : Kind::kDelete;
    if (change.kind == Kind::kDelete) Expect("from");
    ParseTarget(change);
    ast::MergeClause& clause = change.clauses.emplace_back();
    if (change.kind == Kind::kUpdate) {
      Expect("set");
      ParseAssignments(clause);
    }
    clause.span = From(verb.span.begin);
    const Keyword before_source = change.kind == Kind::kUpdate ? Keyword("from") : Keyword("using");
    if (Accept(before_source)) change.source = ParseFrom();
    if (Accept("where")) change.condition = ParseExpr();
  }
  if (At("returning")) Refuse(Peek().span, "RETURNING");
  return change;
}

void Grammar::ParseTarget(ast::Change& change) {
  change.path = ParsePath(IsNameOrString);
  if (Accept("as") || (IsName(Peek()) && !At("set"))) change.alias = ParseName();
}

void Grammar::ParseMerge(ast::Change& change) {
  Expect("into");
  ParseTarget(change);
  Expect("using");
  change.source = ParseJoins();
  if (Accept("using")) {
    change.using_columns = ParseNamesInBrackets();
  } else {
    Expect("on");
    change.condition = ParseExpr();
  }
  do {
    change.clauses.push_back(ParseMergeClause());
  } while (At("when"));
}

ast::MergeClause Grammar::ParseMergeClause() {
  using When = ast::MergeClause::When;
  using Action = ast::MergeClause::Action;
  const uint32_t begin = Here();
  ast::MergeClause clause;
  Expect("when");
  if (Accept("not")) clause.when = When::kNotMatched;
  Expect("matched");
  if (clause.when == When::kNotMatched) {
    if (Accept({"by", "source"})) clause.when = When::kNotMatchedBySource;
    if (clause.when == When::kNotMatched) Accept({"by", "target"});
  }
  if (Accept("and")) clause.condition = ParseExpr();
  Expect("then");
  const bool has_row = clause.when != When::kNotMatched;
  if (Accept({"do", "nothing"})) {
    clause.action = Action::kNothing;
  } else if (Accept("error")) {
    clause.action = Action::kError;
    if (!At(Token::Kind::kEnd) && !Peek().is_any({"when", ";"})) clause.values = {ParseExpr()};
  } else if (!has_row) {
    ParseMergeInsert(clause);
  } else if (Accept("update")) {
    clause.action = Action::kUpdate;
    clause.form = AcceptColumnOrder();
    const bool is_listed = !Accept({"set", "*"}) && Accept("set");
    if (is_listed) ParseAssignments(clause);
  } else if (!Accept("delete")) {
    FailExpected("UPDATE, DELETE, DO NOTHING or ERROR");
  }
  clause.span = From(begin);
  return clause;
}

void Grammar::ParseMergeInsert(ast::MergeClause& clause) {
  using Values = ast::MergeClause::Values;
  Expect("insert");
  clause.action = ast::MergeClause::Action::kInsert;
  if (Accept({"default", "values"})) return;
  clause.form = AcceptColumnOrder();
  if (Accept("*") || !Peek().is_any({"(", "values"})) return;
  clause.form = Values::kListed;
  if (At("(")) clause.columns = ParseNamesInBrackets();
  Expect("values");
  clause.values = ParseListInBrackets([&] { return ParseExprOrDefault(); });
}

void Grammar::ParseAssignments(ast::MergeClause& clause) {
  clause.action = ast::MergeClause::Action::kUpdate;
  clause.form = ast::MergeClause::Values::kListed;
  ForEachItem([&] {
    const bool is_row = At("(");
    const ast::Names columns = is_row ? ParseNamesInBrackets() : ast::Names{ParseName()};
    if (At(".")) FailAt(Peek().span, "SET takes a column's bare name");
    Expect("=");
    if (is_row && Peek().opens_query) Refuse(Peek().span, "a subquery for several columns");
    const auto value = [&] { return ParseExprOrDefault(); };
    const ast::Exprs values = is_row ? ParseListInBrackets(value) : ast::Exprs{value()};
    if (values.size() != columns.size()) {
      FailAt(columns[0].span,
             Cat("SET has ", values.size(), " values for ", columns.size(), " columns"));
    }
    clause.columns.insert(clause.columns.end(), columns.begin(), columns.end());
    clause.values.insert(clause.values.end(), values.begin(), values.end());
  });
}

ast::MergeClause::Values Grammar::AcceptColumnOrder() {
  using enum ast::MergeClause::Values;
  if (Accept({"by", "name"})) return kByName;
  return Accept({"by", "position"}) ? kByPosition : kAll;
}

ast::ExprPtr Grammar::ParseExprOrDefault() {
  return At("default") ? MakeNode(NodeKind::kDefault, Take().span) : ParseExpr();
}

}  // namespace tammar::internal::sql
