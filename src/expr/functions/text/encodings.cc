// Bytes and numbers in other spellings: hexadecimal, Base64, percent escapes.
#include <arrow/util/base64.h>
#include <arrow/util/utf8.h>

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

std::string ToHex(Text bytes) {
  CheckTextSize(2 * bytes.size());
  std::string text;
  for (const unsigned char byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

std::string FromHex(Text text) {
  std::string bytes((text.size() + 1) / 2, 0);
  for (size_t i = 0; i < text.size(); ++i) {
    const int digit = HexDigit(text[i]);
    if (digit < 0) Fail(Fault::kData, "unhex takes only hexadecimal digits");
    char& byte = bytes[(i + text.size() % 2) / 2];
    byte = static_cast<char>(byte << 4 | digit);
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
  std::string bytes;
  uint32_t bits = 0;
  for (size_t i = 0; i < digits.size(); ++i) {
    bits = bits << 6 | kBase64.find(digits[i]);
    if (i % 4 != 0) bytes += static_cast<char>(bits >> (6 - 2 * (i % 4)));
  }
  return bytes;
}

std::string CheckedUtf8(Text bytes) {
  if (!arrow::util::ValidateUTF8(bytes)) Fail(Fault::kData, "the decoded bytes are not UTF-8");
  return std::string(bytes);
}

bool NeedsUrlEscape(char c) {
  return !IsLetter(c) && !IsDigit(c) && c != '-' && c != '.' && c != '_' && c != '~';
}

std::string UrlEncode(Text text) {
  CheckTextSize(text.size() + 2 * std::ranges::count_if(text, NeedsUrlEscape));
  std::string encoded;
  for (const char c : text) NeedsUrlEscape(c) ? encoded += '%' + ToHex({&c, 1}) : encoded += c;
  return encoded;
}

std::string UrlDecode(Text text) {
  std::string bytes;
  while (!text.empty()) {
    const bool is_escape =
        text[0] == '%' && text.size() > 2 && HexDigit(text[1]) >= 0 && HexDigit(text[2]) >= 0;
    is_escape ? bytes += FromHex(text.substr(1, 2)) : bytes += text[0];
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
  add("hex to_hex", text, text, ToHex);
  add("hex to_hex", blob, text, ToHex);
  add("unhex from_hex", text, blob, FromHex, Effect::kMayFail);
  add("base64 to_base64", blob, text, ToBase64);
  add("from_base64", text, blob, FromBase64, Effect::kMayFail);
  add("decode", blob, text, CheckedUtf8, Effect::kMayFail);
  add("url_encode", text, text, UrlEncode);
  add("url_decode", text, text, UrlDecode, Effect::kMayFail);
  registry.AddKernel("encode", {text}, blob, [=](Args args) { return Retag(args[0], blob); });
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
