// Prefix and infix operators, by precedence climbing.

#include "sql/syntax/grammar.h"

#include "core/ascii.h"

namespace tammar::internal::sql {
namespace {

Precedence Above(Precedence precedence) {
  return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}

bool IsComparison(const Token& token) {
  return token.is_any({"=", "==", "<>", "!=", "<", "<=", ">", ">="});
}

bool IsMatchSymbol(const Token& token) {
  return token.is_any({"~", "~*", "~~", "~~*", "~~~", "!~", "!~*", "!~~", "!~~*"});
}

bool IsQuantifier(const Token& token) { return token.is_any({"any", "some", "all"}); }

Precedence PrecedenceOfSymbol(const Token& token) {
  if (token.is_any({",", ")"})) return Precedence::kNone;
  if (IsComparison(token)) return Precedence::kComparison;
  if (token.is_any({"+", "-"})) return Precedence::kSum;
  if (token.is_any({"*", "/", "//", "%"})) return Precedence::kProduct;
  if (token.is_any({"^", "**"})) return Precedence::kPower;
  if (token.is_any({"&", "|", "<<", ">>"})) return Precedence::kBitwise;
  if (token.is_any({"||", "->", "->>", "^@", "@>", "<@", "&&", "<->", "<=>"})) {
    return Precedence::kOther;
  }
  return IsMatchSymbol(token) ? Precedence::kPredicate : Precedence::kNone;
}

Node NegatedIf(bool is_negated, const Node& value) {
  return is_negated ? MakeOperator("not", value->span, {value}) : value;
}

/// The sign is a part of a number, so that the least integer has the type of its neighbours.
Node WithMinus(Node value, ast::Span span) {
  if (!value->is(NodeKind::kNumber)) return MakeOperator("neg", span, {std::move(value)});
  value->text = value->text.starts_with('-') ? value->text.substr(1) : "-" + value->text;
  value->span = span;
  return value;
}

}  // namespace

Node Grammar::ParseExpr(Precedence loosest) {
  const Subtree subtree(*this);
  const uint32_t begin = Here();
  return ParseOperators(subtree, ParsePrefixed(loosest), begin, loosest);
}

// Applies infix operators to `left` while they bind at least as tightly as `loosest`. Each parses
// its right operand at the next tighter level, so operators of one level associate to the left.
Node Grammar::ParseOperators(const Subtree& subtree, Node left, uint32_t begin,
                             Precedence loosest) {
  Precedence last = Precedence::kNone;
  bool was_in = false;
  while (true) {
    if (At("::") && (was_in || last == Precedence::kIs)) {
      left = ParseSuffix(std::move(left), begin);
      subtree.Grow();
      continue;
    }
    const Precedence next = NextPrecedence();
    if (next < loosest) return left;
    if (next == last && (next == Precedence::kComparison || next == Precedence::kIsDistinct)) {
      FailAt(Peek().span, "comparisons cannot be chained, so join them with AND");
    }
    const bool needs_brackets =
        next == Precedence::kPredicate
            ? last == Precedence::kIs || (last == Precedence::kPredicate && !was_in)
            : last == Precedence::kPredicate && next > last;
    if (needs_brackets) FailAt(Peek().span, "the test before it needs brackets");
    was_in = At("in") || At({"not", "in"});
    last = next;
    left = ParseInfix(std::move(left), begin, next);
    subtree.Grow();
  }
}

Precedence Grammar::NextPrecedence() const {
  const Token& token = Peek();
  if (token.is(Token::Kind::kSymbol)) {
    if (IsComparison(token) && IsQuantifier(Peek(1))) return Precedence::kOther;
    const bool is_percent_sign = token.is("%") && EndsList(Peek(1));
    return is_percent_sign ? Precedence::kNone : PrecedenceOfSymbol(token);
  }
  if (token.keyword == KeywordTable::kNone) return Precedence::kNone;
  if (token.is("or")) return Precedence::kOr;
  if (token.is("and")) return Precedence::kAnd;
  if (At({"is", "distinct"}) || At({"is", "not", "distinct"})) return Precedence::kIsDistinct;
  if (token.is_any({"is", "isnull", "notnull"}) || At({"not", "null"})) return Precedence::kIs;
  const Token& predicate = Peek(token.is("not") ? 1 : 0);
  if (predicate.is_any({"between", "in", "like", "ilike", "glob", "similar"}) ||
      IsMatchSymbol(predicate)) {
    return Precedence::kPredicate;
  }
  // DuckDB lacks REGEXP, which Quokka's programs use. With no pattern after it, it is an alias.
  const Token& pattern = Peek(token.is("not") ? 2 : 1);
  if (predicate.is("regexp") && !pattern.is(",") && !EndsList(pattern)) {
    return Precedence::kPredicate;
  }
  if (token.is("collate")) return Precedence::kCollate;
  if (At({"at", "time", "zone"})) return Precedence::kTimeZone;
  return At({"operator", "("}) ? Precedence::kOther : Precedence::kNone;
}

Node Grammar::ParsePrefixed(Precedence loosest) {
  const Token& token = Peek();
  if (!token.is_any({"not", "-", "+", "~", "@"})) return ParseOperand();
  // Where only an operand can stand, NOT is a part of NOT EXISTS or a mistake.
  if (token.is("not") && loosest > Precedence::kPredicate) return ParseOperand();
  Take();
  Precedence precedence = Precedence::kSign;
  if (token.is("not")) precedence = Precedence::kNot;
  if (token.is_any({"~", "@"})) precedence = Precedence::kSum;
  Node value = ParseExpr(precedence);
  const ast::Span span = From(token.span.begin);
  if (token.is("-")) return WithMinus(std::move(value), span);
  return MakeOperator(token.is("+") ? "pos" : token.keyword_text(), span, {value});
}

Node Grammar::ParseInfix(Node left, uint32_t begin, Precedence precedence) {
  switch (precedence) {
    case Precedence::kOr:
    case Precedence::kAnd:
      return ParseConnective(std::move(left), begin, precedence);
    case Precedence::kIs:
    case Precedence::kIsDistinct:
      return ParseIs(std::move(left), begin);
    case Precedence::kPredicate:
      return ParsePredicate(std::move(left), begin);
    case Precedence::kCollate: {
      const std::string collation = ParseCollation();
      return MakeNode(NodeKind::kCollate, From(begin), collation, {left});
    }
    case Precedence::kTimeZone: {
      Expect({"at", "time", "zone"});
      const Node zone = ParseExpr(Precedence::kSign);
      return MakeSyntaxCall("timezone", From(begin), {zone, left});
    }
    default: {
      if (IsComparison(Peek()) && IsQuantifier(Peek(1))) return ParseQuantified(left, begin);
      const std::string_view name = ParseOperatorName();
      const Node right = ParseExpr(Above(precedence));
      return MakeOperator(name, From(begin), {left, right});
    }
  }
}

std::string Grammar::ParseCollation() {
  Expect("collate");
  std::string collation;
  for (const ast::Name& part : ParsePath()) collation += (collation.empty() ? "" : ".") + part.text;
  return AsciiLower(collation);
}

std::string_view Grammar::ParseOperatorName() {
  const bool is_spelled_out = Accept({"operator", "("});
  if (is_spelled_out && IsName(Peek())) {
    Take();
    Expect(".");
  }
  if (PrecedenceOfSymbol(Peek()) == Precedence::kNone) FailExpected("an operator");
  if (IsMatchSymbol(Peek())) Refuse(Peek().span, "this operator in OPERATOR()");
  const Token& token = Take();
  if (is_spelled_out) Expect(")");
  if (token.is("==")) return "=";
  if (token.is("!=")) return "<>";
  return token.is("^") ? "**" : token.keyword_text();
}

Node Grammar::ParseConnective(Node left, uint32_t begin, Precedence precedence) {
  const Keyword connective = precedence == Precedence::kOr ? Keyword("or") : Keyword("and");
  ast::Exprs operands{std::move(left)};
  while (Accept(connective)) operands.push_back(ParseExpr(Above(precedence)));
  return MakeOperator(connective.text(), From(begin), std::move(operands));
}

Node Grammar::ParseIs(Node left, uint32_t begin) {
  if (Accept("isnull")) return MakeOperator("is_null", From(begin), {left});
  if (Accept("notnull") || Accept({"not", "null"})) {
    return MakeOperator("is_not_null", From(begin), {left});
  }
  Expect("is");
  const bool is_negated = Accept("not");
  if (AcceptAny({"null", "unknown"})) {
    return MakeOperator(is_negated ? "is_not_null" : "is_null", From(begin), {left});
  }
  const bool asks_distinct = Accept("distinct");
  Node right;
  if (asks_distinct) {
    Expect("from");
    right = ParseExpr(Precedence::kComparison);
  } else {
    if (!Peek().is_any({"true", "false"})) FailExpected("NULL, TRUE, FALSE or DISTINCT FROM");
    right = ParsePrimary();
    left = MakeCast(left, {"boolean"}, left->span);
  }
  return MakeOperator(asks_distinct == is_negated ? "is_not_distinct_from" : "is_distinct_from",
                      From(begin), {left, right});
}

Node Grammar::ParsePredicate(Node left, uint32_t begin) {
  const bool is_negated = Accept("not");
  if (Accept("in")) return NegatedIf(is_negated, ParseIn(std::move(left), begin));
  if (!Accept("between")) return NegatedIf(is_negated, ParseMatch(std::move(left), begin));
  Accept("asymmetric");
  const Node low = ParseExpr(Precedence::kOther);
  Expect("and");
  const Node high = ParseExpr(Precedence::kOther);
  return NegatedIf(is_negated, MakeNode(NodeKind::kBetween, From(begin), "", {left, low, high}));
}

Node Grammar::ParseIn(Node left, uint32_t begin) {
  Node in = MakeNode(NodeKind::kIn, {}, "", {std::move(left)});
  if (Peek().opens_query) {
    in->kind = NodeKind::kAny;
    in->text = "=";
    in->query = ParseQueryInBrackets();
  } else if (Accept("(")) {
    ForEachItem([&] { in->args.push_back(ParseExpr()); });
    Expect(")");
  } else {
    in->kind = NodeKind::kInList;
    in->args.push_back(ParseExpr(Precedence::kOther));
  }
  in->span = From(begin);
  return in;
}

Node Grammar::ParseMatch(Node left, uint32_t begin) {
  const Token& token = Take();
  if (token.is("similar")) Expect("to");
  ast::Exprs args{std::move(left), ParseExpr(Precedence::kOther)};
  const bool is_negated = token.keyword_text().starts_with('!');
  if (token.is_any({"~", "~*", "!~", "!~*", "regexp"})) {
    if (token.is_any({"~*", "!~*"})) args.push_back(MakeNode(NodeKind::kString, token.span, "i"));
    return NegatedIf(is_negated, MakeSyntaxCall("regexp_matches", From(begin), std::move(args)));
  }
  if (token.is("similar")) return MakeOperator("regexp_full_match", From(begin), std::move(args));
  if (token.is_any({"glob", "~~~"})) return MakeOperator("glob", From(begin), std::move(args));
  std::string name = token.is_any({"like", "~~", "!~~"}) ? "like" : "ilike";
  if (Accept("escape")) {
    name += "_escape";
    args.push_back(ParseExpr(Precedence::kOther));
  }
  return NegatedIf(is_negated, MakeOperator(name, From(begin), std::move(args)));
}

Node Grammar::ParseQuantified(Node left, uint32_t begin) {
  const std::string_view name = ParseOperatorName();
  const NodeKind kind = Take().is("all") ? NodeKind::kAll : NodeKind::kAny;
  Node comparison = MakeNode(kind, {}, name, {std::move(left)});
  if (Peek().opens_query) {
    comparison->query = ParseQueryInBrackets();
  } else {
    comparison->args.push_back(ParseExpr(Precedence::kBitwise));
  }
  comparison->span = From(begin);
  return comparison;
}

}  // namespace tammar::internal::sql
