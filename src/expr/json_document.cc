#include "expr/json_document.h"

#include <charconv>
#include <cmath>

#include "expr/scanner.h"

namespace tammar::internal {
namespace {

constexpr Text kEscapeLetters = "\"\\bfnrt/";
constexpr Text kEscapedBytes = "\"\\\b\f\n\r\t/";

// Consumes the escape with which `text` begins, and gives its code point; nothing if it is invalid.
std::optional<uint32_t> TakeEscape(Text& text) {
  const auto take_unit = [&]() -> std::optional<uint32_t> {
    uint32_t unit = 0;
    if (!text.starts_with("\\u") || text.size() < 6 ||
        std::from_chars(&text[2], text.data() + 6, unit, 16).ptr != text.data() + 6) {
      return std::nullopt;
    }
    text.remove_prefix(6);
    return unit;
  };
  if (const size_t letter = text.size() > 1 ? kEscapeLetters.find(text[1]) : Text::npos;
      letter != Text::npos) {
    text.remove_prefix(2);
    return kEscapedBytes[letter];
  }
  const std::optional<uint32_t> high = take_unit();
  if (!high || (*high & 0xF800) != 0xD800) return high;
  const std::optional<uint32_t> low = take_unit();
  if (*high >= 0xDC00 || !low || (*low & 0xFC00) != 0xDC00) return std::nullopt;
  return 0x10000 + ((*high & 0x3FF) << 10) + (*low & 0x3FF);
}

// The first quote, backslash or control character from `at` on, which ends a run of a JSON
// string; `end` if there is none.
inline const char* FindJsonStringStop(const char* at, const char* end) {
#ifdef __SSE2__
  for (; end - at >= 16; at += 16) {
    const auto bytes = Load<__m128i>(at);
    const auto is = [bytes](char c) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c)); };
    const __m128i is_control = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(' ' - 1)), bytes);
    const unsigned stops = _mm_movemask_epi8(is('"') | is('\\') | is_control);
    if (stops != 0) return at + std::countr_zero(stops);
  }
#endif
  while (at != end && static_cast<uint8_t>(*at) >= ' ' && *at != '"' && *at != '\\') ++at;
  return at;
}

void AppendCompactNumber(Text text, std::string& out) {
  const auto denotes_real = [](char c) { return c == '.' || c == 'e' || c == 'E'; };
  const auto real =
      std::ranges::any_of(text, denotes_real) ? FromChars<double>(text) : std::nullopt;
  if (real) {
    AppendJsonReal(*real, out);
    return;
  }
  out += text == "-0" ? "0" : text;
}

// An iterative parser, so that deep nesting cannot overflow the stack. The position is passed in
// arguments and results, which keeps it in a register. A function that returns a null position has
// recorded an error in `stop_`.
class JsonParser {
 public:
  JsonParser(Text text, JsonSyntax syntax, std::vector<JsonValue>& values)
      : begin_(text.data()), end_(begin_ + text.size()), syntax_(syntax), values_(values) {}

  [[gnu::flatten]] JsonParseResult Run() {
    const size_t before = values_.size();
    const char* at = begin_ != nullptr ? begin_ : Expected(begin_, "a value");
    while (at != nullptr) {
      const char c = Peek(at);
      if (c == '{' || c == '[') {
        at = Open(at, c == '{');
      } else {
        at = c == '"' ? TakeString(at) : TakeAtom(at);
        if (at != nullptr) at = FindNextValue(at);
      }
      if (at != nullptr && depth_ == 0) {
        stop_.position = at - begin_;
        return stop_;
      }
    }
    values_.resize(before);
    return stop_;
  }

 private:
  char Peek(const char* at) const { return at != end_ ? *at : '\0'; }

  const char* SkipSpaces(const char* at) const {
    while (at != end_ && *at <= ' ' && IsJsonSpace(*at)) ++at;
    return at;
  }

  const char* SkipDigits(const char* at) const {
    while (at != end_ && IsDigit(*at)) ++at;
    return at;
  }

  const char* Expected(const char* at, Text what) {
    stop_ = {JsonParseResult::Reason::kMalformed, static_cast<size_t>(at - begin_), what,
             stop_.needs_more_input || at == end_};
    return nullptr;
  }

  JsonValue& Add(JsonKind kind, const char* first, const char* end) {
    // A value that is built aside and then copied stalls on its own narrow stores.
    JsonValue& value = values_.emplace_back();
    value.text = {first, end};
    value.kind = kind;
    return value;
  }

  // While an array or an object is open, its count holds the index of the one around it.
  const char* Open(const char* at, bool is_object) {
    if (depth_ == syntax_.max_depth) {
      stop_ = {JsonParseResult::Reason::kTooDeep, static_cast<size_t>(at - begin_)};
      return nullptr;
    }
    ++depth_;
    JsonValue& opened = Add(is_object ? JsonKind::kObject : JsonKind::kArray, at, at);
    opened.count = open_;
    open_ = values_.size() - 1;
    closer_ = is_object ? '}' : ']';
    at = SkipSpaces(at + 1);
    return Peek(at) == closer_ ? FindNextValue(at) : StartMember(at);
  }

