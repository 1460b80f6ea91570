// What operators apply to: names, brackets, nested values, CASE and the star.

#include "sql/syntax/grammar.h"

namespace tammar::internal::sql {
namespace {

/// The subject of a CASE is repeated in each condition, so nested ones multiply the work on it.
constexpr uint64_t kMaxRepeatedBytes = 8'000'000;

/// `[body FOR x, i IN list IF condition]`, where `i` counts the elements that are dropped too.
Node FilterWithIndex(const ast::Names& variables, const Node& list, const Node& condition,
                     const Node& body, ast::Span span) {
  const ast::Names element{{"elem", false, span}};
  const auto field = [&](std::string_view name) {
    return MakeLambda(element, MakeNode(NodeKind::kField, span, name, {MakeName(element)}), span);
  };
  const Node pair = MakeSyntaxCall("struct_pack", span,
                                   {MakeNode(NodeKind::kNamed, span, "filter", {condition}),
                                    MakeNode(NodeKind::kNamed, span, "result", {body})});
  const Node pairs =
      MakeSyntaxCall("list_transform", span, {list, MakeLambda(variables, pair, span)});
  const Node kept = MakeSyntaxCall("list_filter", span, {pairs, field("filter")});
  return MakeSyntaxCall("list_transform", span, {kept, field("result")});
}

}  // namespace

ast::Exprs Grammar::ParseExprs() {
  return ParseList([&]() -> ast::ExprPtr { return ParseExpr(); });
}

Node Grammar::ParseOperand() {
  const Subtree subtree(*this);
  const uint32_t begin = Here();
  Node value = ParsePrimary();
  while (Peek().is_any({"::", ".", "[", "!"})) {
    value = ParseSuffix(std::move(value), begin);
    subtree.Grow();
  }
  return value;
}

Node Grammar::ParseSuffix(Node value, uint32_t begin) {
  if (Accept("::")) {
    ast::TypeName type = ParseType();
    if (At("[")) FailAt(Peek().span, "a cast needs round brackets around it before a subscript");
    return MakeCast(std::move(value), std::move(type), From(begin));
  }
  if (Accept("!")) return MakeOperator("!", From(begin), {value});
  if (At("[")) return ParseSubscript(value, begin);
  Expect(".");
  if (At("*")) {
    Node star = ParseStar({}, begin);
    star->args = {value};
    return star;
  }
  const ast::Name name = ParseName(IsLabel);
  if (At("(")) return ParseCall({name}, std::move(value), name.span.begin);
  return MakeNode(NodeKind::kField, From(begin), name.text, {value});
}

Node Grammar::ParseSubscript(const Node& value, uint32_t begin) {
  Expect("[");
  const Node first = At(":") ? nullptr : ParseExpr();
  if (!Accept(":")) {
    Expect("]");
    return MakeNode(NodeKind::kSubscript, From(begin), "", {value, first});
  }
  // A minus holds the place of the last index, since two colons would be a cast.
  if (At({"-", ":"})) Take();
  const Node last = Peek().is_any({":", "]"}) ? nullptr : ParseExpr();
  const bool has_step = Accept(":") && !At("]");
  const Node step = has_step ? ParseExpr() : nullptr;
  Expect("]");
  return MakeNode(NodeKind::kSlice, From(begin), "", {value, first, last, step});
}

Node Grammar::ParsePrimary() {
  const Token& token = Peek();
  if (&token == arrow_lambda_ || token.is("lambda")) return ParseLambda();
  if (token.is(Token::Kind::kNumber)) return ParseNumber();
  if (token.is(Token::Kind::kString)) return ParseStringValue();
  if (token.is(Token::Kind::kBits)) return ParseBits();
  if (token.is(Token::Kind::kSymbol)) return ParseSymbolic();
  if (token.keyword == KeywordTable::kNone) return ParseNamed();
  const uint32_t begin = Here();
  if (Accept("null")) return MakeNode(NodeKind::kNull, token.span);
  if (Accept("default")) return MakeNode(NodeKind::kDefault, token.span);
  if (AcceptAny({"true", "false"})) {
    return MakeNode(NodeKind::kBool, token.span, token.keyword_text());
  }
  if (At("case")) return ParseCase();
  if (At({"map", "{"})) return ParseMap();
  if (At({"array", "("}) || At({"exists", "("})) {
    const NodeKind kind = Take().is("array") ? NodeKind::kArrayQuery : NodeKind::kExists;
    const QueryNode query = ParseQueryInBrackets();
    return MakeQueryNode(kind, From(begin), query);
  }
  if (At({"not", "exists"})) {
    Take();
    const Node exists = ParsePrimary();
    return MakeOperator("not", From(begin), {exists});
  }
  if (Accept("array")) return ParseListValue(begin);
  if (At("interval") &&
      (Peek(1).is(Token::Kind::kString) || Peek(1).is(Token::Kind::kNumber) || Peek(1).is("("))) {
    return ParseInterval();
  }
  if (AtRunningOrFinal()) {
    Take();
    const Node call = ParsePrimary();
    return MakeSyntaxCall(token.keyword_text(), From(begin), {call});
  }
  if (Node call = AcceptSpecialCall()) return call;
  return ParseNamed();
}

Node Grammar::ParseSymbolic() {
  const uint32_t begin = Here();
  if (At("(")) return ParseBracketed();
  if (At("[")) return ParseListValue(begin);
  if (At("{")) return ParseStruct();
  if (Peek().is_any({"?", "$"})) return ParseParameter();
  if (At({"*", "columns", "("})) {
    Take();
    const Node columns = AcceptSpecialCall();
    return MakeNode(NodeKind::kUnpack, From(begin), "", {columns});
  }
  if (At("*")) return ParseStar({}, begin);
  if (!Accept("#")) FailExpected("an expression");
  const int64_t position = ParseInteger();
  if (position == 0) FailAt(From(begin), "positions count from 1");
  return MakeNode(NodeKind::kPosition, From(begin), std::to_string(position));
}

Node Grammar::ParseNamed() {
  const uint32_t begin = Here();
  if (AtTypedLiteral()) {
    ast::TypeName type = ParseType();
    const Node text = ParseStringValue();
    return MakeCast(text, std::move(type), From(begin));
  }
  const bool is_call = Peek(1).is("(");
  if (!(is_call ? IsFunctionName(Peek()) : IsName(Peek()))) FailExpected("an expression");
  ast::Names path = ParsePath(IsLabel);
  if (At("(")) return ParseCall(std::move(path), nullptr, begin);
  if (!At({".", "*"})) return MakeName(std::move(path));
  Take();
  return ParseStar(std::move(path), begin);
}

Node Grammar::ParseBracketed() {
  const uint32_t begin = Here();
  if (Peek().opens_query) {
    const QueryNode query = ParseQueryInBrackets();
    return MakeQueryNode(NodeKind::kSubquery, From(begin), query);
  }
  Expect("(");
  ast::Exprs members;
  if (!At(")")) {
    Node first = ParseExpr();
    if (Accept(")")) return first;
    if (!Accept(",")) FailExpected(")");
    if (!At(")")) members = ParseExprs();
    members.insert(members.begin(), first);
  }
  Expect(")");
  return MakeSyntaxCall("row", From(begin), std::move(members));
}

Node Grammar::ParseListValue(uint32_t begin) {
  Expect("[");
  ast::Exprs elements;
  if (!At("]")) {
    const Node first = ParseExpr();
    if (Accept("for")) return ParseComprehension(first, begin);
    const bool has_more = Accept(",") && !At("]");
    if (has_more) elements = ParseExprs();
    elements.insert(elements.begin(), first);
  }
  Expect("]");
  return MakeSyntaxCall("list_value", From(begin), std::move(elements));
}

Node Grammar::ParseComprehension(Node body, uint32_t begin) {
  const ast::Names variables = ParseList([&] { return ParseName(IsNameOrString); });
  Expect("in");
  Node list = ParseExpr();
  const Node condition = Accept("if") ? ParseExpr() : nullptr;
  Expect("]");
  const ast::Span span = From(begin);
  if (condition && variables.size() > 1) {
    return FilterWithIndex(variables, list, condition, body, span);
  }
  if (condition) {
    list = MakeSyntaxCall("list_filter", span, {list, MakeLambda(variables, condition, span)});
  }
  return MakeSyntaxCall("list_transform", span,
                        {list, MakeLambda(variables, std::move(body), span)});
}

Node Grammar::ParseStruct() {
  const uint32_t begin = Here();
  Expect("{");
  ast::Exprs fields;
  if (!At("}")) {
    ForEachItem([&] {
      const uint32_t field = Here();
      const std::string name = At(Token::Kind::kString) ? ParseString() : ParseName().text;
      Expect(":");
      const Node value = ParseExpr();
      fields.push_back(MakeNode(NodeKind::kNamed, From(field), name, {value}));
    });
  }
  Expect("}");
  return MakeSyntaxCall("struct_pack", From(begin), std::move(fields));
}

Node Grammar::ParseMap() {
  const uint32_t begin = Here();
  Expect({"map", "{"});
  ast::Exprs keys;
  ast::Exprs values;
  if (!At("}")) {
    ForEachItem([&] {
      keys.push_back(ParseExpr());
      Expect(":");
      values.push_back(ParseExpr());
    });
  }
  Expect("}");
  const ast::Span span = From(begin);
  return MakeSyntaxCall("map", span,
                        {MakeSyntaxCall("list_value", span, std::move(keys)),
                         MakeSyntaxCall("list_value", span, std::move(values))});
}

Node Grammar::ParseCase() {
  const ast::Span keyword = Take().span;
  ++open_cases_;
  if (open_cases_ > kMaxNesting) FailNesting(source(), keyword, kMaxNesting);
  const uint64_t repeated_before = repeated_bytes_;
  const Node subject = At("when") ? nullptr : ParseExpr();
  const uint64_t subject_bytes =
      From(keyword.begin).end - keyword.end + repeated_bytes_ - repeated_before;
  ast::Exprs args;
  do {
    if (!args.empty()) repeated_bytes_ += subject_bytes;
    if (repeated_bytes_ > kMaxRepeatedBytes) {
      source().Fail(keyword, "the subject of this CASE is too long for its number of branches");
    }
    Expect("when");
    const Node when = ParseExpr();
    args.push_back(subject ? MakeOperator("=", when->span, {subject, when}) : when);
    Expect("then");
    args.push_back(ParseExpr());
  } while (At("when"));
  args.push_back(Accept("else") ? ParseExpr() : MakeNode(NodeKind::kNull, Peek().span));
  Expect("end");
  --open_cases_;
  return MakeNode(NodeKind::kCase, From(keyword.begin), "", std::move(args));
}

Node Grammar::ParseStar(ast::Names qualifier, uint32_t begin) {
  Expect("*");
  const auto one_or_list = [&](auto entry) {
    // `REPLACE (a + 1) * 2 AS a` has one entry that begins with a bracket.
    const Token& after = Peek(Peek().extent);
    const bool is_list = At("(") && !after.is("as") && !after.is_any({"+", "-", "*", "/", "::"});
    return is_list ? ParseListInBrackets(entry) : std::vector{entry()};
  };
  const auto column = [&] { return ParsePath(IsNameOrString); };
  auto clauses = std::make_shared<ast::StarClauses>();
  const bool names_follow =
      Peek(1).is("(") ? !Peek(1).opens_query : IsNameOrString(Peek(1)) && !Peek(1).is("values");
  if (At("exclude") || (At("except") && names_follow)) {
    Take();
    clauses->excluded = At("(") ? ParseListInBrackets(column) : std::vector(1, column());
  }
  if (Accept("replace")) {
    clauses->replaced = one_or_list([&] {
      const Node value = ParseExpr();
      Expect("as");
      return ast::Item{value, ParseName()};
    });
  }
  if (Accept("rename")) {
    clauses->renamed = one_or_list([&] {
      ast::Names old_name = column();
      Expect("as");
      return std::pair(std::move(old_name), ParseName());
    });
  }
  Node star = MakeNode(NodeKind::kStar, From(begin));
  star->path = std::move(qualifier);
  star->star = std::move(clauses);
  return star;
}

}  // namespace tammar::internal::sql
