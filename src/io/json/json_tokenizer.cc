#include "io/json/json_tokenizer.h"

#include <arrow/result.h>
#include <arrow/util/utf8.h>

#include <charconv>
#include <optional>

namespace tammar::internal {
namespace {

bool IsWordCharacter(char c) {
  return IsDigit(c) || IsLetter(c) || c == '.' || c == '-' || c == '+';
}

// `word` is followed by a character that is no part of a number.
bool IsNumber(std::string_view word) {
  const char* at = word.data() + (word.starts_with('-') ? 1 : 0);
  const auto digits = [&at] {
    const char* const first = at;
    while (IsDigit(*at)) ++at;
    return at > first;
  };
  if (*at == '0') {
    ++at;
  } else if (!digits()) {
    return word == "NaN" || word == "Infinity" || word == "-Infinity";
  }
  if (*at == '.') {
    ++at;
    if (!digits()) return false;
  }
  if (*at == 'e' || *at == 'E') {
    at += at[1] == '+' || at[1] == '-' ? 2 : 1;
    if (!digits()) return false;
  }
  return at == word.data() + word.size();
}

// The next quote, backslash or control character. The text ends in a line break and padding.
const char* FindStringStop(const char* at) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto below = [](uint64_t bytes, uint8_t bound) {
    return (bytes - (kOnes * bound)) & ~bytes;
  };
  for (;; at += sizeof(uint64_t)) {
    const auto bytes = Load<uint64_t>(at);
    const uint64_t stops =
        (below(bytes ^ (kOnes * '"'), 1) | below(bytes ^ (kOnes * '\\'), 1) | below(bytes, ' ')) &
        (kOnes << 7);
    if (stops != 0) return at + (std::countr_zero(stops) / 8);
  }
}

// Removes the \uXXXX escapes at the start of `text`, and returns them as UTF-8.
std::optional<std::string> TakeUnicodeEscapes(std::string_view& text) {
  constexpr size_t kSize = 6;
  std::u16string units;
  for (; text.starts_with("\\u"); text.remove_prefix(kSize)) {
    uint16_t unit = 0;
    const char* const end = text.data() + kSize;
    if (text.size() < kSize || std::from_chars(text.data() + 2, end, unit, 16).ptr != end)
      return {};
    units += static_cast<char16_t>(unit);
  }
  arrow::Result<std::string> utf8 = arrow::util::UTF16StringToUTF8(units);
  if (!utf8.ok()) return std::nullopt;
  return std::move(utf8).ValueUnsafe();
}

// Each function that returns a bool returns false if the window ends too early.
class Parser {
 public:
  Parser(const TextWindow& window, size_t position, size_t line_end, std::vector<JsonToken>& tokens)
      : window_(window),
        begin_(window.text().data()),
        end_(begin_ + std::min(line_end, window.text().size())),
        is_line_(line_end != std::string_view::npos),
        is_whole_(is_line_ || window.is_last()),
        at_(begin_ + position),
        tokens_(tokens) {}

  size_t position() const { return at_ - begin_; }

  bool Value(int depth) {
    if (*at_ == '"') return String();
    if (*at_ != '{' && *at_ != '[') return Word();
    if (depth == kMaxJsonDepth) {
      Fail(Fault::kResources, DescribeLine(window_.file(), OffsetOf(at_)),
           ": the JSON is nested deeper than the limit of ", kMaxJsonDepth, " levels");
    }
    const char* const first = at_;
    const size_t index = tokens_.size();
    const bool is_object = *at_++ == '{';
    Add(is_object ? JsonKind::kObject : JsonKind::kArray, first, {});
    if (!Members(is_object, depth + 1)) return false;
    tokens_[index].text = {first, at_};
    tokens_[index].tokens = tokens_.size() - index;
    return true;
  }

 private:
  int64_t OffsetOf(const char* at) const { return window_.offset() + (at - begin_); }

