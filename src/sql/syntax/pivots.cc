// PIVOT and UNPIVOT, as statements and as clauses after a table.

#include "sql/syntax/grammar.h"

namespace tammar::internal::sql {

QueryNode Grammar::ParsePivotStatement() {
  const uint32_t begin = Take().span.begin;
  ast::Pivot pivot{.source = ParseJoins()};
  if (Accept("on")) pivot.fields = ParseList([&] { return ParsePivotField(); });
  if (Accept("using")) pivot.aggregates = ParseItems();
  if (Accept({"group", "by"})) pivot.group_by = ParseNamesInOptionalBrackets();
  return SelectAllFrom(MakeTable(std::move(pivot), From(begin)));
}

QueryNode Grammar::ParseUnpivotStatement() {
  const ast::Span keyword = Take().span;
  ast::Unpivot unpivot{.source = ParseJoins()};
  Expect("on");
  unpivot.entries = ParseItems();
  unpivot.label = {"name", false, keyword};
  unpivot.values = {{"value", false, keyword}};
  if (Accept("into")) {
    Expect("name");
    unpivot.label = ParseName(IsNameOrString);
    if (!AcceptAny({"value", "values"})) FailExpected("VALUE");
    unpivot.values = ParseNamesInOptionalBrackets();
  }
  return SelectAllFrom(MakeTable(std::move(unpivot), From(keyword.begin)));
}

ast::Pivot Grammar::ParsePivotClause(TableNode table) {
  Expect({"pivot", "("});
  ast::Pivot pivot{.source = std::move(table), .aggregates = ParseItems()};
  Expect("for");
  do {
    const ast::PivotField& field = pivot.fields.emplace_back(ParsePivotField());
    if (field.entries.empty() && !field.query && !field.enum_name) FailExpected("IN");
  } while (!Peek().is_any({")", "group"}));
  if (Accept({"group", "by"})) pivot.group_by = ParseNamesInOptionalBrackets();
  Expect(")");
  return pivot;
}

ast::Unpivot Grammar::ParseUnpivotClause(TableNode table) {
  Expect("unpivot");
  ast::Unpivot unpivot{.source = std::move(table)};
  unpivot.includes_nulls = Accept({"include", "nulls"});
  if (!unpivot.includes_nulls) Accept({"exclude", "nulls"});
  Expect("(");
  unpivot.values = At("(") ? ParseNamesInBrackets() : ast::Names{ParseName(IsNameOrString)};
  Expect("for");
  const auto label = [&] { return ParseName(IsNameOrString); };
  unpivot.label = At("(") ? InBrackets(label) : label();
  Expect("in");
  unpivot.entries = InBrackets([&] { return ParseItems(); });
  Expect(")");
  return unpivot;
}

ast::PivotField Grammar::ParsePivotField() {
  const Subtree subtree(*this);
  const uint32_t begin = Here();
  const Node keys = ParseExpr(Precedence::kOther);
  if (!Accept("in")) {
    return {.keys = MembersOf(ParseOperators(subtree, keys, begin, Precedence::kOr))};
  }
  ast::PivotField field{.keys = MembersOf(keys)};
  if (Peek().opens_query) {
    field.query = ParseQueryInBrackets();
  } else if (At("(")) {
    field.entries = InBrackets([&] { return ParseItems(); });
  } else {
    field.enum_name = ParseName();
  }
  return field;
}

ast::Names Grammar::ParseNamesInOptionalBrackets() {
  if (At("(")) return ParseNamesInBrackets();
  return ParseList([&] { return ParseName(IsNameOrString); });
}

}  // namespace tammar::internal::sql
