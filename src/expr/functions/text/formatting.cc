// printf and format.
#include <charconv>
#include <cmath>
#include <map>

#include "expr/functions/text/families.h"
#include "expr/functions/text/format_template.h"
#include "expr/scanner.h"
#include "expr/specialize.h"

namespace tammar::internal {
namespace {

bool IsCodeAmong(char code, Text codes) { return codes.find(code) != Text::npos; }

// The type in which `spec` writes an argument of the type `given`.
Type FormattedType(const FormatSpec& spec, const Type& given) {
  if (given.is(TypeId::kNull)) return TypeId::kString;
  // In groups of digits, an integer stays exact whatever the code.
  if (given.is_integer() && (spec.code == 0 || spec.thousands != 0)) return TypeId::kHugeInt;
  if (spec.code == 0) return given.is_numeric() ? TypeId::kFloat64 : TypeId::kString;
  if (spec.code == 's' && !given.is_numeric()) return TypeId::kString;
  const bool is_whole = given.is_integer() || given.is(TypeId::kBool) ||
                        (given.is(TypeId::kDecimal) && given.scale() == 0);
  if (is_whole && IsCodeAmong(spec.code, "dxXobBc")) return TypeId::kHugeInt;
  if (given.is_numeric() && IsCodeAmong(spec.code, "fFeEgGaA")) return TypeId::kFloat64;
  Fail(Fault::kQuery, "the format code '", spec.code, "' cannot write a ", given);
}

// Padding with zeros goes between the prefix, such as a sign or 0x, and the body.
struct FormattedValue {
  std::string prefix;
  std::string body;
};

std::string SignOf(bool is_negative, const FormatSpec& spec) {
  if (is_negative) return "-";
  return spec.sign != 0 ? std::string(1, spec.sign) : "";
}

void GroupThousands(std::string& number, char separator) {
  if (separator == 0) return;
  size_t at = std::ranges::find_if_not(number, IsDigit) - number.begin();
  if (separator == '.') std::ranges::replace(number, '.', ',');
  while (at > 3) {
    at -= 3;
    number.insert(at, 1, separator);
  }
}

FormattedValue WriteWhole(Int128 value, const FormatSpec& spec) {
  if (spec.code == 'c') {
    if (value < 0 || value > 127) Fail(Fault::kData, "the format code 'c' writes only ASCII");
    return {"", std::string(1, static_cast<char>(value))};
  }
  const bool is_negative = value < 0 && !spec.is_unsigned;
  UInt128 rest = is_negative ? -static_cast<UInt128>(value) : value;
  if (spec.is_unsigned && value < 0 && value >= INT64_MIN) rest = static_cast<uint64_t>(value);
  const char code = static_cast<char>(spec.code | 0x20);
  const unsigned base = code == 'x' ? 16 : (code == 'o' ? 8 : (code == 'b' ? 2 : 10));
  FormattedValue out{SignOf(is_negative, spec), ""};
  // A zero gets a prefix only from format, and never the 0 of octal numbers.
  const bool shows_base = spec.is_alternate && (rest != 0 || (!spec.is_unsigned && base != 8));
  if (shows_base && base != 10) out.prefix += base == 8 ? "0" : Cat('0', code);
  for (; rest != 0 || std::ssize(out.body) < std::max<int64_t>(spec.precision.value_or(1), 1);
       rest /= base) {
    out.body += "0123456789abcdef"[static_cast<int>(rest % base)];
  }
  std::ranges::reverse(out.body);
  if (base == 10) GroupThousands(out.body, spec.thousands);
  return out;
}

std::string RealDigits(double value, std::chars_format format, std::optional<int64_t> precision) {
  std::string digits(precision.value_or(0) + std::numeric_limits<double>::max_exponent10 + 8, 0);
  char* const begin = digits.data();
  char* const end = begin + digits.size();
  const auto result = precision
                          ? std::to_chars(begin, end, value, format, static_cast<int>(*precision))
                          : std::to_chars(begin, end, value, format);
  digits.resize(result.ptr - begin);
  return digits;
}

// Formats like printf's %g, but keeps trailing zeros.
std::string SignificantDigits(double value, int64_t count) {
  count = std::max<int64_t>(count, 1);
  std::string digits = RealDigits(value, std::chars_format::scientific, count - 1);
  const int exponent = std::stoi(digits.substr(digits.find('e') + 1));
  if (exponent < -4 || exponent >= count) return digits;
  return RealDigits(value, std::chars_format::fixed, count - 1 - exponent);
}

// `value` must be finite and not negative.
std::string MagnitudeDigits(double value, const FormatSpec& spec) {
  using enum std::chars_format;
  const int64_t precision = spec.precision.value_or(6);
  if (spec.code == 0) {
    if (!spec.precision) return Cast(Value::Double(value), TypeId::kString).text();
    if (value >= 1e-4 && value < 1) return RealDigits(value, general, precision);
    const std::string digits = SignificantDigits(value, precision);
    return std::ranges::all_of(digits, IsDigit) ? digits + ".0" : digits;
  }
  switch (spec.code | 0x20) {
    case 'f':
      return RealDigits(value, fixed, precision);
    case 'e':
      return RealDigits(value, scientific, precision);
    case 'a':
      return "0x" + RealDigits(value, hex, spec.precision);
    default:
      return spec.is_alternate ? SignificantDigits(value, precision)
                               : RealDigits(value, general, precision);
  }
}

FormattedValue WriteReal(double value, const FormatSpec& spec) {
  FormattedValue out{SignOf(std::signbit(value), spec), std::isnan(value) ? "nan" : "inf"};
  if (!std::isfinite(value)) return out;
  out.body = MagnitudeDigits(std::abs(value), spec);
  if (spec.is_alternate && out.body.find('.') == Text::npos) {
    out.body.insert(std::min(out.body.find_first_of("ep"), out.body.size()), 1, '.');
  }
  GroupThousands(out.body, spec.thousands);
  return out;
}

FormattedValue WriteValue(const FormatSpec& spec, const Column& column, size_t row) {
  if (column.type().is(TypeId::kString)) {
    const Text text = column.At<StringView>(row).view();
    return {"", std::string(Characters(text, 0, spec.precision.value_or(INT32_MAX)))};
  }
  FormattedValue out = column.type().is_float() ? WriteReal(column.At<double>(row), spec)
                                                : WriteWhole(column.At<Int128>(row), spec);
  if (!IsCodeAmong(spec.code, "XBFEGA")) return out;
  for (std::string* text : {&out.prefix, &out.body}) {
    for (char& c : *text) {
      if (c >= 'a' && c <= 'z') c -= 'a' - 'A';
    }
  }
  return out;
}

void AppendValue(const FormatSpec& spec, const Column& column, size_t row, std::string& out) {
  const auto [prefix, body] = WriteValue(spec, column, row);
  const int64_t missing =
      std::max<int64_t>(spec.width - CountCharacters(body) - std::ssize(prefix), 0);
  const char natural = column.type().is(TypeId::kString) ? '<' : '>';
  const char align = spec.align != 0 ? spec.align : natural;
  const int64_t leading = align == '<' ? 0 : (align == '^' ? missing / 2 : missing);
  if (align == '=') out += prefix;
  for (int64_t i = 0; i < leading; ++i) out += spec.fill;
  if (align != '=') out += prefix;
  out += body;
  for (int64_t i = leading; i < missing; ++i) out += spec.fill;
}

// Returns a lower bound on the bytes that AppendValue writes, so that a huge result is refused
// before it is built.
size_t LeastBytes(const FormatSpec& spec, const Column& column, size_t row) {
  size_t body = 0;
  if (column.type().is(TypeId::kString)) {
    body = std::min<size_t>(column.At<StringView>(row).size(), spec.precision.value_or(INT32_MAX));
  } else if (IsCodeAmong(spec.code, "dxXobBfFeE")) {
    const bool has_digits = !column.type().is_float() || std::isfinite(column.At<double>(row));
    body = has_digits ? spec.precision.value_or(0) : 0;
  }
  return std::max<size_t>(spec.width, body);
}

// Puts a row's widths and precisions into the slots that take them from arguments.
void ReadSizes(std::vector<FormatSlot>& slots, Args columns, size_t row) {
  const auto size_in = [&](size_t column) {
    const int64_t size = columns[column].At<int64_t>(row);
    if (size < 0 || size > kMaxFormatWidth) {
      Fail(Fault::kData, "a width or a precision is 0 to ", kMaxFormatWidth, ", not ", size);
    }
    return size;
  };
  for (FormatSlot& slot : slots) {
    if (slot.width_argument) slot.spec.width = size_in(*slot.width_argument);
    if (slot.precision_argument) slot.spec.precision = size_in(*slot.precision_argument);
  }
}

Column FillTemplate(std::vector<FormatSlot> slots, Args columns) {
  auto out = MakeResult(TypeId::kString, columns);
  std::string text;
  for (size_t row = 0; row < out->size(); ++row) {
    text.clear();
    if (out->IsValid(row)) {
      ReadSizes(slots, columns, row);
      size_t least = 0;
      for (const FormatSlot& slot : slots) {
        least += slot.before.size();
        if (slot.argument) least += LeastBytes(slot.spec, columns[*slot.argument], row);
      }
      CheckTextSize(least);
      for (const FormatSlot& slot : slots) {
        text += slot.before;
        if (slot.argument) AppendValue(slot.spec, columns[*slot.argument], row, text);
      }
    }
    StoreRow(*out, row, text);
  }
  return Column(std::move(out));
}

NodePtr BindTemplate(const Nodes& args, bool has_braces) {
  std::vector<FormatSlot> slots = ParseFormatTemplate(args[0]->value().text(), has_braces);
  // The kernel gets each argument in each type that a slot needs. All original arguments follow,
  // because a null in any of them makes the result null.
  Nodes values;
  std::map<std::pair<size_t, TypeId>, size_t> known;
  const auto given = [&](size_t argument) {
    if (argument + 1 >= args.size()) Fail(Fault::kQuery, "a format has more places than arguments");
    return args[argument + 1];
  };
  const auto place_of = [&](size_t argument, const Type& type) {
    const auto [entry, is_new] = known.try_emplace({argument, type.id()}, values.size());
    if (is_new) values.push_back(CastNode(given(argument), type));
    return entry->second;
  };
  bool may_fail = false;
  for (FormatSlot& slot : std::span(slots).first(slots.size() - 1)) {
    slot.argument = place_of(*slot.argument, FormattedType(slot.spec, given(*slot.argument)->type));
    for (std::optional<size_t>* size : {&slot.width_argument, &slot.precision_argument}) {
      if (!*size) continue;
      if (!Converts(*given(**size), TypeId::kInt64)) {
        Fail(Fault::kQuery, "a width or a precision must be an integer");
      }
      *size = place_of(**size, TypeId::kInt64);
    }
    may_fail |= slot.width_argument || slot.precision_argument || slot.spec.code == 'c';
  }
  values.insert(values.end(), args.begin(), args.end());
  return KernelNode(
      TypeId::kString, values, [=](Args columns) { return FillTemplate(slots, columns); },
      may_fail ? Effect::kMayFail : Effect::kNone);
}

}  // namespace

void AddFormatting(Registry& registry) {
  for (const bool has_braces : {false, true}) {
    registry.Add(has_braces ? "format" : "printf", 1, Registry::kAnyCount, [=](Nodes args) {
      if (!Converts(*args[0], TypeId::kString)) return NodePtr();
      args[0] = CastNode(args[0], TypeId::kString);
      return Specialize(TypeId::kString, args, 0,
                        [=](const Nodes& fixed) { return BindTemplate(fixed, has_braces); });
    });
  }
  AddQuantities(registry);
}

}  // namespace tammar::internal
