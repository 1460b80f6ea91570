// Queries: WITH, set operations, LIMIT, and the bodies other than SELECT.
#include <unordered_set>

#include "sql/syntax/grammar.h"

#include "core/ascii.h"

namespace tammar::internal::sql {

QueryNode Grammar::ParseQueryInBrackets() {
  return InBrackets([&] { return ParseQuery(); });
}

QueryNode Grammar::ParseQuery() {
  const Subtree subtree(*this);
  const uint32_t begin = Here();
  return ParseQueryAfter(AcceptWith(), begin);
}

ast::Query Grammar::AcceptWith() {
  ast::Query with;
  if (!Accept("with")) return with;
  with.is_recursive = !Peek(1).is_any({"as", "("}) && Accept("recursive");
  std::unordered_set<std::string> names;
  do {
    ast::Cte& cte = with.ctes.emplace_back();
    cte.alias.name = ParseName(IsNameOrString);
    const bool is_new = names.insert(AsciiLower(cte.alias.name.text)).second;
    if (!is_new) {
      source().Fail(cte.alias.name.span, "WITH defines '", cte.alias.name.text, "' twice");
    }
    if (At("(")) cte.alias.columns = ParseNamesInBrackets();
    if (Accept({"using", "key"})) cte.key = InBrackets([&] { return ParseItems(); });
    Expect("as");
    if (!Accept("materialized")) Accept({"not", "materialized"});
    if (At("(") && Peek(1).is_any({"insert", "update", "delete", "merge", "copy"})) {
      Refuse(Peek(1).span, AsciiUpper(Peek(1).keyword_text()) + " in WITH");
    }
    cte.query = ParseQueryInBrackets();
  } while (Accept(",") && IsNameOrString(Peek()));
  return with;
}

QueryNode Grammar::ParseQueryAfter(ast::Query with, uint32_t begin) {
  QueryNode query = ParseSetOperations(false);
  std::vector<ast::OrderKey> order = AcceptOrderBy();
  const ast::Limit limit = AcceptLimit();
  if (limit.with_ties && order.empty()) source().Fail(From(begin), "WITH TIES needs an ORDER BY");
  if (with.ctes.empty() && order.empty() && !limit.count && !limit.offset) return query;
  query = WithRoomForClauses(std::move(query));
  query->ctes = std::move(with.ctes);
  query->is_recursive = with.is_recursive;
  query->order = std::move(order);
  query->limit = limit;
  query->span = From(begin);
  return query;
}

QueryNode Grammar::ParseSetOperations(bool of_intersections) {
  using Kind = ast::SetOperation::Kind;
  const Subtree subtree(*this);
  const uint32_t begin = Here();
  const auto operand = [&] {
    return of_intersections ? ParseSimpleQuery() : ParseSetOperations(true);
  };
  QueryNode left = operand();
  ast::SetOperation* last = nullptr;
  while (of_intersections ? At("intersect") : Peek().is_any({"union", "except"})) {
    const Token& keyword = Take();
    ast::SetOperation next;
    if (keyword.is("intersect")) next.kind = Kind::kIntersect;
    if (keyword.is("except")) next.kind = Kind::kExcept;
    next.all = Accept("all");
    if (!next.all) Accept("distinct");
    next.by_name = Accept({"by", "name"});
    if (next.by_name && next.kind != Kind::kUnion) {
      FailAt(keyword.span, "only UNION can be BY NAME");
    }
    const QueryNode right = operand();
    const bool continues = last && last->kind == Kind::kUnion && next.kind == Kind::kUnion &&
                           last->all == next.all && last->by_name == next.by_name;
    if (!continues) {
      next.operands = {left};
      left = MakeQuery(std::move(next), {});
      last = &std::get<ast::SetOperation>(left->body);
      subtree.Grow();
    }
    last->operands.push_back(right);
    left->span = From(begin);
  }
  return left;
}

QueryNode Grammar::ParseSimpleQuery() {
  if (Peek().is_any({"select", "from"})) return ParseSelect();
  if (At("(")) return ParseQueryInBrackets();
  if (At("values")) return ParseValues();
  if (Accept("table")) return SelectAllFrom(ParseNamedTable());
  if (Peek().is_any({"pivot", "pivot_wider"})) return ParsePivotStatement();
  if (Peek().is_any({"unpivot", "pivot_longer"})) return ParseUnpivotStatement();
  if (Peek().is_any({"describe", "desc", "show", "summarize"})) return ParseDescribe();
  FailExpected("a query");
}

QueryNode Grammar::ParseValues() {
  const uint32_t begin = Take().span.begin;
  ast::Values values;
  do {
    const uint32_t row = Here();
    values.rows.push_back(InBrackets([&] { return ParseExprs(); }));
    if (values.rows.back().size() != values.rows.front().size()) {
      source().Fail(From(row), "the rows of VALUES must all have the same length");
    }
    // In FROM, a comma that no row follows leads to the next table.
    if (At(",") && EndsList(Peek(1))) Take();
  } while (At({",", "("}) && !StartsQuery(Peek(2), Peek(3)) && Accept(","));
  return MakeQuery(std::move(values), From(begin));
}

QueryNode Grammar::ParseDescribe() {
  using Kind = ast::Show::Kind;
  const Token& verb = Take();
  const auto show = [&](Kind kind, ast::Names path = {}) {
    return MakeQuery(ast::Show{kind, std::move(path)}, From(verb.span.begin));
  };
  if (!verb.is("summarize") && !Peek(1).is(".")) {
    if (Accept({"tables", "from"})) return show(Kind::kTables, ParsePath());
    if (Accept("tables")) return show(Kind::kTables);
    if (At("history") && IsNameOrString(Peek(1))) {
      Take();
      return show(Kind::kHistory, ParsePath(IsNameOrString));
    }
    if (Accept("schemas")) return show(Kind::kSchemas);
    if (Accept("databases")) return show(Kind::kDatabases);
    if (Accept({"all", "tables"}) || Accept("all") || At(Token::Kind::kEnd) ||
        Peek().is_any({";", ")"})) {
      return show(Kind::kAllTables);
    }
  }
  const bool is_query = At("(") || StartsQuery(Peek(), Peek(1));
  const QueryNode subject = is_query ? ParseQuery() : SelectAllFrom(ParseNamedTable());
  return MakeQuery(ast::Describe{subject, verb.is("summarize")}, From(verb.span.begin));
}

ast::Limit Grammar::AcceptLimit() {
  ast::Limit limit;
  const auto accept_offset = [&] {
    if (limit.offset || !Accept("offset")) return;
    limit.offset = ParseExpr();
    AcceptAny({"row", "rows"});
  };
  accept_offset();
  if (Accept("limit")) {
    if (!Accept("all")) {
      limit.count = ParseExpr();
      limit.is_percent = AcceptAny({"%", "percent"});
    }
  } else if (Accept("fetch")) {
    if (!AcceptAny({"first", "next"})) FailExpected("FIRST or NEXT");
    const bool has_count = !Peek().is_any({"row", "rows"});
    limit.count = has_count ? ParseExpr() : MakeNode(NodeKind::kNumber, Peek().span, "1");
    limit.is_percent = Accept("percent");
    if (!AcceptAny({"row", "rows"})) FailExpected("ROWS");
    limit.with_ties = Accept({"with", "ties"});
    if (!limit.with_ties) Expect("only");
  }
  accept_offset();
  return limit;
}

}  // namespace tammar::internal::sql