  void Close(const char* end) {
    JsonValue& closed = values_[open_];
    const uint32_t count = values_.size() - open_;
    closed.text = {closed.text.begin(), end};
    open_ = closed.count;
    closed.count = count;
    --depth_;
    if (depth_ > 0) closer_ = values_[open_].is_object() ? '}' : ']';
  }

  // Closes the arrays and objects that end here, and returns the start of the next value. If the
  // outermost one ends, it returns the position after that.
  const char* FindNextValue(const char* at) {
    while (depth_ > 0) {
      at = SkipSpaces(at);
      if (Peek(at) == ',') {
        at = SkipSpaces(at + 1);
        if (!syntax_.is_lenient || Peek(at) != closer_) return StartMember(at);
      } else if (Peek(at) != closer_) {
        return Expected(at, closer_ == '}' ? "',' or '}'" : "',' or ']'");
      }
      ++at;
      Close(at);
    }
    return at;
  }

  const char* StartMember(const char* at) {
    if (closer_ == ']') return at;
    if (Peek(at) != '"') return Expected(at, "a key in double quotes");
    at = TakeString(at);
    if (at == nullptr) return nullptr;
    at = SkipSpaces(at);
    return Peek(at) == ':' ? SkipSpaces(at + 1) : Expected(at, "':'");
  }

  const char* TakeString(const char* first) {
    const char* at = FindJsonStringStop(first + 1, end_);
    const bool has_escapes = Peek(at) == '\\';
    if (has_escapes) at = SkipEscapedRest(at);
    if (at == nullptr) return nullptr;
    if (Peek(at) != '"')
      return Expected(at, "a closing quote, or an escape for a control character,");
    JsonValue& string = Add(JsonKind::kString, first, at + 1);
    string.has_escapes = has_escapes;
    return at + 1;
  }

  [[gnu::noinline]] const char* SkipEscapedRest(const char* at) {
    constexpr size_t kLongestEscape = 12;
    while (Peek(at) == '\\') {
      Text rest(at, end_);
      if (!TakeEscape(rest)) {
        stop_.needs_more_input = Text(at, end_).size() < kLongestEscape;
        return Expected(at, "a string without a bad escape");
      }
      at = FindJsonStringStop(end_ - rest.size(), end_);
    }
    return at;
  }

  // Returns null, without recording an error, unless a number starts at `at`.
  const char* SkipNumber(const char* at) const {
    const auto digits = [this](const char* from) {
      return IsDigit(Peek(from)) ? SkipDigits(from + 1) : nullptr;
    };
    if (Peek(at) == '-') ++at;
    at = Peek(at) == '0' ? at + 1 : digits(at);
    if (at != nullptr && Peek(at) == '.') at = digits(at + 1);
    if (at == nullptr || (Peek(at) | ' ') != 'e') return at;
    return digits(at + (Peek(at + 1) == '+' || Peek(at + 1) == '-' ? 2 : 1));
  }

  static bool IsInAtom(char c) {
    return IsDigit(c) || IsLetter(c) || c == '.' || c == '-' || c == '+';
  }

  std::optional<JsonKind> KindOfWord(Text word) const {
    if (word == "null") return JsonKind::kNull;
    if (word == "true" || word == "false") return JsonKind::kBool;
    const bool is_number =
        syntax_.is_lenient
            ? IsOneOf(word.substr(word.starts_with('-') ? 1 : 0), {"nan", "inf", "infinity"})
            : word == "NaN" || word == "Infinity" || word == "-Infinity";
    return is_number ? std::optional(JsonKind::kNumber) : std::nullopt;
  }

  const char* TakeAtom(const char* first) {
    const char* at = SkipNumber(first);
    std::optional kind = JsonKind::kNumber;
    if (at == nullptr || IsInAtom(Peek(at))) {
      for (at = first; IsInAtom(Peek(at));) ++at;
      kind = KindOfWord({first, at});
    }
    if (at == end_) stop_.needs_more_input = true;
    if (!kind) return Expected(first, "a value");
    Add(*kind, first, at);
    return at;
  }

  const char* const begin_;
  const char* const end_;
  const JsonSyntax syntax_;
  std::vector<JsonValue>& values_;
  int depth_ = 0;
  uint32_t open_ = 0;  // The innermost array or object.
  char closer_ = 0;    // What would end it.
  JsonParseResult stop_;
};

}  // namespace

void AppendJsonReal(double value, std::string& out) {
  const bool is_plain = value == 0 || (std::abs(value) >= 1e-6 && std::abs(value) < 1e15);
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  char buffer[48];
  const Text digits(buffer, std::to_chars(buffer, std::end(buffer), value, format).ptr);
  if (is_plain) {
    out += digits;
    if (digits.find('.') == Text::npos) out += ".0";
    return;
  }
  const size_t exponent_at = digits.find('e');
  const int exponent = std::stoi(std::string(digits.substr(exponent_at + 1)));
  if (exponent < 0 || exponent > 20) {
    out += Cat(digits.substr(0, exponent_at + 1), exponent);
    return;
  }
  // The fixed format would go on with the exact digits, where zeros belong.
  std::string number(digits.substr(0, exponent_at));
  std::erase(number, '.');
  const size_t whole = exponent + (value < 0 ? 2 : 1);
  number.resize(std::max(number.size(), whole + 1), '0');
  number.insert(whole, 1, '.');
  out += number;
}

