// The names of types.

#include "sql/syntax/grammar.h"

#include "core/ascii.h"

namespace tammar::internal::sql {

ast::TypeName Grammar::ParseType() {
  const Subtree subtree(*this);
  const uint32_t begin = Here();
  ast::TypeName type = ParseElementType();
  for (int dimensions = 0;; ++dimensions) {
    const bool has_keyword = Accept("array");
    const bool has_size = At("[") && Peek(1).is(Token::Kind::kNumber) && Peek(2).is("]");
    if (!has_keyword && !has_size && !At({"[", "]"})) return type;
    if (dimensions == kMaxNesting) FailNesting(source(), Peek().span, kMaxNesting);
    ast::TypeName outer{has_size ? "array" : "list"};
    if (Accept("[")) {
      if (has_size) outer.parameters = {ParseInteger()};
      Expect("]");
    }
    outer.members.push_back(std::move(type));
    outer.span = From(begin);
    type = std::move(outer);
    subtree.Grow();
  }
}

ast::TypeName Grammar::ParseElementType() {
  const Token& first = Peek();
  if (!IsName(first) && !IsFunctionName(first) && !first.is("union")) FailExpected("a type");
  ast::TypeName type;
  if (Accept("national")) {
    if (!AcceptAny({"char", "character"})) FailExpected("CHARACTER");
    type.name = "nchar";
  } else {
    // A keyword is never a schema here, so `x::INT.abs()` calls a method.
    const bool is_qualified =
        first.category() != Category::kType && Peek(1).is(".") && !Peek(3).is("(");
    type.name = AsciiLower(is_qualified ? ParsePath(IsLabel).back().text : ParseName(IsLabel).text);
  }
  if (first.is("double") && Accept("precision")) type.name += " precision";
  if (first.is_any({"char", "character", "nchar", "national", "bit"}) && Accept("varying")) {
    type.name += " varying";
  }
  if (Accept("(")) {
    const bool may_be_empty = !first.is_any({"struct", "row", "union", "map", "tuple"});
    if (!may_be_empty || !At(")")) ParseTypeArguments(type);
    Expect(")");
  }
  if (first.is_any({"time", "timestamp"})) {
    if (Accept({"with", "time", "zone"})) {
      type.name += " with time zone";
    } else {
      Accept({"without", "time", "zone"});
    }
  }
  // As in DuckDB, the units of an INTERVAL type mean nothing.
  if (first.is("interval") && !AcceptIntervalUnit().empty() && Accept("to")) {
    if (AcceptIntervalUnit().empty()) FailExpected("a unit");
  }
  type.span = From(first.span.begin);
  return type;
}

void Grammar::ParseTypeArguments(ast::TypeName& type) {
  // ForEachItem would take the type UNION after a comma for the end of the list.
  do {
    if (type.name == "struct" || type.name == "row" || type.name == "union") {
      type.labels.push_back(ParseName().text);
      type.members.push_back(ParseType());
    } else if (type.name == "map" || type.name == "tuple" || type.name == "list") {
      type.members.push_back(ParseType());
    } else if (type.name == "enum") {
      type.labels.push_back(ParseString());
    } else {
      type.parameters.push_back(ParseInteger());
    }
  } while (Accept(",") && !At(")"));
}

}  // namespace tammar::internal::sql
