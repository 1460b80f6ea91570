// Measures, cuts and edits text. Positions count characters from 1.
#include <numeric>

#include "expr/arrow_call.h"
#include "expr/functions/plain.h"

namespace tammar::internal {
namespace {

// Past the end of any string, and small enough to add.
constexpr int64_t kFar = int64_t{1} << 40;

// Unicode's space separators.
constexpr Text kSpaces =
    " \u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u202F\u205F"
    "\u3000";

Text Substring(Text text, int64_t start, int64_t length) {
  start = std::clamp(start, -kFar, kFar);
  length = std::clamp(length, -2 * kFar, 2 * kFar);
  const int64_t from = start < 0 ? CountCharacters(text) + start : start - 1;
  return Characters(text, std::min(from, from + length), std::max(from, from + length));
}

Text Left(Text text, int64_t count) {
  return Characters(text, 0, count < 0 ? CountCharacters(text) + count : count);
}

Text Right(Text text, int64_t count) {
  count = std::clamp(count, -kFar, kFar);
  return Characters(text, count < 0 ? -count : CountCharacters(text) - count, kFar);
}

// Both ends are included, and negative ones count from the end.
Text Slice(Text text, int64_t first, int64_t last) {
  const int64_t size = CountCharacters(text);
  return Characters(text, first < 0 ? size + first : first - 1, last < 0 ? size + last + 1 : last);
}

Text TrimLeft(Text text, Text unwanted) {
  for (Text rest = text; !rest.empty() && unwanted.find(TakeCharacter(rest)) != Text::npos;) {
    text = rest;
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
  while (count-- > 0) result += text;
  return result;
}

// What makes `text` as long as `length`.
std::string Padding(Text text, int64_t length, Text fill) {
  const int64_t missing = std::max<int64_t>(length, 0) - CountCharacters(text);
  if (missing <= 0) return "";
  const int64_t period = CountCharacters(fill);
  if (period == 0) Fail(Fault::kData, "cannot pad with an empty string");
  const Text last = Characters(fill, 0, missing % period);
  CheckTextSize(Int128{missing / period} * fill.size() + last.size() + text.size());
  return Repeat(fill, missing / period) += last;
}

std::string PadLeft(Text text, int64_t length, Text fill) {
  return Padding(text, length, fill) += Characters(text, 0, length);
}

std::string PadRight(Text text, int64_t length, Text fill) {
  return std::string(Characters(text, 0, length)) + Padding(text, length, fill);
}

// Stops counting at the limit.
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
  return result += text;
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

std::string Reverse(Text text) {
  std::string result(text);
  while (!text.empty()) {
    const Text character = TakeCharacter(text);
    result.replace(text.size(), character.size(), character);
  }
  return result;
}

int32_t FirstCode(Text text) {
  if (text.empty()) return -1;
  const Text character = TakeCharacter(text).substr(0, 4);
  int32_t code = character[0] & (character.size() == 1 ? 0x7F : 0x7F >> character.size());
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

std::string CharacterOf(int64_t code) {
  if (code < 0 || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
    Fail(Fault::kData, code, " is not the code of a character");
  }
  return EncodeCharacter(code);
}

int64_t EditDistance(Text a, Text b) {
  std::vector<Text> columns;
  while (!b.empty()) columns.push_back(TakeCharacter(b));
  std::vector<int64_t> costs(columns.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  while (!a.empty()) {
    const Text character = TakeCharacter(a);
    int64_t diagonal = costs[0]++;
    for (size_t i = 0; i < columns.size(); ++i) {
      const int64_t replaced = std::exchange(diagonal, costs[i + 1]) + (character != columns[i]);
      costs[i + 1] = std::min({replaced, costs[i] + 1, costs[i + 1] + 1});
    }
  }
  return costs.back();
}

// Most texts are ASCII, and then as long as their bytes are many.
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

Column StripAccents(Args args) {
  return ComposeCharacters(ReplaceRegex(DecomposeCharacters(args[0]), "\\pM", ""));
}

// Arrow has the tables for text beyond ASCII.
Column ChangeCase(const Column& column, bool to_upper) {
  const Column flat(column.Flat());
  auto out = MakeResult(TypeId::kString, {&flat, 1});
  const std::span texts(flat.vector()->values<StringView>(), flat.size());
  size_t size = 0;
  for (const StringView& text : texts) size += text.size();
  Buffer buffer(size);
  char* next = buffer.as();
  for (const StringView& text : texts) next = std::copy_n(text.data(), text.size(), next);
  const uint8_t seen = Vectorized([size, start = buffer.as<uint8_t>(), a = to_upper ? 'a' : 'A'] {
    uint8_t* __restrict bytes = start;
    uint8_t bits = 0;
    for (size_t i = 0; i < size; ++i) {
      bits |= bytes[i];
      bytes[i] ^= static_cast<uint8_t>(bytes[i] - a) < 26 ? 0x20 : 0;
    }
    return bits;
  });
  if (seen > 127) return CallArrow(to_upper ? "utf8_upper" : "utf8_lower", flat);
  next = buffer.as();
  for (size_t row = 0; row < texts.size(); next += texts[row++].size())
    StoreRow(*out, row, Text(next, texts[row].size()));
  out->Retain(std::make_shared<Buffer>(std::move(buffer)));
  return Column(std::move(out));
}

void AddUnicodeFunctions(Registry& registry) {
  const Type text = TypeId::kString;
  registry.AddKernel("lower lcase", {text}, text,
                     [](Args args) { return ChangeCase(args[0], false); });
  registry.AddKernel("upper ucase", {text}, text,
                     [](Args args) { return ChangeCase(args[0], true); });
  registry.AddKernel("nfc_normalize", {text}, text,
                     [](Args args) { return ComposeCharacters(args[0]); });
  registry.AddKernel("strip_accents", {text}, text, StripAccents);
  AddPlain(registry, "unicode ord", FirstCode);
  AddPlain(registry, "ascii", +[](Text value) { return std::max(FirstCode(value), 0); });
  AddPlain(registry, "chr", CharacterOf, Effect::kMayFail);
}

}  // namespace

void AddStrings(Registry& registry) {
  AddUnicodeFunctions(registry);
  registry.AddRows("length len char_length character_length", {TypeId::kString}, TypeId::kInt64,
                   [](StringView text) { return Length(text); });
  const auto bytes = +[](Text text) { return static_cast<int64_t>(text.size()); };
  AddPlain(registry, "strlen", bytes);
  registry.AddKernel("octet_length", {TypeId::kBinary}, TypeId::kInt64,
                     PlainKernel(TypeId::kInt64, bytes));
  AddPlain(
      registry, "bit_length", +[](Text text) { return static_cast<int64_t>(8 * text.size()); });
  AddPlain(registry, "strpos instr position", Position);
  AddPlain(registry, "levenshtein editdist3", EditDistance);

  AddPlain(registry, "substring substr", Substring);
  AddPlain(
      registry, "substring substr",
      +[](Text text, int64_t start) { return Substring(text, start, 2 * kFar); });
  AddPlain(
      registry, "list_extract list_element array_extract",
      +[](Text text, int64_t at) { return Substring(text, at, 1); });
  AddPlain(registry, "list_slice array_slice", Slice);
  AddPlain(registry, "left", Left);
  AddPlain(registry, "right", Right);
  AddPlain(registry, "trim", Trim);
  AddPlain(registry, "ltrim", TrimLeft);
  AddPlain(registry, "rtrim", TrimRight);
  AddPlain(registry, "trim", +[](Text text) { return Trim(text, kSpaces); });
  AddPlain(registry, "ltrim", +[](Text text) { return TrimLeft(text, kSpaces); });
  AddPlain(registry, "rtrim", +[](Text text) { return TrimRight(text, kSpaces); });

  AddPlain(registry, "repeat", Repeat, Effect::kMayFail);
  AddPlain(registry, "lpad", PadLeft, Effect::kMayFail);
  AddPlain(registry, "rpad", PadRight, Effect::kMayFail);
  AddPlain(registry, "replace", Replace);
  AddPlain(registry, "translate", Translate);
  AddPlain(registry, "reverse", Reverse);
}

}  // namespace tammar::internal
