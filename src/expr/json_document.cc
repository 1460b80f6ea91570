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
  return std::find_if(at, end, [](uint8_t c) { return c < ' ' || c == '"' || c == '\\'; });
}

void AppendCompactNumber(Text text, std::string& out) {
  const auto marks_real = [](char c) { return c == '.' || c == 'e' || c == 'E'; };
  const auto real = std::ranges::any_of(text, marks_real) ? FromChars<double>(text) : std::nullopt;
  if (real) return AppendJsonReal(*real, out);
  out += text == "-0" ? "0" : text;
}

// Each function that returns a bool returns false once it has recorded a fault.
class JsonParser {
 public:
  JsonParser(Text text, JsonSyntax syntax, std::vector<JsonValue>& values)
      : begin_(text.data()),
        end_(begin_ + text.size()),
        at_(begin_),
        syntax_(syntax),
        values_(values) {}

  JsonStop Run() {
    const size_t before = values_.size();
    if (!TakeValue(0)) values_.resize(before);
    stop_.position = at_ - begin_;
    return stop_;
  }

 private:
  char Peek() const { return at_ != end_ ? *at_ : '\0'; }

  bool Take(char c) {
    const bool found = Peek() == c;
    at_ += found ? 1 : 0;
    return found;
  }

  void SkipSpaces() {
    while (at_ != end_ && *at_ <= ' ' && IsJsonSpace(*at_)) ++at_;
  }

  bool Expected(Text what) {
    stop_.reason = JsonStop::Reason::kMalformed;
    stop_.expected = what;
    stop_.wants_text |= at_ == end_;
    return false;
  }

  // Of the text from `first` up to here.
  [[gnu::flatten]] JsonValue& Add(JsonKind kind, const char* first) {
    // A value that is built aside and then copied stalls on its own narrow stores.
    JsonValue& value = values_.emplace_back();
    value.text = {first, at_};
    value.kind = kind;
    return value;
  }

  bool TakeValue(int depth) {
    const char c = Peek();
    if (c == '"') return TakeString();
    if (c != '{' && c != '[') return TakeAtom();
    if (depth == syntax_.max_depth) {
      stop_.reason = JsonStop::Reason::kTooDeep;
      return false;
    }
    const char* const first = at_++;
    const size_t index = values_.size();
    Add(c == '{' ? JsonKind::kObject : JsonKind::kArray, first);
    if (!TakeMembers(c == '{', depth + 1)) return false;
    values_[index].text = {first, at_};
    values_[index].count = values_.size() - index;
    return true;
  }

  bool TakeMembers(bool is_object, int depth) {
    const char closer = is_object ? '}' : ']';
    SkipSpaces();
    if (Take(closer)) return true;
    do {
      SkipSpaces();
      if (syntax_.is_lenient && Take(closer)) return true;
      if (is_object) {
        if (Peek() != '"') return Expected("a key in double quotes");
        if (!TakeString()) return false;
        SkipSpaces();
        if (!Take(':')) return Expected("':'");
        SkipSpaces();
      }
      if (!TakeValue(depth)) return false;
      SkipSpaces();
    } while (Take(','));
    return Take(closer) || Expected(is_object ? "',' or '}'" : "',' or ']'");
  }

  bool TakeString() {
    constexpr size_t kLongestEscape = 12;
    const char* const first = at_;
    bool has_escapes = false;
    for (at_ = FindJsonStringStop(at_ + 1, end_); Peek() == '\\'; has_escapes = true) {
      Text rest(at_, end_);
      if (!TakeEscape(rest)) {
        stop_.wants_text = Text(at_, end_).size() < kLongestEscape;
        return Expected("a string without a bad escape");
      }
      at_ = FindJsonStringStop(end_ - rest.size(), end_);
    }
    if (!Take('"')) return Expected("a closing quote, or an escape for a control character,");
    Add(JsonKind::kString, first).has_escapes = has_escapes;
    return true;
  }

  bool TakeDigits() {
    const char* const first = at_;
    at_ = std::find_if_not(first, end_, [](char c) { return IsDigit(c); });
    return at_ != first;
  }

  bool TakeNumber() {
    Take('-');
    if (!Take('0') && !TakeDigits()) return false;
    if (Take('.') && !TakeDigits()) return false;
    if (!Take('e') && !Take('E')) return true;
    if (!Take('+')) Take('-');
    return TakeDigits();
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

  bool TakeAtom() {
    const char* const first = at_;
    std::optional kind = JsonKind::kNumber;
    if (!TakeNumber() || IsInAtom(Peek())) {
      at_ = std::find_if_not(at_, end_, [](char c) { return IsInAtom(c); });
      kind = KindOfWord({first, at_});
    }
    stop_.wants_text = at_ == end_;
    if (!kind) {
      at_ = first;
      return Expected("a value");
    }
    Add(*kind, first);
    return true;
  }

  const char* begin_;
  const char* end_;
  const char* at_;
  JsonSyntax syntax_;
  std::vector<JsonValue>& values_;
  JsonStop stop_;
};

}  // namespace

void AppendJsonReal(double value, std::string& out) {
  const bool is_plain = value == 0 || (std::abs(value) >= 1e-6 && std::abs(value) < 1e15);
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  char buffer[48];
  const Text digits(buffer, std::to_chars(buffer, std::end(buffer), value, format).ptr);
  if (is_plain) {
    out.append(digits) += digits.find('.') == Text::npos ? ".0" : "";
    return;
  }
  const size_t mark = digits.find('e');
  const int exponent = std::stoi(std::string(digits.substr(mark + 1)));
  if (exponent < 0 || exponent > 20) {
    out += Cat(digits.substr(0, mark + 1), exponent);
    return;
  }
  // The fixed format would go on with the exact digits, where zeros belong.
  std::string number(digits.substr(0, mark));
  std::erase(number, '.');
  const size_t whole = exponent + (value < 0 ? 2 : 1);
  number.resize(std::max(number.size(), whole + 1), '0');
  out += number.insert(whole, 1, '.');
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
  if (has_escapes) return AppendJsonString(Unquoted(), out);
  if (kind == JsonKind::kNumber) return AppendCompactNumber(text, out);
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
  for (size_t at = 0; (at = rest.find('\\')) != Text::npos;) {
    out += rest.copy(out, at);
    rest.remove_prefix(at);
    out = std::ranges::copy(EncodeCharacter(*TakeEscape(rest)), out).out;
  }
  return {first, out + rest.copy(out, rest.size())};
}

JsonStop ParseJson(Text text, JsonSyntax syntax, std::vector<JsonValue>& values) {
  return JsonParser(text, syntax, values).Run();
}

// False, and appends nothing, if the text is not one value.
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
