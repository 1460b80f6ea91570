// Statements, other than those that define objects.

#include "sql/syntax/grammar.h"

namespace tammar::internal::sql {
namespace {

bool StartsUnsupportedStatement(const Token& token) {
  return token.is_any({"abort",  "analyse", "analyze",    "begin",      "checkpoint", "comment",
                       "commit", "connect", "deallocate", "disconnect", "end",        "execute",
                       "export", "force",   "grant",      "import",     "install",    "load",
                       "pragma", "prepare", "revoke",     "rollback",   "start"});
}

bool StartsChange(const Token& token) {
  return token.is_any({"update", "delete", "merge", "truncate"});
}

Node WordAsString(const ast::Name& word) {
  return MakeNode(NodeKind::kString, word.span, word.text);
}

Node PathAsString(const ast::Names& path) {
  Node text = WordAsString(path[0]);
  for (size_t i = 1; i < path.size(); ++i) text->text += "." + path[i].text;
  text->span.end = path.back().span.end;
  return text;
}

}  // namespace

ast::Statement Grammar::ParseStatement() {
  const uint32_t begin = Here();
  ast::Statement statement{ParseStatementBody()};
  statement.span = From(begin);
  return statement;
}

decltype(ast::Statement::node) Grammar::ParseStatementBody() {
  const Token& first = Peek();
  if (At("create")) return ParseCreate();
  if (At("drop")) return ParseDrop();
  if (At("alter")) return ParseAlter();
  if (At("attach")) return ParseAttach();
  if (Accept("detach")) {
    Accept("database");
    const bool if_exists = Accept({"if", "exists"});
    return ast::Drop{ast::ObjectKind::kDatabase, {{ParseName(IsNameOrString)}}, if_exists};
  }
  if (Accept("optimize")) return ast::Optimize{ParsePath(IsNameOrString)};
  if (At("vacuum")) return ParseVacuum();
  if (At("copy")) return ParseCopy();
  if (At("explain")) return ParseExplain();
  if (Peek().is_any({"set", "reset"})) return ParseSet();
  if (Accept("call")) return SelectAllFrom(ParseTableFunction());
  if (Accept("use")) {
    return ast::Set{{"schema", false, first.span}, PathAsString(ParsePath(IsNameOrString))};
  }
  ast::Query with = AcceptWith();
  if (At("insert")) return ParseInsert(std::move(with));
  if (StartsChange(Peek())) return ParseChange(std::move(with));
  if (StartsUnsupportedStatement(Peek())) Refuse(Peek().span, AsciiUpper(Peek().keyword_text()));
  return ParseQueryAfter(std::move(with), first.span.begin);
}

ast::Insert Grammar::ParseInsert(ast::Query with) {
  const ast::Span keyword = Take().span;
  if (At("or")) Refuse(keyword, "INSERT OR " + AsciiUpper(Peek(1).keyword_text()));
  Expect("into");
  ast::Insert insert{.path = ParsePath(IsNameOrString)};
  if (Accept("as")) ParseName();
  insert.by_name = Accept({"by", "name"});
  if (!insert.by_name) Accept({"by", "position"});
  if (At("(") && !Peek().opens_query) insert.columns = ParseNamesInBrackets();
  if (!Accept({"default", "values"})) {
    QueryNode query = ParseQuery();
    if (!with.ctes.empty()) {
      query = WithRoomForClauses(std::move(query));
      query->ctes = std::move(with.ctes);
      query->is_recursive = with.is_recursive;
    }
    insert.query = query;
  }
  if (At({"on", "conflict"})) Refuse(Peek().span, "ON CONFLICT");
  if (At("returning")) Refuse(Peek().span, "RETURNING");
  return insert;
}

ast::Attach Grammar::ParseAttach() {
  Expect("attach");
  ast::Attach attach{.or_replace = Accept({"or", "replace"})};
  attach.if_not_exists = Accept({"if", "not", "exists"});
  Accept("database");
  attach.location = ParsePrimary();
  Expect("as");
  attach.name = ParseName(IsNameOrString);
  if (At("(")) attach.options = ParseListInBrackets([&] { return ParseAttachOption(); });
  return attach;
}

// An access token without quotes could pass for an expression, whose errors would then reveal it.
ast::Item Grammar::ParseAttachOption() {
  const size_t at = Peek(1).is("=") ? 2 : 1;
  const Token& value = Peek(at);
  const bool is_bare = IsLabel(value) || value.is(Token::Kind::kNumber);
  if (is_bare && !Peek(at + 1).is_any({",", ")", "("}) && !Peek(at + 1).is(Token::Kind::kEnd)) {
    FailAt(value.span, "the option's value needs single quotes");
  }
  return ParseCopyOption(true);
}

ast::Vacuum Grammar::ParseVacuum() {
  Expect("vacuum");
  ast::Vacuum vacuum{.path = ParsePath(IsNameOrString)};
  if (Accept("retain")) {
    vacuum.retained_hours = ParseInteger();
    Expect("hours");
  }
  return vacuum;
}

ast::Copy Grammar::ParseCopy() {
  const ast::Span keyword = Take().span;
  if (At("from")) Refuse(keyword, "COPY FROM");
  ast::Copy copy;
  if (At("(")) {
    copy.query = ParseQueryInBrackets();
  } else {
    const QueryNode query = SelectAllFrom(ParseNamedTable());
    if (At("(")) {
      std::get<ast::Select>(query->body).items =
          ParseListInBrackets([&] { return ast::Item{MakeName({ParseName()}), {}}; });
    }
    copy.query = query;
  }
  if (At("from")) Refuse(keyword, "COPY FROM");
  Expect("to");
  copy.location = IsName(Peek()) ? PathAsString(ParsePath()) : ParsePrimary();
  Accept("with");
  if (At("(")) {
    copy.options = ParseListInBrackets([&] { return ParseCopyOption(true); });
    return copy;
  }
  while (At(Token::Kind::kWord)) {
    copy.options.push_back(ParseCopyOption(false));
    Accept(",");
  }
  return copy;
}

ast::Item Grammar::ParseCopyOption(bool is_in_brackets) {
  const Token& word = Peek();
  ast::Item option{nullptr, ParseName(IsLabel)};
  if (word.is("partition") && Accept("by")) option.alias.text = "partition_by";
  if (word.is("force") && Accept("quote")) option.alias.text = "force_quote";
  if (is_in_brackets) {
    Accept("=");
    if (!Peek().is_any({",", ")"})) option.value = ParseOptionValue();
  } else if (word.is("csv")) {
    option = {WordAsString(option.alias), {"format", false, word.span}};
  } else if (!word.is("header")) {
    Accept("as");
    option.value = ParseOptionValue();
  }
  return option;
}

Node Grammar::ParseOptionValue() {
  const uint32_t begin = Here();
  const bool is_word = IsLabel(Peek()) && !Peek().is_any({"true", "false", "null", "default"});
  if (is_word && (Peek(1).is(Token::Kind::kEnd) || Peek(1).is_any({",", ")", ";"}))) {
    return WordAsString(ParseName(IsLabel));
  }
  if (!At("(") || Peek().opens_query) return ParseExpr();
  ast::Exprs members = ParseListInBrackets([&]() -> ast::ExprPtr { return ParseOptionValue(); });
  return MakeSyntaxCall("row", From(begin), std::move(members));
}

ast::Set Grammar::ParseSet() {
  const Token& verb = Take();
  ast::Set set;
  if (IsLabel(Peek(1)) && !Peek(1).is("to")) {
    set.is_variable = Accept("variable");
    if (!set.is_variable) AcceptAny({"local", "session", "global"});
  }
  const bool is_zone = At({"time", "zone"});
  const bool needs_sign = !is_zone && !(At("schema") && Peek(1).is(Token::Kind::kString));
  set.name = ParseName(IsLabel);
  if (is_zone) {
    Take();
    set.name.text = "timezone";
  }
  if (verb.is("reset")) return set;
  const bool has_sign = AcceptAny({"=", "to"});
  if (needs_sign && !has_sign) FailExpected("= or TO");
  if (Accept("default") || (is_zone && Accept("local"))) return set;
  set.value = set.is_variable || At("(") ? ParseExpr() : ParseOptionValue();
  return set;
}

ast::Explain Grammar::ParseExplain() {
  Expect("explain");
  ast::Explain explain{.analyze = AcceptAny({"analyze", "analyse"})};
  if (At("(") && !Peek().opens_query) {
    Take();
    if (!AcceptAny({"analyze", "analyse"}) || !Accept(")")) {
      Refuse(Peek().span, "this option of EXPLAIN");
    }
    explain.analyze = true;
  }
  if (StartsUnsupportedStatement(Peek()) || StartsChange(Peek()) ||
      Peek().is_any({"create", "drop", "alter", "attach", "detach", "optimize", "vacuum", "insert",
                     "copy", "set"})) {
    Refuse(Peek().span, "EXPLAIN " + AsciiUpper(Peek().keyword_text()));
  }
  explain.query = ParseQuery();
  return explain;
}

}  // namespace tammar::internal::sql
