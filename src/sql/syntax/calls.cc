// Calls of functions, with their arguments and clauses.

#include "sql/syntax/grammar.h"

#include "core/ascii.h"

namespace tammar::internal::sql {
namespace {

/// Which argument, counting any receiver, is a lambda.
std::optional<size_t> LambdaIndex(std::string_view function) {
  if (function == "invoke") return 0;
  for (const std::string_view prefix : {"list_", "array_"}) {
    if (function.starts_with(prefix)) function.remove_prefix(prefix.size());
  }
  const bool takes_one = function == "transform" || function == "apply" || function == "filter" ||
                         function == "reduce";
  return takes_one ? std::optional<size_t>(1) : std::nullopt;
}

bool IsPlainStar(const ast::Expr& value) {
  return value.is(NodeKind::kStar) && value.span.end - value.span.begin == 1;
}

bool IsEmpty(const ast::CallClauses& clauses) {
  return !clauses.distinct && !clauses.ignore_nulls.has_value() && clauses.order.empty() &&
         !clauses.filter && !clauses.window;
}

bool IsParameterName(const Token& token) { return IsName(token) || IsFunctionName(token); }

}  // namespace

Node Grammar::ParseCall(ast::Names path, Node receiver, uint32_t begin) {
  Node call = MakeNode(NodeKind::kCall, {}, AsciiLower(path.back().text));
  path.pop_back();
  std::optional<size_t> lambda_index = LambdaIndex(call->text);
  const bool is_qualified = path.size() == 1 && AsciiLower(path[0].text) == "main";
  if (lambda_index && (receiver || (!path.empty() && !is_qualified))) lambda_index = 0;
  call->path = std::move(path);

  ast::CallClauses clauses;
  Expect("(");
  clauses.distinct = Accept("distinct");
  if (!clauses.distinct) Accept("all");
  const bool has_none =
      Peek().is_any({")", "order"}) || At({"ignore", "nulls"}) || At({"respect", "nulls"});
  if (clauses.distinct || !has_none) call->args = ParseArguments(lambda_index);
  clauses.order = AcceptOrderBy();
  if (Accept({"ignore", "nulls"})) {
    clauses.ignore_nulls = true;
  } else if (Accept({"respect", "nulls"})) {
    clauses.ignore_nulls = false;
  }
  Expect(")");
  const bool counts_rows =
      (call->text == "count" || call->text == "count_star" || call->text == "row_number") &&
      call->args.size() == 1 && IsPlainStar(*call->args[0]);
  if (counts_rows && !clauses.distinct) call->args.clear();
  if (receiver) call->args.insert(call->args.begin(), std::move(receiver));
  ParseCallSuffixes(clauses);
  if (!IsEmpty(clauses)) call->clauses = std::make_shared<ast::CallClauses>(std::move(clauses));
  call->span = From(begin);
  return call;
}

void Grammar::ParseCallSuffixes(ast::CallClauses& clauses) {
  if (At({"within", "group"})) {
    if (!clauses.order.empty()) FailAt(Peek().span, "the call has an ORDER BY already");
    Expect({"within", "group", "("});
    if (!At("order")) FailExpected("ORDER BY");
    clauses.within_group = true;
    clauses.order = AcceptOrderBy();
    Expect(")");
  }
  if (Accept({"filter", "("})) {
    Accept("where");
    clauses.filter = ParseExpr();
    Expect(")");
  }
  if (At("export_state")) Refuse(Peek().span, "EXPORT_STATE");
  // The standard puts this after the brackets.
  if (At({"ignore", "nulls", "over"}) || At({"respect", "nulls", "over"})) {
    clauses.ignore_nulls = Take().is("ignore");
    Take();
  }
  if (Accept("over")) clauses.window = ParseOver();
}

ast::Exprs Grammar::ParseArguments(std::optional<size_t> lambda_index, bool equals_names) {
  ast::Exprs args;
  ForEachItem([&] {
    const bool is_named = IsParameterName(Peek()) &&
                          (Peek(1).is_any({":=", "=>"}) || (equals_names && Peek(1).is("=")));
    if (!is_named) {
      if (lambda_index == args.size()) DetectArrowLambda();
      args.push_back(ParseExpr());
      return;
    }
    const ast::Name name = ParseName(IsLabel);
    Take();
    const Node value = ParseExpr();
    args.push_back(MakeNode(NodeKind::kNamed, From(name.span.begin), name.text, {value}));
  });
  return args;
}

void Grammar::DetectArrowLambda() {
  for (size_t ahead = 0;; ++ahead) {
    const Token& token = Peek(ahead);
    if (!token.is("(") && !IsName(token)) return;
    if (Peek(ahead + token.extent).is("->")) {
      arrow_lambda_ = &token;
      return;
    }
    if (!token.is("(")) return;
  }
}

Node Grammar::ParseLambda() {
  const uint32_t begin = Here();
  ast::Names parameters;
  if (Accept("lambda")) {
    parameters = ParseList([&] { return ParseName(IsNameOrString); });
    Expect(":");
  } else {
    parameters = At("(") ? ParseNamesInBrackets() : ast::Names{ParseName()};
    Expect("->");
  }
  const Node body = ParseExpr();
  return MakeLambda(std::move(parameters), body, From(begin));
}

Node Grammar::AcceptSpecialCall() {
  if (!Peek(1).is("(") ||
      !Peek().is_any({"cast", "try_cast", "columns", "unpack", "extract", "position", "substring",
                      "overlay", "trim", "coalesce", "nullif", "grouping", "grouping_id", "row"})) {
    return nullptr;
  }
  if (At("row") && AtTypedLiteral()) return nullptr;
  const Token& function = Take();
  Node call = InBrackets([&] { return ParseSpecialArguments(function); });
  call->span = From(function.span.begin);
  return call;
}

Node Grammar::ParseSpecialArguments(const Token& function) {
  if (function.is_any({"cast", "try_cast"})) {
    const Node value = ParseExpr();
    Expect("as");
    Node cast = MakeCast(value, ParseType(), {});
    if (function.is("try_cast")) cast->kind = NodeKind::kTryCast;
    return cast;
  }
  if (function.is("columns")) {
    DetectArrowLambda();
    return MakeNode(NodeKind::kColumns, {}, "", {ParseExpr()});
  }
  if (function.is("unpack")) return MakeNode(NodeKind::kUnpack, {}, "", {ParseExpr()});
  if (function.is("trim")) return ParseTrimArguments();
  if (function.is("extract")) {
    const ast::Span span = Peek().span;
    std::string part = AsciiUpper(AcceptIntervalUnit());
    if (part.empty()) part = ParseName(IsNameOrString).text;
    Expect("from");
    return MakeSyntaxCall("date_part", {}, {MakeNode(NodeKind::kString, span, part), ParseExpr()});
  }
  if (function.is("position")) {
    const Node needle = ParseExpr(Precedence::kOther);
    Expect("in");
    return MakeSyntaxCall("position", {}, {ParseExpr(), needle});
  }
  Node call = MakeNode(NodeKind::kCall, {}, function.keyword_text());
  call->is_syntax = function.is("row");
  if (function.is("substring")) {
    call->args = ParseSubstringArguments();
  } else if (!At(")") || function.is_any({"coalesce", "nullif", "overlay"})) {
    call->args = function.is("row") ? ParseArguments(std::nullopt) : ParseExprs();
  }
  if (function.is("overlay") && call->args.size() == 1 && Accept("placing")) {
    call->args.push_back(ParseExpr());
    Expect("from");
    call->args.push_back(ParseExpr());
    if (Accept("for")) call->args.push_back(ParseExpr());
  }
  return call;
}

ast::Exprs Grammar::ParseSubstringArguments() {
  ast::Exprs args = ParseExprs();
  if (args.size() > 1 || !Peek().is_any({"from", "for"})) return args;
  args.push_back(Accept("from") ? ParseExpr() : MakeNode(NodeKind::kNumber, Peek().span, "1"));
  if (Accept("for")) args.push_back(ParseExpr());
  return args;
}

Node Grammar::ParseTrimArguments() {
  const char* function = At("leading") ? "ltrim" : At("trailing") ? "rtrim" : "trim";
  AcceptAny({"leading", "trailing", "both"});
  ast::Exprs args = At("from") ? ast::Exprs{} : ParseExprs();
  if (args.size() <= 1 && Accept("from")) {
    const ast::Exprs subjects = ParseExprs();
    args.insert(args.begin(), subjects.begin(), subjects.end());
  }
  return MakeSyntaxCall(function, {}, std::move(args));
}

}  // namespace tammar::internal::sql
