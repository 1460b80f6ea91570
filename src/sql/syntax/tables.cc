// The items of FROM, and joins.

#include "sql/syntax/grammar.h"

#include "core/ascii.h"

namespace tammar::internal::sql {
namespace {

template <class Meaning>
struct KeywordChoice {
  Keyword keyword;
  Meaning meaning;
};

}  // namespace

TableNode Grammar::ParseFrom() {
  const Subtree subtree(*this);
  const uint32_t begin = Here();
  TableNode left;
  ForEachItem([&] {
    const TableNode right = ParseJoins();
    const ast::Join product{.method = ast::Join::Method::kCross, .left = left, .right = right};
    left = left ? MakeTable(product, From(begin)) : right;
    subtree.Grow();
  });
  return left;
}

TableNode Grammar::ParseJoins() {
  const Subtree subtree(*this);
  const uint32_t begin = Here();
  TableNode table = ParseTable();
  while (true) {
    if (Peek().is_any({"join", "inner", "left", "right", "full", "semi", "anti", "cross", "natural",
                       "asof", "positional"})) {
      table = ParseJoin(std::move(table));
    } else {
      if (At({"pivot", "("})) {
        table = MakeTable(ParsePivotClause(table), {});
      } else if (At("unpivot")) {
        table = MakeTable(ParseUnpivotClause(table), {});
      } else if (At({"match_recognize", "("})) {
        table = MakeTable(ParseMatchRecognize(table), {});
      } else {
        return table;
      }
      table->alias = AcceptAlias();
    }
    table->span = From(begin);
    subtree.Grow();
  }
}

TableNode Grammar::ParseJoin(TableNode left) {
  using Kind = ast::Join::Kind;
  using Method = ast::Join::Method;
  static constexpr KeywordChoice<Method> kMethods[] = {{"cross", Method::kCross},
                                                       {"natural", Method::kNatural},
                                                       {"asof", Method::kAsof},
                                                       {"positional", Method::kPositional}};
  static constexpr KeywordChoice<Kind> kKinds[] = {{"inner", Kind::kInner}, {"left", Kind::kLeft},
                                                   {"right", Kind::kRight}, {"full", Kind::kFull},
                                                   {"semi", Kind::kSemi},   {"anti", Kind::kAnti}};
  const auto choose = [&](const auto& choices, auto& choice) {
    for (const auto& [keyword, meaning] : choices) {
      if (!Accept(keyword)) continue;
      choice = meaning;
      return;
    }
  };
  const ast::Span first = Peek().span;
  ast::Join join{.left = std::move(left)};
  choose(kMethods, join.method);
  if (join.method != Method::kCross && join.method != Method::kPositional) {
    choose(kKinds, join.kind);
  }
  if (join.kind == Kind::kLeft || join.kind == Kind::kRight || join.kind == Kind::kFull) {
    Accept("outer");
  }
  Expect("join");
  if (At({"by", "("})) Refuse(first, "JOIN BY");
  const bool has_condition = join.method == Method::kCondition || join.method == Method::kAsof;
  join.right = has_condition ? ParseJoins() : ParseTable();
  if (!has_condition) return MakeTable(std::move(join), {});
  if (Accept("on")) {
    join.on = ParseExpr();
  } else if (At({"using", "("})) {
    Take();
    join.using_columns = ParseNamesInBrackets();
  } else if (At("by") || At(Token::Kind::kNumber) || At("nearest")) {
    Refuse(first, "a NEAREST join");
  } else {
    source().Fail(first, "a JOIN needs ON or USING");
  }
  return MakeTable(std::move(join), {});
}

TableNode Grammar::ParseTable() {
  const uint32_t begin = Here();
  ast::Alias alias;
  if (IsNameOrString(Peek()) && Peek(1).is(":")) {
    alias.name = ParseName(IsNameOrString);
    Take();
  }
  const bool is_join = At("(") && !Peek().opens_query;
  TableNode table = ParseBareTable();
  const auto accept_version = [&] {
    auto* named = std::get_if<ast::NamedTable>(&table->node);
    if (named == nullptr || named->at || !Accept({"at", "("})) return;
    if (!Peek().is_any({"version", "timestamp"})) FailExpected("VERSION or TIMESTAMP");
    const ast::Name unit = ParseName(IsLabel);
    Expect("=>");
    named->at = {ParseExpr(), unit};
    Expect(")");
  };
  accept_version();
  if (!alias.name) alias = AcceptAlias();
  accept_version();
  std::optional<ast::Sample> sample;
  if (Accept("tablesample")) sample = ParseSample();
  if (!alias.name && !sample) return table;
  if (is_join) table = MakeTable(table, From(begin));
  table->alias = std::move(alias);
  table->sample = std::move(sample);
  return table;
}

TableNode Grammar::ParseBareTable() {
  const bool is_lateral = Accept("lateral");
  const uint32_t begin = Here();
  if (Peek().opens_query || At({"values", "("})) {
    const QueryNode query = At("values") ? ParseValues() : ParseQueryInBrackets();
    return MakeTable(query, From(begin));
  }
  if (At("(") && !is_lateral) return InBrackets([&] { return ParseJoins(); });
  size_t ahead = 1;
  while (Peek(ahead).is(".")) ahead += 2;
  if (is_lateral || (IsLabel(Peek()) && Peek(ahead).is("("))) return ParseTableFunction();
  return ParseNamedTable();
}

TableNode Grammar::ParseNamedTable() {
  const uint32_t begin = Here();
  if (!IsNameOrString(Peek())) FailExpected("a table");
  ast::NamedTable table{.path = ParsePath(IsNameOrString), .is_trusted = source().is_trusted()};
  return MakeTable(std::move(table), From(begin));
}

TableNode Grammar::ParseTableFunction() {
  const uint32_t begin = Here();
  ast::Names path = ParsePath(Peek(1).is(".") ? IsName : IsFunctionName);
  const Node call = MakeNode(NodeKind::kCall, {}, AsciiLower(path.back().text));
  path.pop_back();
  call->path = std::move(path);
  call->args =
      InBrackets([&] { return At(")") ? ast::Exprs{} : ParseArguments(std::nullopt, true); });
  call->span = From(begin);
  const bool with_ordinality = Accept({"with", "ordinality"});
  return MakeTable(ast::TableFunction{call, with_ordinality, source().is_trusted()}, From(begin));
}

ast::Alias Grammar::AcceptAlias() {
  ast::Alias alias;
  if (Accept("as")) {
    alias.name = ParseName(IsNameOrString);
  } else if (IsName(Peek()) && !At({"match_recognize", "("})) {
    alias.name = ParseName();
  }
  if (alias.name && At("(")) alias.columns = ParseNamesInBrackets();
  return alias;
}

}  // namespace tammar::internal::sql
