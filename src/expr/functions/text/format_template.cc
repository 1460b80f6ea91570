#include "expr/functions/text/format_template.h"

#include "expr/scanner.h"

namespace tammar::internal {
namespace {

class TemplateParser {
 public:
  TemplateParser(Text text, bool has_braces) : text_(text), rest_(text), has_braces_(has_braces) {}

  std::vector<FormatSlot> Parse() {
    std::vector<FormatSlot> slots(1);
    while (!rest_.empty()) {
      const char symbol = TakeOneOf(has_braces_ ? "{}" : "%");
      if (symbol == 0) {
        slots.back().before += TakeCharacter(rest_);
      } else if (Take(symbol)) {
        slots.back().before += symbol;
      } else {
        Expect(symbol != '}');
        if (has_braces_) {
          ParseBraces(slots.back());
        } else {
          ParsePercent(slots.back());
        }
        slots.emplace_back();
      }
    }
    return slots;
  }

 private:
  void Expect(bool condition) const {
    if (!condition) Fail(Fault::kQuery, "the format '", text_, "' is malformed or not supported");
  }

  char TakeOneOf(Text choices) {
    if (rest_.empty() || choices.find(rest_[0]) == Text::npos) return 0;
    return TakeCharacter(rest_)[0];
  }
  bool Take(char c) { return TakeOneOf({&c, 1}) != 0; }

  void Require(char c) {
    const bool is_there = Take(c);
    Expect(is_there);
  }

  Text LeadingDigits() const { return rest_.substr(0, rest_.find_first_not_of("0123456789")); }

  std::optional<int64_t> TakeNumber() {
    const Text digits = LeadingDigits();
    if (digits.empty()) return std::nullopt;
    const std::optional<int64_t> number = FromChars<int64_t>(digits);
    Expect(number && *number <= kMaxFormatWidth);
    rest_.remove_prefix(digits.size());
    return number;
  }

  // A template numbers all of its arguments, or none.
  size_t ArgumentAt(std::optional<int64_t> position) {
    Expect(position ? next_argument_ == 0 : !has_positions_);
    has_positions_ = position.has_value();
    if (position) return *position;
    ++next_argument_;
    return next_argument_ - 1;
  }

  // A width or a precision that is an argument: * or {}.
  std::optional<size_t> TakeReference() {
    if (!Take(has_braces_ ? '{' : '*')) return std::nullopt;
    const size_t argument = ArgumentAt(has_braces_ ? TakeNumber() : TakeDollarPosition());
    if (has_braces_) Require('}');
    return argument;
  }

  // Consumes a position such as 2$, which means the second argument.
  std::optional<int64_t> TakeDollarPosition() {
    if (!rest_.substr(LeadingDigits().size()).starts_with('$')) return std::nullopt;
    const int64_t position = TakeNumber().value_or(0);
    Expect(position > 0);
    Require('$');
    return position - 1;
  }

  void TakeThousands(FormatSpec& spec) {
    if (has_braces_ && Take('t')) {
      Expect(!rest_.empty() && rest_[0] != '}' && (rest_[0] & 0x80) == 0);
      spec.thousands = TakeCharacter(rest_)[0];
    } else if (const char symbol = TakeOneOf(",_'")) {
      spec.thousands = symbol;
    }
  }

  // Returns whether there was a point without a precision.
  bool ParseSizes(FormatSlot& slot) {
    TakeThousands(slot.spec);
    slot.width_argument = TakeReference();
    slot.spec.width = TakeNumber().value_or(0);
    TakeThousands(slot.spec);
    if (!Take('.')) return false;
    slot.precision_argument = TakeReference();
    slot.spec.precision = TakeNumber();
    return !slot.precision_argument && !slot.spec.precision;
  }

  void ParsePercent(FormatSlot& slot) {
    FormatSpec& spec = slot.spec;
    const std::optional<int64_t> position = TakeDollarPosition();
    spec.align = '>';
    while (const char flag = TakeOneOf("-+ 0#,_'")) {
      if (flag == '+' || (flag == ' ' && spec.sign == 0)) spec.sign = flag;
      if (flag == '-' || (flag == '0' && spec.align != '<')) spec.align = flag == '-' ? '<' : '=';
      if (flag == ',' || flag == '_' || flag == '\'') spec.thousands = flag;
      spec.is_alternate |= flag == '#';
    }
    const bool has_bare_point = ParseSizes(slot);
    slot.argument = ArgumentAt(position);
    while (TakeOneOf("hlLjzt") != 0) continue;
    const char code = TakeOneOf("diuxXobBcfFeEgGaAs");
    Expect(code != 0);
    spec.code = code == 'i' || code == 'u' ? 'd' : code;
    spec.is_unsigned = Text("uxXobB").find(code) != Text::npos;
    if (spec.align == '=' && code != 's') spec.fill = "0";
    if (has_bare_point && spec.code == 'd') spec.thousands = '.';
    if (has_bare_point) spec.precision = 0;
  }

  void ParseBraces(FormatSlot& slot) {
    FormatSpec& spec = slot.spec;
    slot.argument = ArgumentAt(TakeNumber());
    if (Take(':')) {
      Text after_fill = rest_;
      const Text fill = TakeCharacter(after_fill);
      if (fill != "}" && after_fill.substr(0, 1).find_first_of("<>^=") == 0) {
        spec.fill = TakeCharacter(rest_);
      }
      spec.align = TakeOneOf("<>^=");
      const char sign = TakeOneOf("+ -");
      spec.sign = sign == '-' ? '\0' : sign;
      spec.is_alternate = Take('#');
      if (Take('0')) {
        spec.fill = "0";
        spec.align = '=';
      }
      const bool has_bare_point = ParseSizes(slot);
      Expect(!has_bare_point);
      // These two ask for the locale's digit groups, and there is no locale.
      if (TakeOneOf("nL") == 0) spec.code = TakeOneOf("dxXobBfFeEgGaAs");
    }
    Require('}');
  }

  Text text_;
  Text rest_;
  bool has_braces_;
  bool has_positions_ = false;
  size_t next_argument_ = 0;
};

}  // namespace

std::vector<FormatSlot> ParseFormatTemplate(Text text, bool has_braces) {
  return TemplateParser(text, has_braces).Parse();
}

}  // namespace tammar::internal
