// Measures, cuts and edits text. Positions count characters from 1.
#include "expr/functions/plain.h"
#include "expr/functions/text/families.h"
#include "expr/functions/text/graphemes.h"
#include "expr/numeric.h"

namespace tammar::internal {
namespace {

// Past the end of any string, and small enough to add.
constexpr int64_t kFar = int64_t{1} << 40;

// Unicode's space separators.
constexpr Text kSpaces =
    " \u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u202F\u205F"
    "\u3000";

// The two units in which substring, left and right can count.
struct CodePoints {
  static int64_t Count(Text text) { return CountCharacters(text); }
  static Text Cut(Text text, int64_t first, int64_t last) { return Characters(text, first, last); }
};
struct Clusters {
  static int64_t Count(Text text) { return CountGraphemes(text); }
  static Text Cut(Text text, int64_t first, int64_t last) { return Graphemes(text, first, last); }
};

// Refuses a position or a length outside DuckDB's limits.
int64_t CheckedPosition(int64_t number) {
  constexpr int64_t kLimit = int64_t{1} << 32;
  if (number >= kLimit || number < -kLimit) {
    Fail(Fault::kData, "the position or length ", number, " is out of range for a string");
  }
  return number;
}

template <class Units>
Text Span(Text text, int64_t start, int64_t length) {
  const int64_t from = CheckedPosition(start) < 0 ? Units::Count(text) + start : start - 1;
  return Units::Cut(text, std::min(from, from + length), std::max(from, from + length));
}

template <class Units>
Text Left(Text text, int64_t count) {
  return Units::Cut(text, 0, count < 0 ? Units::Count(text) + count : count);
}

template <class Units>
Text Right(Text text, int64_t count) {
  count = std::clamp(count, -kFar, kFar);
  return Units::Cut(text, count < 0 ? -count : Units::Count(text) - count, kFar);
}

// A call can fail only for a position or a length that may pass the limits.
template <class... Numbers>
void AddCut(Registry& registry, Text names, Text (*cut)(Text, Numbers...)) {
  registry.Add(names, {TypeId::kString, kPlainType<Numbers>...}, [=](const Nodes& args) {
    const auto is_small = [](const NodePtr& arg) {
      return arg->is_constant() &&
             (!arg->constant.IsValid(0) || RangeOf(TypeId::kInt32).Holds(arg->value().integer()));
    };
    const bool is_safe = std::all_of(args.begin() + 1, args.end(), is_small);
    return KernelNode(TypeId::kString, args, PlainKernel(TypeId::kString, cut),
                      is_safe ? Effect::kNone : Effect::kMayFail);
  });
}

template <class Units>
void AddCuts(Registry& registry, Text substring, Text left, Text right) {
  AddCut(
      registry, substring, +[](Text text, int64_t start, int64_t length) {
        return Span<Units>(text, start, CheckedPosition(length));
      });
  AddCut(
      registry, substring,
      +[](Text text, int64_t start) { return Span<Units>(text, start, kFar); });
  AddPlain(registry, left, Left<Units>);
  AddPlain(registry, right, Right<Units>);
}

// A negative length stands for that of the insert.
std::string Overlay(Text text, Text insert, int64_t start, int64_t length) {
  const int64_t first = std::clamp(start, -kFar, kFar) - 1;
  const int64_t removed = length < 0 ? CountCharacters(insert) : std::min(length, kFar);
  return Cat(Characters(text, 0, first), insert, Characters(text, first + removed, kFar));
}

// Both ends are included, and negative ones count from the end.
Text Slice(Text text, int64_t first, int64_t last) {
  const int64_t size = CountCharacters(text);
  return Characters(text, first < 0 ? size + first : first - 1, last < 0 ? size + last + 1 : last);
}

Text TrimLeft(Text text, Text unwanted) {
  while (!text.empty()) {
    const size_t size = SkipCharacters(text, 0, 1);
    if (unwanted.find(text.substr(0, size)) == Text::npos) break;
    text.remove_prefix(size);
  }
  return text;
}

Text TrimRight(Text text, Text unwanted) {
  while (!text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && !StartsCharacter(text[last])) --last;
    if (unwanted.find(text.substr(last)) == Text::npos) break;
    text = text.substr(0, last);
  }
  return text;
}

Text Trim(Text text, Text unwanted) { return TrimRight(TrimLeft(text, unwanted), unwanted); }

std::string Repeat(Text text, int64_t count) {
  std::string result;
  if (text.empty() || count <= 0) return result;
  CheckTextSize(Int128{count} * text.size());
  result.reserve(count * text.size());
  for (int64_t i = 0; i < count; ++i) result += text;
  return result;
}

// Returns the padding that brings `text` to `length` characters.
std::string Padding(Text text, int64_t length, Text fill) {
  const int64_t missing = std::max<int64_t>(length, 0) - CountCharacters(text);
  if (missing <= 0) return "";
  const int64_t period = CountCharacters(fill);
  if (period == 0) Fail(Fault::kData, "cannot pad with an empty string");
  const Text last = Characters(fill, 0, missing % period);
  CheckTextSize(Int128{missing / period} * fill.size() + last.size() + text.size());
  std::string padding = Repeat(fill, missing / period);
  padding += last;
  return padding;
}

std::string PadLeft(Text text, int64_t length, Text fill) {
  std::string padded = Padding(text, length, fill);
  padded += Characters(text, 0, length);
  return padded;
}

std::string PadRight(Text text, int64_t length, Text fill) {
  return std::string(Characters(text, 0, length)) + Padding(text, length, fill);
}

// Throws as soon as the result is known to exceed the size limit.
void CheckReplacedSize(Text text, Text part, Text replacement) {
  size_t size = text.size();
  for (size_t at = FindText(text, part); at != Text::npos; at = FindText(text, part)) {
    size += replacement.size() - part.size();
    CheckTextSize(size);
    text.remove_prefix(at + part.size());
  }
}

std::string Replace(Text text, Text part, Text replacement) {
  const bool may_pass_limit = !part.empty() && replacement.size() > part.size() &&
                              text.size() * replacement.size() > StringHeap::kMaxStringBytes;
  if (may_pass_limit) CheckReplacedSize(text, part, replacement);
  std::string result;
  while (!part.empty()) {
    const size_t at = FindText(text, part);
    if (at == Text::npos) break;
    result.append(text, 0, at).append(replacement);
    text.remove_prefix(at + part.size());
  }
  result += text;
  return result;
}

int64_t Position(Text text, Text part) {
  const size_t at = FindText(text, part);
  return at == Text::npos ? 0 : CountCharacters(text.substr(0, at)) + 1;
}

std::string Translate(Text text, Text from, Text to) {
  std::string result;
  while (!text.empty()) {
    const Text character = TakeCharacter(text);
    const int64_t position = Position(from, character);
    result += position == 0 ? character : Characters(to, position - 1, position);
  }
  return result;
}

// Most texts are ASCII, in which each byte is a character.
int64_t Length(const StringView& text) {
  constexpr uint64_t kHighBits = 0x8080808080808080;
  uint64_t bits = text.head() >> 32 | text.tail();
  if (!text.is_inline()) {
    const char* const last = text.data() + text.size() - sizeof bits;
    bits = Load<uint64_t>(last);
    for (const char* at = text.data(); at < last; at += sizeof bits) bits |= Load<uint64_t>(at);
  }
  return (bits & kHighBits) == 0 ? static_cast<int64_t>(text.size()) : CountCharacters(text.view());
}

}  // namespace

