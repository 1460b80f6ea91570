// printf, with C's percent codes, and format, with Python's braces.
#include <charconv>
#include <cmath>
#include <map>

#include "expr/scanner.h"
#include "expr/specialize.h"
#include "expr/text.h"

namespace tammar::internal {
namespace {

// Literal text, then perhaps one argument.
struct Slot {
  std::string before;
  std::optional<size_t> argument;
  std::string fill = " ";
  char align = 0;  // One of < > ^, or = for between the sign and the digits.
  char sign = 0;
  bool groups_thousands = false;
  bool is_unsigned = false;  // A negative number is written in two's complement.
  int64_t width = 0;
  std::optional<int> precision;
  char code = 0;
};

class TemplateParser {
 public:
  TemplateParser(Text text, bool has_braces) : text_(text), rest_(text), has_braces_(has_braces) {}

  std::vector<Slot> Parse() {
    std::vector<Slot> slots(1);
    while (!rest_.empty()) {
      const char mark = TakeOneOf(has_braces_ ? "{}" : "%");
      if (mark == 0) {
        slots.back().before += TakeCharacter(rest_);
      } else if (TakeOneOf({&mark, 1}) != 0) {
        slots.back().before += mark;
      } else {
        Expect(mark != '}');
        slots.back().argument = slots.size() - 1;
        has_braces_ ? ParseBraces(slots.back()) : ParsePercent(slots.back());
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

  std::optional<int> TakeNumber() {
    uint16_t number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(end - rest_.data());
    return number;
  }

  void ParseSizes(Slot& slot) {
    slot.width = TakeNumber().value_or(0);
    slot.groups_thousands |= TakeOneOf(",") != 0;
    if (TakeOneOf(".") != 0) slot.precision = TakeNumber().value_or(0);
  }

  void ParsePercent(Slot& slot) {
    slot.align = '>';
    while (const char flag = TakeOneOf("-+ 0,")) {
      if (flag == '+' || flag == ' ') slot.sign = flag;
      if (flag == '-' || (flag == '0' && slot.align != '<')) slot.align = flag == '-' ? '<' : '=';
      slot.groups_thousands |= flag == ',';
    }
    if (slot.align == '=') slot.fill = "0";
    ParseSizes(slot);
    while (TakeOneOf("hl") != 0) continue;
    const char code = TakeOneOf("diuxXofeEgGs");
    Expect(code != 0);
    slot.code = code == 'i' || code == 'u' ? 'd' : code;
    slot.is_unsigned = Text("uxXo").find(code) != Text::npos;
  }

  void ParseBraces(Slot& slot) {
    if (const std::optional<int> index = TakeNumber()) slot.argument = index;
    if (TakeOneOf(":") != 0) {
      Text after_fill = rest_;
      const Text fill = TakeCharacter(after_fill);
      if (fill != "}" && after_fill.substr(0, 1).find_first_of("<>^") == 0)
        slot.fill = TakeCharacter(rest_);
      slot.align = TakeOneOf("<>^");
      slot.sign = TakeOneOf("+ ");
      if (TakeOneOf("0") != 0) slot.fill = "0", slot.align = '=';
      ParseSizes(slot);
      slot.code = TakeOneOf("dxXobfeEgGs");
    }
    Expect(TakeOneOf("}") != 0);
  }

  Text text_;
  Text rest_;
  bool has_braces_;
};

// The type in which the slot writes an argument of the type `given`.
Type WrittenType(const Slot& slot, const Type& given) {
  const bool is_whole = given.is_integer() || (given.is(TypeId::kDecimal) && given.scale() == 0);
  const char code =
      slot.code != 0 ? slot.code : (is_whole ? 'd' : (given.is_numeric() ? 'g' : 's'));
  if (code == 's') return TypeId::kString;
  const bool wants_whole = Text("dxXob").find(code) != Text::npos;
  if (!given.is(TypeId::kNull) && !(wants_whole ? is_whole : given.is_numeric())) {
    Fail(Fault::kQuery, "the format code '", code, "' cannot write a ", given);
  }
  return wants_whole ? TypeId::kHugeInt : TypeId::kFloat64;
}

// Without the sign. The least HUGEINT has no opposite, so each digit is negated instead.
std::string WholeDigits(Int128 value, char code) {
  const int base = code == 'x' || code == 'X' ? 16 : (code == 'o' ? 8 : (code == 'b' ? 2 : 10));
  std::string digits;
  for (; value != 0 || digits.empty(); value /= base) {
    digits += "0123456789abcdef"[std::abs(static_cast<int>(value % base))];
  }
  std::ranges::reverse(digits);
  return digits;
}

std::string RealDigits(double value, const Slot& slot) {
  if (slot.code == 0 && !slot.precision) return Cast(Value::Double(value), TypeId::kString).text();
  using enum std::chars_format;
  const char code = static_cast<char>(slot.code | 0x20);
  const int precision = slot.precision.value_or(6);
  std::string digits(precision + std::numeric_limits<double>::max_exponent10 + 8, 0);
  const char* end =
      std::to_chars(digits.data(), digits.data() + digits.size(), value,
                    code == 'f' ? fixed : (code == 'e' ? scientific : general), precision)
          .ptr;
  return digits.substr(0, end - digits.data());
}

void AppendArgument(const Slot& slot, const Column& column, size_t row, std::string& out) {
  std::string sign;
  std::string body;
  const bool is_text = column.type().is(TypeId::kString);
  if (is_text) {
    body = Characters(column.At<StringView>(row).view(), 0, slot.precision.value_or(INT32_MAX));
  } else {
    const bool is_real = column.type().is_float();
    const double real = is_real ? column.At<double>(row) : 0;
    Int128 whole = is_real ? 0 : column.At<Int128>(row);
    if (slot.is_unsigned && whole < 0 && whole >= INT64_MIN) whole = static_cast<uint64_t>(whole);
    body = is_real ? RealDigits(std::abs(real), slot) : WholeDigits(whole, slot.code);
    if (!is_real && slot.precision > std::ssize(body))
      body.insert(0, *slot.precision - body.size(), '0');
    if (whole < 0 || std::signbit(real) || slot.sign != 0)
      sign = whole < 0 || std::signbit(real) ? '-' : slot.sign;
    for (char& c : body)
      c -= Text("XEG").find(slot.code) != Text::npos && IsLetter(c) ? 'a' - 'A' : 0;
    for (size_t at = std::ranges::find_if_not(body, IsDigit) - body.begin();
         slot.groups_thousands && at > 3;)
      body.insert(at -= 3, ",");
  }
  const int64_t missing =
      std::max<int64_t>(slot.width - CountCharacters(body) - std::ssize(sign), 0);
  const char align = slot.align != 0 ? slot.align : (is_text ? '<' : '>');
  const int64_t leading = align == '<' ? 0 : (align == '^' ? missing / 2 : missing);
  if (align == '=') out += std::exchange(sign, "");
  for (int64_t i = 0; i < leading; ++i) out += slot.fill;
  out.append(sign).append(body);
  for (int64_t i = leading; i < missing; ++i) out += slot.fill;
}

// The slot writes at least so many bytes.
size_t LeastBytes(const Slot& slot, const Column& column, size_t row) {
  size_t body = 0;
  if (column.type().is(TypeId::kString)) {
    body = std::min<size_t>(column.At<StringView>(row).size(), slot.precision.value_or(INT32_MAX));
  } else if (Text("dxXobfeE").find(slot.code) != Text::npos) {
    const bool has_digits = !column.type().is_float() || std::isfinite(column.At<double>(row));
    body = has_digits ? slot.precision.value_or(0) : 0;
  }
  return slot.before.size() + std::max<size_t>(slot.width, body);
}

NodePtr BindTemplate(const Nodes& args, bool has_braces) {
  const std::vector<Slot> slots = TemplateParser(args[0]->value().text(), has_braces).Parse();
  // Each argument in each type that a slot wants, then all of them, as any null gives a null.
  Nodes values;
  std::map<std::pair<size_t, TypeId>, size_t> known;
  std::vector<size_t> value_of_slot;
  for (const Slot& slot : std::span(slots).first(slots.size() - 1)) {
    if (*slot.argument + 1 >= args.size())
      Fail(Fault::kQuery, "a format has more places than arguments");
    const NodePtr& value = args[*slot.argument + 1];
    const Type type = WrittenType(slot, value->type);
    const auto [entry, is_new] = known.try_emplace({*slot.argument, type.id()}, values.size());
    if (is_new) values.push_back(CastNode(value, type));
    value_of_slot.push_back(entry->second);
  }
  values.insert(values.end(), args.begin(), args.end());
  return KernelNode(TypeId::kString, values, [=](Args columns) {
    auto out = MakeResult(TypeId::kString, columns);
    for (size_t row = 0; row < out->size(); ++row) {
      size_t least = 0;
      for (size_t i = 0; i + 1 < slots.size() && out->IsValid(row); ++i) {
        least += LeastBytes(slots[i], columns[value_of_slot[i]], row);
      }
      CheckTextSize(least);
      std::string text;
      for (size_t i = 0; i < slots.size() && out->IsValid(row); ++i) {
        text += slots[i].before;
        if (slots[i].argument) AppendArgument(slots[i], columns[value_of_slot[i]], row, text);
      }
      StoreRow(*out, row, text);
    }
    return Column(std::move(out));
  });
}

}  // namespace

void AddFormatting(Registry& registry) {
  for (const bool has_braces : {false, true}) {
    registry.Add(has_braces ? "format" : "printf", 1, Registry::kAnyCount, [=](const Nodes& args) {
      if (!Converts(*args[0], TypeId::kString)) return NodePtr();
      return Specialize(TypeId::kString, args, 0,
                        [=](const Nodes& fixed) { return BindTemplate(fixed, has_braces); });
    });
  }
}

}  // namespace tammar::internal
