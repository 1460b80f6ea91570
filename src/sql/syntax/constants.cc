// Numbers, strings, parameters, typed literals and intervals.

#include "sql/syntax/grammar.h"

namespace tammar::internal::sql {
namespace {

struct IntervalUnit {
  Keyword singular;
  Keyword plural;
  /// The argument type of the unit's function, such as `to_days`.
  const char* count_type;
};

constexpr IntervalUnit kIntervalUnits[] = {
    {"millennium", "millennia", "integer"},
    {"century", "centuries", "integer"},
    {"decade", "decades", "integer"},
    {"year", "years", "integer"},
    {"quarter", "quarters", "integer"},
    {"month", "months", "integer"},
    {"week", "weeks", "integer"},
    {"day", "days", "integer"},
    {"hour", "hours", "bigint"},
    {"minute", "minutes", "bigint"},
    {"second", "seconds", "double"},
    {"millisecond", "milliseconds", "double"},
    {"microsecond", "microseconds", "bigint"},
};

const IntervalUnit* FindIntervalUnit(const Token& token) {
  for (const IntervalUnit& unit : kIntervalUnits) {
    if (token.is(unit.singular) || token.is(unit.plural)) return &unit;
  }
  return nullptr;
}

}  // namespace

Node Grammar::ParseNumber() {
  if (!At(Token::Kind::kNumber)) FailExpected("a number");
  const ast::Span span = Take().span;
  Node number = MakeNode(NodeKind::kNumber, span, source().TextOf(span));
  std::erase(number->text, '_');
  return number;
}

Node Grammar::ParseStringValue() {
  Node string = MakeNode(NodeKind::kString, Peek().span);
  string->text = ParseString();
  return string;
}

Node Grammar::ParseBits() {
  const Token& token = Take();
  const std::string digits = Unquote(source(), token);
  const bool is_hex = LowerCase(source().TextOf(token.span)[0]) == 'x';
  if (!is_hex) Refuse(token.span, "a BIT string");
  if (digits.size() % 2 != 0 ||
      digits.find_first_not_of("0123456789abcdefABCDEF") < digits.size()) {
    FailAt(token.span, "Expecting pairs of hexadecimal digits");
  }
  Node bytes = MakeNode(NodeKind::kString, token.span);
  for (size_t i = 0; i < digits.size(); i += 2) bytes->text += "\\x" + digits.substr(i, 2);
  return MakeCast(bytes, {"blob"}, token.span);
}

Node Grammar::ParseParameter() {
  const Token& sign = Take();
  std::string name;
  if (sign.is("$") && !At(Token::Kind::kNumber)) {
    name = ParseName(IsLabel).text;
  } else {
    const int64_t number = At(Token::Kind::kNumber) ? ParseInteger() : highest_parameter_ + 1;
    if (number == 0 || number > INT32_MAX) {
      FailAt(From(sign.span.begin), Cat("parameters count from 1 to ", INT32_MAX));
    }
    highest_parameter_ = std::max(highest_parameter_, number);
    name = std::to_string(number);
  }
  Node parameter = MakeNode(NodeKind::kParameter, From(sign.span.begin), name);
  parameters_.push_back(parameter);
  return parameter;
}

bool Grammar::AtTypedLiteral() const {
  if (At("national")) return Peek(1).is_any({"char", "character"});
  if (!IsFunctionName(Peek()) && Peek().category() != Category::kType) return false;
  size_t ahead = 1;
  while (Peek(ahead).is(".") && IsLabel(Peek(ahead + 1))) ahead += 2;
  if (Peek(ahead).is_any({"precision", "varying"})) ++ahead;
  if (Peek(ahead).is("(")) ahead += Peek(ahead).extent;
  if (Peek(ahead).is_any({"with", "without"}) && Peek(ahead + 1).is("time")) ahead += 3;
  while (Peek(ahead).is("[")) ahead += Peek(ahead).extent;
  return Peek(ahead).is(Token::Kind::kString);
}

std::string_view Grammar::AcceptIntervalUnit() {
  const IntervalUnit* unit = FindIntervalUnit(Peek());
  if (!unit) return {};
  Take();
  return unit->singular.text();
}

Node Grammar::ParseInterval() {
  const uint32_t begin = Take().span.begin;
  Node count = ParsePrimary();
  const IntervalUnit* unit = FindIntervalUnit(Peek());
  if (!unit) {
    if (count->is(NodeKind::kNumber)) source().Fail(From(begin), "an INTERVAL needs a unit");
    return MakeCast(count, {"interval"}, From(begin));
  }
  const ast::Span word = Take().span;
  if (At("to") && FindIntervalUnit(Peek(1))) Refuse(word, "a range of units");
  const ast::Span span = From(begin);
  count = MakeCast(count, {"double"}, span);
  if (std::string_view(unit->count_type) != "double") {
    count = MakeCast(MakeSyntaxCall("trunc", span, {count}), {unit->count_type}, span);
  }
  return MakeSyntaxCall(Cat("to_", unit->plural.text()), span, {count});
}

}  // namespace tammar::internal::sql