void AppendJsonString(Text content, std::string& out) {
  out += '"';
  const char* const end = content.data() + content.size();
  for (const char* at = content.data(); at != end; ++at) {
    const char* const stop = FindJsonStringStop(at, end);
    out.append(at, stop);
    if (stop == end) break;
    at = stop;
    if (const size_t escape = kEscapedBytes.find(*at); escape != Text::npos) {
      out += {'\\', kEscapeLetters[escape]};
    } else {
      out += Cat("\\u00", *at >> 4, "0123456789ABCDEF"[*at & 15]);
    }
  }
  out += '"';
}

size_t JsonValue::length() const {
  size_t size = 0;
  for ([[maybe_unused]] const JsonValue& element : elements()) ++size;
  return size;
}

Text JsonValue::TypeName() const {
  if (is_object() || is_array()) return is_object() ? "OBJECT" : "ARRAY";
  if (is_string() || is_null()) return is_string() ? "VARCHAR" : "NULL";
  if (kind == JsonKind::kBool) return "BOOLEAN";
  if (FromChars<uint64_t>(text)) return "UBIGINT";
  return FromChars<int64_t>(text) ? "BIGINT" : "DOUBLE";
}

std::string JsonValue::Compact() const {
  std::string out;
  AppendCompact(out);
  return out;
}

void JsonValue::AppendCompact(std::string& out) const {
  if (has_escapes) {
    AppendJsonString(Unquoted(), out);
    return;
  }
  if (kind == JsonKind::kNumber) {
    AppendCompactNumber(text, out);
    return;
  }
  if (!is_object() && !is_array()) {
    out += text;
    return;
  }
  out += text.front();
  size_t written = 0;
  for (const JsonValue* member = first(); member != next(); member = member->next()) {
    if (written > 0) out += is_object() && written % 2 == 1 ? ':' : ',';
    member->AppendCompact(out);
    ++written;
  }
  out += text.back();
}

std::string JsonValue::Unquoted() const {
  std::string content(text.size(), '\0');
  content.resize(Unescaped(content.data()).size());
  return content;
}

// No escape is shorter than what it stands for, so `out` needs no more room than the text.
Text JsonValue::Unescaped(char* out) const {
  const char* const first = out;
  Text rest = text.substr(1, text.size() - 2);
  for (size_t at = rest.find('\\'); at != Text::npos; at = rest.find('\\')) {
    out += rest.copy(out, at);
    rest.remove_prefix(at);
    out = std::ranges::copy(EncodeCharacter(*TakeEscape(rest)), out).out;
  }
  out += rest.copy(out, rest.size());
  return {first, out};
}

JsonParseResult ParseJson(Text text, JsonSyntax syntax, std::vector<JsonValue>& values) {
  return JsonParser(text, syntax, values).Run();
}

// Returns false, and appends nothing, unless the text is exactly one value.
bool JsonDocument::Append(Text text) {
  const auto skip_spaces = [&] {
    while (stop_ < text.size() && IsJsonSpace(text[stop_])) ++stop_;
  };
  const size_t before = values_.size();
  stop_ = 0;
  skip_spaces();
  stop_ += ParseJson(text.substr(stop_), {kMaxDepth, true}, values_).position;
  if (values_.size() == before) return false;
  skip_spaces();
  if (stop_ != text.size()) values_.resize(before);
  return stop_ == text.size();
}

void JsonDocument::FailMalformed(Text text) const {
  Fail(Fault::kData, "JSON is malformed, or nested more than ", kMaxDepth, " levels deep, at byte ",
       stop_, " of '", Characters(text, 0, 100), '\'');
}

const JsonValue* JsonDocument::TryParse(Text text) {
  values_.clear();
  return Append(text) ? values_.data() : nullptr;
}

const JsonValue& JsonDocument::Parse(Text text) {
  if (const JsonValue* root = TryParse(text)) return *root;
  FailMalformed(text);
}

JsonValues JsonDocument::ParseColumn(const Column& texts, bool is_error) {
  values_.clear();
  constexpr size_t kTypicalValueBytes = 6;
  constexpr size_t kMaxReserved = size_t{1} << 20;
  values_.reserve(std::min(texts.Bytes() / kTypicalValueBytes, kMaxReserved));
  std::vector<size_t> parsed;
  for (size_t row = 0; row < texts.size(); ++row) {
    if (!texts.IsValid(row)) continue;
    const Text text = texts.At<StringView>(row).view();
    if (Append(text)) {
      parsed.push_back(row);
    } else if (is_error) {
      FailMalformed(text);
    }
  }
  JsonValues roots(texts.size());
  const JsonValue* root = values_.data();
  for (const size_t row : parsed) {
    roots[row] = root;
    root = root->next();
  }
  return roots;
}

}  // namespace tammar::internal
