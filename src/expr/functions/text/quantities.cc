// Quantities for people to read: sizes in bytes, and bars.
#include <cmath>

#include "expr/functions/plain.h"
#include "expr/functions/text/families.h"
#include "expr/scanner.h"

namespace tammar::internal {
namespace {

// Writes a size such as "1.5 KiB", rounded down to one decimal place.
template <uint64_t kStep>
std::string FormatByteCount(int64_t bytes) {
  const Text sign = bytes < 0 ? "-" : "";
  uint64_t count = bytes < 0 ? -static_cast<uint64_t>(bytes) : bytes;
  if (count < kStep) return Cat(sign, count, count == 1 ? " byte" : " bytes");
  Text prefixes = kStep == 1000 ? "kMGTP" : "KMGTP";
  for (; count >= kStep * kStep && prefixes.size() > 1; count /= kStep) prefixes.remove_prefix(1);
  return Cat(sign, count / kStep, '.', count % kStep * 10 / kStep, ' ', prefixes[0],
             kStep == 1000 ? "B" : "iB");
}

std::optional<double> BytesPerUnit(Text unit) {
  if (IsOneOf(unit, {"b", "byte", "bytes"})) return 1;
  double decimal = 1;
  double binary = 1;
  for (const Text prefix : {"kilo", "mega", "giga", "tera"}) {
    decimal *= 1000;
    binary *= 1024;
    const Text letter = prefix.substr(0, 1);
    if (IsOneOf(unit, {letter, Cat(letter, 'b'), Cat(prefix, "byte"), Cat(prefix, "bytes")})) {
      return decimal;
    }
    if (EqualsIgnoringCase(unit, Cat(letter, "ib"))) return binary;
  }
  return std::nullopt;
}

Int128 ParseByteCount(Text text) {
  Scanner scanner(text);
  const std::optional<double> count = FromChars<double>(
      scanner.TakeWhile([](char c) { return IsDigit(c) || Text(".eE-").find(c) != Text::npos; }));
  scanner.SkipSpaces();
  const std::optional<double> unit = BytesPerUnit(scanner.rest());
  if (!count || !unit || *count < 0 || *count * *unit >= 0x1p64) {
    Fail(Fault::kData, "cannot read '", Characters(text, 0, 100),
         "' as a size such as 1.5 GB or 64 KiB");
  }
  return static_cast<uint64_t>(*count * *unit);
}

// Draws how far `value` is from `least` towards `most`, with block characters in eighths of a cell,
// and pads with spaces to `width`.
std::string Bar(double value, double least, double most, double width) {
  if (!(width >= 1 && width <= 1000)) Fail(Fault::kData, "the width of a bar is 1 to 1000");
  double length = 0;
  if (value > least && !std::isnan(most)) {
    length = value >= most ? width : width * (value - least) / (most - least);
  }
  if (!std::isfinite(length)) Fail(Fault::kData, "the length of a bar is not finite");
  constexpr uint32_t kFullBlock = 0x2588;
  std::string bar;
  int cells = 0;
  for (auto eighths = static_cast<int>(length * 8); eighths > 0; eighths -= 8) {
    ++cells;
    bar += EncodeCharacter(kFullBlock + 8 - std::min(eighths, 8));
  }
  return bar.append(std::max(static_cast<int>(width) - cells, 0), ' ');
}

}  // namespace

void AddQuantities(Registry& registry) {
  AddPlain(registry, "format_bytes formatreadablesize", FormatByteCount<1024>);
  AddPlain(registry, "formatreadabledecimalsize", FormatByteCount<1000>);
  registry.AddKernel("parse_formatted_bytes", {TypeId::kString}, TypeId::kUInt64,
                     PlainKernel(TypeId::kUInt64, ParseByteCount), Effect::kMayFail);
  AddPlain(registry, "bar", Bar, Effect::kMayFail);
  AddPlain(
      registry, "bar",
      +[](double value, double least, double most) { return Bar(value, least, most, 80); },
      Effect::kMayFail);
}

}  // namespace tammar::internal