void AddStrings(Registry& registry) {
  AddUnicode(registry);
  AddSimilarities(registry);
  AddPaths(registry);
  registry.AddRows("length len char_length character_length", {TypeId::kString}, TypeId::kInt64,
                   [](StringView text) { return Length(text); });
  const auto bytes = +[](Text text) { return static_cast<int64_t>(text.size()); };
  AddPlain(registry, "strlen", bytes);
  registry.AddKernel("octet_length", {TypeId::kBinary}, TypeId::kInt64,
                     PlainKernel(TypeId::kInt64, bytes));
  AddPlain(
      registry, "bit_length", +[](Text text) { return static_cast<int64_t>(8 * text.size()); });
  AddPlain(registry, "strpos instr position", Position);
  AddPlain(registry, "length_grapheme", CountGraphemes);

  AddCuts<CodePoints>(registry, "substring substr", "left", "right");
  AddCuts<Clusters>(registry, "substring_grapheme", "left_grapheme", "right_grapheme");
  AddCut(
      registry, "list_extract list_element array_extract",
      +[](Text text, int64_t at) { return Span<CodePoints>(text, at, 1); });
  AddPlain(registry, "list_slice array_slice", Slice);
  AddPlain(registry, "trim", Trim);
  AddPlain(registry, "ltrim", TrimLeft);
  AddPlain(registry, "rtrim", TrimRight);
  AddPlain(registry, "trim", +[](Text text) { return Trim(text, kSpaces); });
  AddPlain(registry, "ltrim", +[](Text text) { return TrimLeft(text, kSpaces); });
  AddPlain(registry, "rtrim", +[](Text text) { return TrimRight(text, kSpaces); });

  AddPlain(registry, "repeat", Repeat, Effect::kMayFail);
  registry.AddKernel("repeat", {TypeId::kBinary, TypeId::kInt64}, TypeId::kBinary,
                     PlainKernel(TypeId::kBinary, Repeat), Effect::kMayFail);
  AddPlain(registry, "overlay", Overlay);
  AddPlain(
      registry, "overlay",
      +[](Text text, Text insert, int64_t start) { return Overlay(text, insert, start, -1); });
  AddPlain(registry, "lpad", PadLeft, Effect::kMayFail);
  AddPlain(registry, "rpad", PadRight, Effect::kMayFail);
  AddPlain(registry, "replace", Replace);
  AddPlain(registry, "translate", Translate);
}

}  // namespace tammar::internal
