#include "ops/pattern/syntax.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>

#include "core/error.h"

namespace tammar::internal::pattern {
namespace {

bool IsNameCharacter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || byte >= 0x80;
}

Syntax Combined(Syntax::Kind kind, std::vector<Syntax> children) {
  if (children.size() == 1 && kind != Syntax::Kind::kExclusion) return std::move(children[0]);
  const bool can_be_empty = kind == Syntax::Kind::kChoice
                                ? std::ranges::any_of(children, &Syntax::can_be_empty)
                                : std::ranges::all_of(children, &Syntax::can_be_empty);
  return {.kind = kind, .children = std::move(children), .can_be_empty = can_be_empty};
}

class PatternParser {
 public:
  PatternParser(std::string_view text, std::vector<std::string>& variables)
      : rest_(text), variables_(variables) {}

  Syntax ParseAll() {
    if (AtEndOfSequence() && rest_.empty()) return {};
    Syntax whole = Choice();
    if (!rest_.empty()) FailExpecting("the end");
    return whole;
  }

 private:
  using Kind = Syntax::Kind;

  Syntax Choice() {
    ++depth_;
    if (depth_ > Syntax::kMaxDepth + 1) {
      Fail(Fault::kQuery, "the pattern is nested too deeply: the limit is ", Syntax::kMaxDepth,
           " levels");
    }
    std::vector<Syntax> options;
    options.push_back(Sequence());
    while (Take("|")) options.push_back(Sequence());
    --depth_;
    return Combined(Kind::kChoice, std::move(options));
  }

  Syntax Sequence() {
    std::vector<Syntax> children;
    while (children.empty() || !AtEndOfSequence()) children.push_back(Quantified(Primary()));
    return Combined(Kind::kSequence, std::move(children));
  }

  Syntax Primary() {
    if (Take("^")) return {.kind = Kind::kStart};
    if (Take("$")) return {.kind = Kind::kEnd};
    if (Take("(")) return Take(")") ? Syntax{} : ChoiceUntil(")");
    std::vector<Syntax> children;
    if (Take("{-")) {
      children.push_back(ChoiceUntil("-}"));
      return Combined(Kind::kExclusion, std::move(children));
    }
    if (Take("\"")) return Variable(QuotedName());
    const size_t size = std::ranges::find_if_not(rest_, IsNameCharacter) - rest_.begin();
    if (size == 0 || std::isdigit(static_cast<unsigned char>(rest_[0])) != 0) {
      FailExpecting("a variable");
    }
    const std::string name(rest_.substr(0, size));
    rest_.remove_prefix(size);
    if (name != "PERMUTE" || !Take("(")) return Variable(name);
    children.push_back(Choice());
    while (Take(",")) children.push_back(Choice());
    Expect(")");
    return Combined(Kind::kPermutation, std::move(children));
  }

  Syntax ChoiceUntil(std::string_view closer) {
    Syntax inner = Choice();
    Expect(closer);
    return inner;
  }

  std::string QuotedName() {
    std::string name;
    while (true) {
      const size_t quote = rest_.find('"');
      if (quote == std::string_view::npos) FailExpecting("a closing quote");
      name += rest_.substr(0, quote);
      rest_.remove_prefix(quote + 1);
      if (!rest_.starts_with('"')) return name;
      name += '"';
      rest_.remove_prefix(1);
    }
  }

  Syntax Variable(const std::string& name) {
    const auto [entry, is_new] = numbers_.emplace(name, variables_.size());
    if (is_new) variables_.push_back(name);
    return {.kind = Kind::kVariable, .variable = entry->second, .can_be_empty = false};
  }

  Syntax Quantified(Syntax body) {
    Syntax loop{.kind = Kind::kRepetition};
    if (Take("+")) {
      loop.least = 1;
    } else if (Take("?")) {
      loop.most = 1;
    } else if (!Take("*")) {
      if (rest_.starts_with("{-") || !Take("{")) return body;
      ReadBounds(loop);
    }
    loop.is_greedy = !Take("?");
    loop.can_be_empty = loop.least == 0 || body.can_be_empty;
    loop.children.push_back(std::move(body));
    return loop;
  }

  void ReadBounds(Syntax& loop) {
    const std::optional<uint32_t> least = Number();
    loop.least = least.value_or(0);
    if (Take(",")) {
      loop.most = Number().value_or(Syntax::kUnbounded);
    } else if (least) {
      loop.most = *least;
    } else {
      FailExpecting("a number");
    }
    Expect("}");
    if (loop.most == 0 || loop.least > loop.most) {
      Fail(Fault::kQuery, "a quantifier's upper bound must be at least ", std::max(loop.least, 1U),
           ", not ", loop.most);
    }
  }

  std::optional<uint32_t> Number() {
    SkipSpaces();
    // A number that is out of range leaves this value, and the compiler then refuses the pattern as
    // too large.
    uint32_t number = Syntax::kUnbounded;
    const char* begin = rest_.data();
    const size_t size = std::from_chars(begin, begin + rest_.size(), number).ptr - begin;
    rest_.remove_prefix(size);
    return size == 0 ? std::nullopt : std::optional(std::min(number, Syntax::kUnbounded - 1));
  }

  bool AtEndOfSequence() {
    SkipSpaces();
    return rest_.empty() || std::string_view("|),-").find(rest_[0]) != std::string_view::npos;
  }

  void SkipSpaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool Take(std::string_view token) {
    SkipSpaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void Expect(std::string_view token) {
    if (!Take(token)) FailExpecting(Cat('\'', token, '\''));
  }

  [[noreturn]] void FailExpecting(std::string_view what) const {
    constexpr size_t kQuoted = 30;
    Fail(Fault::kQuery, "invalid pattern: expected ", what, " at ",
         rest_.empty() ? "its end" : Cat('\'', rest_.substr(0, kQuoted), '\''));
  }

  std::string_view rest_;
  std::vector<std::string>& variables_;
  std::map<std::string, uint32_t> numbers_;
  int depth_ = 0;
};

}  // namespace

Syntax ParsePattern(std::string_view text, std::vector<std::string>& variables) {
  if (text.size() > Syntax::kMaxCharacters) {
    Fail(Fault::kQuery, "the pattern is too large: the limit is ", Syntax::kMaxCharacters,
         " characters");
  }
  return PatternParser(text, variables).ParseAll();
}

}  // namespace tammar::internal::pattern
