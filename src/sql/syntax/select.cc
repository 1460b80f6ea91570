// The clauses of SELECT.
#include <cstdlib>
#include <unordered_set>

#include "sql/syntax/grammar.h"

#include "core/ascii.h"

namespace tammar::internal::sql {

QueryNode Grammar::ParseSelect() {
  const Token& first = Peek();
  ast::Select select;
  if (At("select")) {
    ParseSelectClause(select);
    if (At("into")) Refuse(Peek().span, "SELECT INTO");
    if (Accept("from")) select.from = ParseFrom();
  } else {
    Expect("from");
    select.from = ParseFrom();
    if (At("select")) {
      ParseSelectClause(select);
    } else {
      select.items = {AllColumns(first.span)};
    }
  }
  if (Accept("where")) select.where = ParseExpr();
  if (Accept("group")) ParseGroupBy(select);
  if (Accept("having")) select.having = ParseExpr();
  if (Accept("window")) {
    std::unordered_set<std::string> names;
    select.windows = ParseList([&] {
      ast::Name name = ParseName();
      const bool is_new = names.insert(AsciiLower(name.text)).second;
      if (!is_new) source().Fail(name.span, "the window '", name.text, "' is defined twice");
      Expect("as");
      return std::pair(std::move(name), ParseWindow());
    });
  }
  if (Accept("qualify")) select.qualify = ParseExpr();
  if (Accept({"using", "sample"})) select.sample = ParseSample();
  return MakeQuery(std::move(select), From(first.span.begin));
}

void Grammar::ParseSelectClause(ast::Select& select) {
  Expect("select");
  select.distinct = Accept("distinct");
  if (!select.distinct) {
    Accept("all");
  } else if (Accept("on")) {
    select.distinct_on = InBrackets([&] { return ParseExprs(); });
  }
  select.items = ParseItems();
}

std::vector<ast::Item> Grammar::ParseItems() {
  return ParseList([&] { return ParseItem(); });
}

ast::Item Grammar::ParseItem() {
  ast::Item item;
  if (IsNameOrString(Peek()) && Peek(1).is(":")) {
    item.alias = ParseName(IsNameOrString);
    Take();
  }
  const uint32_t begin = Here();
  const Node value = ParseExpr();
  value->span = From(begin);
  item.value = value;
  if (item.alias) return item;
  if (Accept("as")) {
    item.alias = ParseName(At(Token::Kind::kString) ? IsNameOrString : IsLabel);
  } else if (IsName(Peek()) && Peek().category() != Category::kNoLabel) {
    item.alias = ParseName();
  }
  return item;
}

void Grammar::ParseGroupBy(ast::Select& select) {
  using Kind = ast::Grouping::Kind;
  Expect("by");
  const uint32_t begin = Here();
  if (Peek().is_any({"all", "*"}) && EndsList(Peek(1))) {
    Take();
    select.group_by_all = true;
    return;
  }
  select.distinct_sets = Accept("distinct");
  if (!select.distinct_sets) Accept("all");
  select.group_by = ParseList([&] { return ParseGrouping(); });
  if (!At("with") || !Peek(1).is_any({"rollup", "cube"})) return;
  for (const ast::Grouping& part : select.group_by) {
    if (part.kind != Kind::kKeys) FailAt(Peek().span, "only plain keys can come before it");
  }
  Take();
  const Kind kind = Take().is("rollup") ? Kind::kRollup : Kind::kCube;
  select.group_by = {{kind, {}, std::move(select.group_by), From(begin)}};
}

ast::Grouping Grammar::ParseGrouping() {
  using Kind = ast::Grouping::Kind;
  const uint32_t begin = Here();
  ast::Grouping grouping;
  if (Accept({"grouping", "sets"})) {
    grouping.kind = Kind::kSets;
    grouping.parts = ParseListInBrackets([&] { return ParseGrouping(); });
  } else if (At({"rollup", "("}) || At({"cube", "("})) {
    grouping.kind = Take().is("rollup") ? Kind::kRollup : Kind::kCube;
    grouping.parts = ParseListInBrackets([&] { return ParseGroupingKeys(); });
  } else {
    return ParseGroupingKeys();
  }
  grouping.span = From(begin);
  return grouping;
}

ast::Grouping Grammar::ParseGroupingKeys() {
  const Node keys = ParseExpr();
  return {.keys = MembersOf(keys), .span = keys->span};
}

ast::Sample Grammar::ParseSample() {
  const uint32_t begin = Here();
  ast::Sample sample;
  const auto parse_method = [&] {
    const ast::Name name = ParseName();
    sample.method = AsciiLower(name.text);
    if (sample.method != "reservoir" && sample.method != "bernoulli" && sample.method != "system") {
      FailAt(name.span, "Expecting RESERVOIR, BERNOULLI or SYSTEM");
    }
  };
  if (IsName(Peek())) parse_method();
  if (!sample.method.empty() || At("(")) {
    Expect("(");
    ParseSampleSize(sample);
    Expect(")");
    if (Accept("repeatable")) sample.seed = InBrackets([&] { return ParseInteger(); });
  } else {
    ParseSampleSize(sample);
    if (Accept("(")) {
      parse_method();
      if (Accept(",")) sample.seed = ParseInteger();
      Expect(")");
    }
  }
  sample.span = From(begin);
  return sample;
}

void Grammar::ParseSampleSize(ast::Sample& sample) {
  sample.size = ParseNumber();
  sample.is_percent = AcceptAny({"%", "percent"});
  if (!sample.is_percent) Accept("rows");
  if (sample.is_percent && std::strtod(sample.size->text.c_str(), nullptr) > 100) {
    source().Fail(sample.size->span, "a sample's percentage must be from 0 to 100");
  }
}

}  // namespace tammar::internal::sql