  void Add(JsonKind kind, const char* at, std::string_view text) {
    // A token that is built aside and then copied stalls on its own narrow stores.
    JsonToken& token = tokens_.emplace_back();
    token.text = text;
    token.offset = OffsetOf(at);
    token.kind = kind;
  }

  bool Expected(std::string_view what) const {
    if (at_ >= end_ && !is_whole_) return false;
    const std::string_view rest(at_, std::find_if(at_, end_, IsLineBreak));
    const std::string found = rest.empty() ? "a line break" : Excerpt(rest);
    throw TextFault{OffsetOf(at_), Cat(": invalid JSON: expected ", what, " but found ",
                                       at_ >= end_ && !is_line_ ? "the end of the file" : found)};
  }

  void SkipSpace() {
    while (*at_ <= ' ' && at_ < end_ && IsJsonSpace(*at_)) ++at_;
  }

  // Skips the space before `c`, and after it if more must follow.
  bool Take(char c) {
    SkipSpace();
    if (*at_ != c) return false;
    ++at_;
    if (c == ',' || c == ':') SkipSpace();
    return true;
  }

  bool Members(bool is_object, int depth) {
    const char close = is_object ? '}' : ']';
    if (Take(close)) return true;
    do {
      if (is_object) {
        if (*at_ != '"') return Expected("a key in double quotes");
        if (!String()) return false;
        if (!Take(':')) return Expected("':'");
      }
      if (!Value(depth)) return false;
    } while (Take(','));
    return Take(close) || Expected(is_object ? "',' or '}'" : "',' or ']'");
  }

  bool Word() {
    const char* end = at_;
    while (IsWordCharacter(*end)) ++end;
    if (end == end_ && !is_whole_) return false;
    const std::string_view word(at_, end);
    JsonKind kind = JsonKind::kNumber;
    if (word == "null") {
      kind = JsonKind::kNull;
    } else if (word == "true" || word == "false") {
      kind = JsonKind::kBool;
    } else if (!IsNumber(word)) {
      return Expected("a value");
    }
    Add(kind, at_, word);
    at_ = end;
    return true;
  }

  bool String() {
    const char* const open = at_;
    bool escaped = false;
    for (at_ = FindStringStop(at_ + 1); *at_ == '\\'; escaped = true) {
      at_ = FindStringStop(std::min(at_ + 2, end_));
    }
    if (*at_ != '"') return Expected("a closing quote, or an escape for a control character,");
    const std::string_view text(open + 1, at_++);
    Add(JsonKind::kString, open, escaped ? Unescape(text) : text);
    return true;
  }

  std::string_view Unescape(std::string_view text) const {
    constexpr std::string_view kEscapes = "\"\\/bfnrt";
    constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
    char* const first = window_.block()->unescaped.Allocate(text.size());
    char* out = first;
    while (!text.empty()) {
      const std::string_view here = text;
      if (text[0] != '\\') {
        *out++ = text[0];
        text.remove_prefix(1);
      } else if (const size_t index = kEscapes.find(text[1]); index != std::string_view::npos) {
        *out++ = kMeanings[index];
        text.remove_prefix(2);
      } else if (const auto utf8 = TakeUnicodeEscapes(text); utf8 && !utf8->empty()) {
        out = std::ranges::copy(*utf8, out).out;
      } else {
        throw TextFault{OffsetOf(&here.front()),
                        Cat(": invalid JSON: a bad escape in ", Excerpt(here))};
      }
    }
    return {first, out};
  }

  const TextWindow& window_;
  const char* begin_;
  const char* end_;
  bool is_line_;
  bool is_whole_;
  const char* at_;
  std::vector<JsonToken>& tokens_;
};

}  // namespace

size_t ParseJsonValue(const TextWindow& window, size_t position, std::vector<JsonToken>& tokens,
                      size_t line_end) {
  const size_t before = tokens.size();
  Parser parser(window, position, line_end, tokens);
  if (parser.Value(0)) return parser.position();
  tokens.resize(before);
  return 0;
}

}  // namespace tammar::internal
