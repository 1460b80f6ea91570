// Encodes bytes and numbers as text, and back: hexadecimal, Base64 and percent escapes.
#include <arrow/util/base64.h>
#include <arrow/util/utf8.h>

#include "core/arrow_status.h"
#include "expr/functions/plain.h"
#include "expr/scanner.h"

namespace tammar::internal {
namespace {

constexpr Text kDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr Text kBase64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

template <class Unsigned>
std::string InBase(Unsigned value, uint64_t base, size_t least) {
  std::string digits;
  for (; value > 0 || digits.size() < least; value /= base) digits += kDigits[value % base];
  std::ranges::reverse(digits);
  return digits;
}

std::string ToBase(int64_t value, int64_t base, int64_t least) {
  if (value < 0 || base < 2 || base > 36 || least < 0 || least > 64) {
    Fail(Fault::kData, "to_base takes a number from 0, a base from 2 to 36 and up to 64 digits");
  }
  return InBase<uint64_t>(value, base, std::max<int64_t>(least, 1));
}

// Writes each byte as digits of `kBits` bits.
template <int kBits>
std::string ToDigits(Text bytes) {
  CheckTextSize(8 / kBits * bytes.size());
  std::string text;
  for (const unsigned char byte : bytes) {
    for (int shift = 8 - kBits; shift >= 0; shift -= kBits)
      text += kDigits[byte >> shift & ((1 << kBits) - 1)];
  }
  return text;
}

// The first byte may lack leading zeros.
template <int kBits>
std::string FromDigits(Text text) {
  constexpr size_t kPerByte = 8 / kBits;
  std::string bytes((text.size() + kPerByte - 1) / kPerByte, 0);
  const size_t lacking = bytes.size() * kPerByte - text.size();
  for (size_t i = 0; i < text.size(); ++i) {
    const int digit = HexDigit(text[i]);
    if (digit < 0 || digit >= 1 << kBits) {
      Fail(Fault::kData,
           kBits == 1 ? "unbin takes only binary digits" : "unhex takes only hexadecimal digits");
    }
    char& byte = bytes[(i + lacking) / kPerByte];
    byte = static_cast<char>(byte << kBits | digit);
  }
  return bytes;
}

std::string ToBase64(Text bytes) {
  CheckTextSize((bytes.size() + 2) / 3 * 4);
  return arrow::util::base64_encode(bytes);
}

std::string FromBase64(Text text) {
  const Text digits = text.substr(0, text.find_last_not_of('=') + 1);
  if (text.size() % 4 != 0 || text.size() - digits.size() > 2 ||
      digits.find_first_not_of(kBase64) != Text::npos) {
    Fail(Fault::kData, "the argument of from_base64 is not Base64");
  }
  return Unwrap(arrow::util::base64_decode(text), Fault::kData);
}

std::string CheckedUtf8(Text bytes) {
  if (!arrow::util::ValidateUTF8(bytes)) Fail(Fault::kData, "the decoded bytes are not UTF-8");
  return std::string(bytes);
}

// As in DuckDB, 'replace' also replaces the byte at which a character breaks off.
std::string DecodeUtf8(Text bytes, Text mode) {
  if (arrow::util::ValidateUTF8(bytes) || EqualsIgnoringCase(mode, "strict"))
    return CheckedUtf8(bytes);
  const bool replaces = EqualsIgnoringCase(mode, "replace");
  if (!replaces && !EqualsIgnoringCase(mode, "ignore")) {
    Fail(Fault::kData, "the mode of decode is 'strict', 'replace' or 'ignore', not '", mode, '\'');
  }
  std::string text;
  while (!bytes.empty()) {
    const int ones = std::countl_one(static_cast<uint8_t>(bytes[0]));
    const size_t expected = ones >= 2 && ones <= 4 ? ones : 1;
    const size_t found = SkipCharacters(bytes.substr(0, expected), 0, 1);
    const Text sequence = bytes.substr(0, found + (replaces && found < expected ? 1 : 0));
    if (arrow::util::ValidateUTF8(sequence)) {
      text += sequence;
    } else if (replaces) {
      text.append(sequence.size(), '?');
    }
    bytes.remove_prefix(sequence.size());
  }
  return text;
}

bool NeedsUrlEscape(char c) {
  return !IsLetter(c) && !IsDigit(c) && c != '-' && c != '.' && c != '_' && c != '~';
}

std::string UrlEncode(Text text) {
  CheckTextSize(text.size() + 2 * std::ranges::count_if(text, NeedsUrlEscape));
  std::string encoded;
  for (const char c : text)
    encoded += NeedsUrlEscape(c) ? '%' + ToDigits<4>({&c, 1}) : std::string(1, c);
  return encoded;
}

std::string UrlDecode(Text text) {
  std::string bytes;
  while (!text.empty()) {
    const bool is_escape =
        text[0] == '%' && text.size() > 2 && HexDigit(text[1]) >= 0 && HexDigit(text[2]) >= 0;
    bytes += is_escape ? FromDigits<4>(text.substr(1, 2))[0] : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return CheckedUtf8(bytes);
}

}  // namespace

void AddEncodings(Registry& registry) {
  arrow::util::InitializeUTF8();
  const Type text = TypeId::kString;
  const Type blob = TypeId::kBinary;
  const auto add = [&](Text names, const Type& from, const Type& to, std::string (*convert)(Text),
                       Effect effect = Effect::kNone) {
    registry.AddKernel(names, {from}, to, PlainKernel(to, convert), effect);
  };
  add("hex to_hex", text, text, ToDigits<4>);
  add("hex to_hex", blob, text, ToDigits<4>);
  add("bin to_binary", text, text, ToDigits<1>);
  add("unbin from_binary", text, blob, FromDigits<1>, Effect::kMayFail);
  add("unhex from_hex", text, blob, FromDigits<4>, Effect::kMayFail);
  add("base64 to_base64", blob, text, ToBase64);
  add("from_base64", text, blob, FromBase64, Effect::kMayFail);
  add("decode", blob, text, CheckedUtf8, Effect::kMayFail);
  add("url_encode", text, text, UrlEncode);
  add("url_decode", text, text, UrlDecode, Effect::kMayFail);
  registry.AddKernel("decode", {blob, text}, text, PlainKernel(text, DecodeUtf8), Effect::kMayFail);
  registry.AddKernel("encode", {text}, blob, [=](Args args) { return Reinterpret(args[0], blob); });
  // A negative number shows its two's complement, in 64 bits or in 128.
  const auto add_base = [&](Text names, uint64_t base) {
    registry.Add(names, 1, 1, [=](const Nodes& args) {
      const Type& type = args[0]->type;
      if (!type.is(TypeId::kUInt64) && !type.is(TypeId::kHugeInt)) return NodePtr();
      return RowNode(text, CastAll(args, TypeId::kHugeInt),
                     [base](Int128 value) { return InBase<UInt128>(value, base, 1); });
    });
    registry.AddRows(names, {TypeId::kInt64}, text,
                     [base](int64_t value) { return InBase<uint64_t>(value, base, 1); });
  };
  add_base("hex to_hex", 16);
  add_base("bin to_binary", 2);
  AddPlain(registry, "to_base", ToBase, Effect::kMayFail);
  AddPlain(
      registry, "to_base", +[](int64_t value, int64_t base) { return ToBase(value, base, 0); },
      Effect::kMayFail);
}

}  // namespace tammar::internal
