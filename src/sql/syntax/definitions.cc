// CREATE, DROP and ALTER.

#include "sql/syntax/grammar.h"

namespace tammar::internal::sql {
namespace {

/// The name of the unsupported constraint that `token` begins, or nothing if it begins none.
std::string ConstraintName(const Token& token) {
  if (token.is_any({"primary", "foreign"})) return AsciiUpper(token.keyword_text()) + " KEY";
  const bool is_one = token.is_any({"unique", "check", "references", "constraint"});
  return is_one ? AsciiUpper(token.keyword_text()) : "";
}

}  // namespace

ast::ObjectKind Grammar::ParseObjectKind(const Token& verb) {
  if (Accept("table")) return ast::ObjectKind::kTable;
  if (Accept("view")) return ast::ObjectKind::kView;
  if (Accept("schema")) return ast::ObjectKind::kSchema;
  if (Accept("type")) return ast::ObjectKind::kType;
  if (AcceptAny({"macro", "function"})) return ast::ObjectKind::kMacro;
  if (At(Token::Kind::kWord) && Peek().keyword != KeywordTable::kNone) {
    const bool is_adjective =
        Peek().is_any({"unique", "recursive", "materialized", "persistent", "secure"});
    Refuse(verb.span, AsciiUpper(Cat(verb.keyword_text(), " ", Peek().keyword_text(),
                                     is_adjective ? Cat(" ", Peek(1).keyword_text()) : "")));
  }
  FailExpected("TABLE, VIEW, SCHEMA, MACRO or TYPE");
}

ast::Create Grammar::ParseCreate() {
  const Token& verb = Take();
  ast::Create create;
  create.or_replace = Accept({"or", "replace"});
  if (At("local") && Peek(1).is_any({"temp", "temporary"})) Take();
  create.is_temporary = AcceptAny({"temp", "temporary"});
  create.kind = ParseObjectKind(verb);
  create.if_not_exists = Accept({"if", "not", "exists"});
  if (create.or_replace && create.if_not_exists) {
    FailAt(verb.span, "OR REPLACE and IF NOT EXISTS exclude each other");
  }
  create.path =
      ParsePath(IsFunctionName(Peek()) && create.kind == ast::ObjectKind::kMacro ? IsFunctionName
                                                                                 : IsNameOrString);
  switch (create.kind) {
    case ast::ObjectKind::kTable:
      ParseTableDefinition(create);
      break;
    case ast::ObjectKind::kView:
      ParseViewDefinition(create);
      break;
    case ast::ObjectKind::kMacro:
      create.macros = ParseList([&] { return ParseMacro(); });
      break;
    case ast::ObjectKind::kType:
      Expect("as");
      if (At("enum") && Peek(1).opens_query) Refuse(Peek().span, "an ENUM made from a query");
      create.type = ParseType();
      break;
    case ast::ObjectKind::kSchema:
    case ast::ObjectKind::kDatabase:
      break;
  }
  return create;
}

void Grammar::ParseViewDefinition(ast::Create& create) {
  if (At("(")) create.column_names = ParseNamesInBrackets();
  Expect("as");
  const uint32_t begin = Here();
  create.query = ParseQuery();
  create.query_span = From(begin);
}

void Grammar::ParseTableDefinition(ast::Create& create) {
  const bool has_definitions = At("(") && !Peek(2).is_any({",", ")"});
  if (has_definitions) {
    create.columns = ParseListInBrackets([&] { return ParseColumnDefinition(); });
  }
  if (!has_definitions && At("(")) create.column_names = ParseNamesInBrackets();
  if (Accept({"partitioned", "by"})) create.partition_by = InBrackets([&] { return ParseExprs(); });
  if (has_definitions && !At("as")) return;
  Expect("as");
  QueryNode query = ParseQuery();
  const ast::Span next = Peek().span;
  if (Accept({"with", "no", "data"})) {
    query = WithRoomForClauses(std::move(query));
    query->limit.count = MakeNode(NodeKind::kNumber, next, "0");
  } else {
    Accept({"with", "data"});
  }
  create.query = query;
}

ast::ColumnDefinition Grammar::ParseColumnDefinition() {
  const auto refuse_constraint = [&] {
    if (const std::string name = ConstraintName(Peek()); !name.empty()) Refuse(Peek().span, name);
    if (At("as") || At({"generated", "always"})) Refuse(Peek().span, "a generated column");
  };
  refuse_constraint();
  ast::ColumnDefinition column{.name = ParseName(IsNameOrString)};
  refuse_constraint();
  column.type = ParseType();
  while (true) {
    refuse_constraint();
    if (Accept({"not", "null"})) {
      column.is_not_null = true;
    } else if (At("collate")) {
      column.collation = ParseCollation();
    } else if (!column.default_value && Accept("default")) {
      // NOT NULL after it is a constraint, and not a test of the value.
      column.default_value = ParseExpr(Precedence::kIsDistinct);
    } else if (!Accept("null")) {
      return column;
    }
  }
}

ast::Macro Grammar::ParseMacro() {
  ast::Macro macro;
  Expect("(");
  if (!At(")")) {
    ForEachItem([&] {
      ast::Macro::Parameter& parameter = macro.parameters.emplace_back();
      parameter.name = ParseName(IsName(Peek()) ? IsName : IsFunctionName);
      if (IsLabel(Peek())) parameter.type = ParseType();
      if (AcceptAny({":=", "=>"})) parameter.default_value = ParseExpr();
    });
  }
  Expect({")", "as"});
  if (Accept("table")) {
    macro.query = ParseQuery();
  } else {
    macro.value = ParseExpr();
  }
  return macro;
}

ast::Drop Grammar::ParseDrop() {
  ast::Drop drop{.kind = ParseObjectKind(Take())};
  if (drop.kind == ast::ObjectKind::kMacro) Accept("table");
  drop.if_exists = Accept({"if", "exists"});
  drop.paths = ParseList(
      [&] { return ParsePath(IsFunctionName(Peek()) ? IsFunctionName : IsNameOrString); });
  drop.cascade = Accept("cascade");
  if (!drop.cascade) Accept("restrict");
  return drop;
}

ast::Alter Grammar::ParseAlter() {
  const Token& verb = Take();
  ast::Alter alter{.is_of_view = Accept("view")};
  if (!alter.is_of_view && !Accept("table")) {
    Refuse(verb.span, "ALTER " + AsciiUpper(Peek().keyword_text()));
  }
  alter.if_exists = Accept({"if", "exists"});
  alter.path = ParsePath(IsNameOrString);
  if (alter.is_of_view && !At({"rename", "to"})) {
    Refuse(Peek().span, "ALTER VIEW, other than RENAME TO,");
  }
  if (Accept("add")) {
    Accept("column");
    alter.if_not_exists = Accept({"if", "not", "exists"});
    alter.added = ParseColumnDefinition();
    return alter;
  }
  if (!Accept("rename")) Refuse(Peek().span, "ALTER TABLE, other than ADD COLUMN and RENAME,");
  if (!At("to")) {
    Accept("column");
    alter.column = ParseName(IsNameOrString);
  }
  Expect("to");
  alter.new_name = ParseName(IsNameOrString);
  return alter;
}

}  // namespace tammar::internal::sql
