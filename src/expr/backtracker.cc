#include "expr/backtracker.h"

#include <algorithm>

#include "expr/functions/text/graphemes.h"
#include "expr/scanner.h"

namespace tammar::internal {

// A recursive-descent parser that emits steps. A method that meets unsupported syntax sets
// `is_unsupported_`, after which results are meaningless and the compilation fails.
class BacktrackerCompiler {
 public:
  explicit BacktrackerCompiler(Text pattern) : rest_(pattern) {}

  std::optional<Backtracker> Run() {
    if (!IsAscii(rest_)) return std::nullopt;
    const Subpattern all = Alternatives({}, 0);
    if (is_unsupported_ || !rest_.empty()) return std::nullopt;
    program_.steps_ = all.steps;
    program_.steps_.push_back({Kind::kAccept});
    program_.first_bytes_ = all.first;
    program_.may_match_empty_ = all.may_be_empty;
    return std::move(program_);
  }

 private:
  using Step = Backtracker::Step;
  using Kind = Step::Kind;
  using ByteSet = Backtracker::ByteSet;
  static constexpr uint32_t kUnbounded = UINT32_MAX;
  static constexpr size_t kMaxSteps = 512;
  static constexpr int kMaxDepth = 32;

  struct Flags {
    bool ignores_case = false;
    bool dot_takes_newline = false;
  };
  struct Subpattern {
    std::vector<Step> steps;
    ByteSet first{};  // The bytes with which it can begin.
    bool may_be_empty = true;

    int size() const { return static_cast<int>(steps.size()); }
    void Append(const Subpattern& next) {
      steps.insert(steps.end(), next.steps.begin(), next.steps.end());
      if (may_be_empty) Unite(first, next.first);
      may_be_empty &= next.may_be_empty;
    }
  };

  static void Unite(ByteSet& set, const ByteSet& other) {
    std::ranges::transform(set, other, set.begin(), std::logical_or());
  }
  static ByteSet Inverse(ByteSet set) {
    std::ranges::transform(set, set.begin(), std::logical_not());
    return set;
  }
  template <class Test>
  static ByteSet BytesWhere(Test test) {
    ByteSet set;
    for (size_t byte = 0; byte < set.size(); ++byte) set[byte] = test(static_cast<char>(byte));
    return set;
  }
  static ByteSet InBothCases(const ByteSet& set, Flags flags) {
    if (!flags.ignores_case) return set;
    return BytesWhere([&](char c) { return set[c] || (IsLetter(c) && set[c ^ ' ']); });
  }
  static Subpattern Single(const Step& step) { return {{step}}; }
  static Subpattern OneOf(const ByteSet& set) {
    return {{{.kind = Kind::kRun, .set = set}}, set, false};
  }

  bool Take(Text token) {
    const bool is_there = rest_.starts_with(token);
    if (is_there) rest_.remove_prefix(token.size());
    return is_there;
  }
  char TakeByte() {
    is_unsupported_ |= rest_.empty();
    if (rest_.empty()) return '\0';
    const char c = rest_[0];
    rest_.remove_prefix(1);
    return c;
  }

  Subpattern Alternatives(Flags flags, int depth) {
    Subpattern first;
    is_unsupported_ |= depth > kMaxDepth;
    while (!is_unsupported_ && !rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      first.Append(Repeated(Atom(flags, depth)));
      is_unsupported_ |= first.steps.size() > kMaxSteps;
    }
    if (is_unsupported_ || !Take("|")) return first;
    const Subpattern others = Alternatives(flags, depth + 1);
    Subpattern either = Single({.kind = Kind::kFork, .target = first.size() + 2});
    either.Append(first);
    either.steps.push_back({.kind = Kind::kJump, .target = others.size() + 1});
    either.steps.insert(either.steps.end(), others.steps.begin(), others.steps.end());
    Unite(either.first, others.first);
    either.may_be_empty |= others.may_be_empty;
    return either;
  }

  Subpattern Atom(Flags flags, int depth) {
    if (Take("(")) return Group(flags, depth);
    if (Take("[")) return OneOf(Class(flags));
    if (Take("^") || Take("\\A")) return Single({Kind::kBegin});
    if (Take("$") || Take("\\z")) return Single({Kind::kEnd});
    if (Take("\\b")) return Single({Kind::kBoundary});
    if (Take("\\B")) return Single({Kind::kNoBoundary});
    if (Take(".")) {
      return OneOf(BytesWhere([&](char c) { return c != '\n' || flags.dot_takes_newline; }));
    }
    if (const std::optional<ByteSet> named = NamedClass()) return OneOf(*named);
    is_unsupported_ |= Text("*+?{").find(rest_[0]) != Text::npos;
    const char literal = Literal();
    Subpattern one = OneOf(InBothCases(BytesWhere([=](char c) { return c == literal; }), flags));
    if (!flags.ignores_case || !IsLetter(literal)) one.steps[0].literal = literal;
    return one;
  }

  Subpattern Group(Flags flags, int depth) {
    bool captures = true;
    if (Take("?P<")) {
      rest_.remove_prefix(rest_.find('>') + 1);
    } else if (Take("?")) {
      captures = false;
      flags.ignores_case |= Take("i");
      flags.dot_takes_newline |= Take("s");
      is_unsupported_ |= !Take(":");
    }
    const int bound = static_cast<int>(2 * program_.groups_);
    if (captures) ++program_.groups_;
    Subpattern inner = Alternatives(flags, depth + 1);
    is_unsupported_ |= !Take(")");
    if (!captures) return inner;
    inner.steps.insert(inner.steps.begin(), {.kind = Kind::kSave, .target = bound});
    inner.steps.push_back({.kind = Kind::kSave, .target = bound + 1});
    return inner;
  }

  std::optional<ByteSet> NamedClass() {
    if (rest_.size() < 2 || rest_[0] != '\\') return std::nullopt;
    const char name = rest_[1];
    if (Text("dwsDWS").find(name) == Text::npos) return std::nullopt;
    rest_.remove_prefix(2);
    const ByteSet set = BytesWhere([lower = name | ' '](char c) {
      if (lower == 's') return Text("\t\n\f\r ").find(c) != Text::npos;
      return lower == 'd' ? IsDigit(c) : IsWordCharacter(c);
    });
    return name < 'a' ? Inverse(set) : set;
  }

  char Literal() {
    if (!Take("\\")) return TakeByte();
    const char c = TakeByte();
    const size_t control = Text("ntrf").find(c);
    is_unsupported_ |= control == Text::npos && (IsLetter(c) || IsDigit(c));
    return control == Text::npos ? c : "\n\t\r\f"[control];
  }

  ByteSet Class(Flags flags) {
    const bool is_negated = Take("^");
    ByteSet set{};
    do {
      is_unsupported_ |= rest_.starts_with("[:");
      if (const std::optional<ByteSet> named = NamedClass()) {
        Unite(set, *named);
        is_unsupported_ |= rest_.starts_with('-') && !rest_.starts_with("-]");
        continue;
      }
      const char low = Literal();
      char high = low;
      if (rest_.starts_with('-') && !rest_.starts_with("-]")) {
        rest_.remove_prefix(1);
        high = Literal();
      }
      Unite(set, BytesWhere([=](char c) { return c >= low && c <= high; }));
    } while (!is_unsupported_ && !Take("]"));
    set = InBothCases(set, flags);
    return is_negated ? Inverse(set) : set;
  }

  uint32_t Count() {
    const size_t digits = std::min(rest_.find_first_not_of("0123456789"), rest_.size());
    is_unsupported_ |= digits == 0 || digits > 4 || (digits > 1 && rest_[0] == '0');
    const uint32_t count = FromChars<uint32_t>(rest_.substr(0, digits)).value_or(0);
    rest_.remove_prefix(digits);
    return count;
  }

  std::optional<std::pair<uint32_t, uint32_t>> Quantifier() {
    if (Take("*")) return {{0, kUnbounded}};
    if (Take("+")) return {{1, kUnbounded}};
    if (Take("?")) return {{0, 1}};
    if (!Take("{")) return std::nullopt;
    const uint32_t least = Count();
    uint32_t most = least;
    if (Take(",")) most = rest_.starts_with('}') ? kUnbounded : Count();
    is_unsupported_ |= !Take("}");
    return {{least, most}};
  }

  Subpattern Repeated(Subpattern body) {
    const auto counts = Quantifier();
    if (!counts) return body;
    const auto [least, most] = *counts;
    const bool is_greedy = !Take("?");
    const size_t copies = most == kUnbounded ? least + 1 : most;
    is_unsupported_ |= body.may_be_empty;
    if (is_unsupported_) return body;
    Step& only = body.steps[0];
    if (body.size() == 1 && only.least == 1 && only.most == 1) {
      only = {Kind::kRun, is_greedy, 0, least, most, only.set};
      body.may_be_empty = least == 0;
      return body;
    }
    is_unsupported_ |= copies * body.steps.size() > kMaxSteps;
    Subpattern all{.first = body.first, .may_be_empty = least == 0};
    for (size_t copy = 0; copy < copies && !is_unsupported_; ++copy) {
      // Skipping one optional copy skips all that follow it.
      const int skipped =
          static_cast<int>(copies - copy) * (body.size() + 1) + (most == kUnbounded ? 1 : 0);
      if (copy >= least) all.steps.push_back({Kind::kFork, is_greedy, skipped});
      all.steps.insert(all.steps.end(), body.steps.begin(), body.steps.end());
    }
    if (most == kUnbounded) all.steps.push_back({.kind = Kind::kJump, .target = -body.size() - 1});
    return all;
  }

  Text rest_;
  Backtracker program_;
  bool is_unsupported_ = false;
};

std::optional<Backtracker> Backtracker::Compile(Text pattern) {
  return BacktrackerCompiler(pattern).Run();
}

std::vector<Backtracker::Words> Backtracker::RequiredWords() const {
  if (steps_[0].kind == Step::Kind::kBegin) return {};
  return RequiredWords(0, steps_.size());
}

std::vector<Backtracker::Words> Backtracker::RequiredWords(size_t begin, size_t end) const {
  // Shorter words are in most texts.
  constexpr size_t kMinWordSize = 3;
  std::vector<Words> required;
  std::string word;
  const auto end_word = [&] {
    if (word.size() >= kMinWordSize) required.push_back({word});
    word.clear();
  };
  for (size_t at = begin; at < end; ++at) {
    const Step& step = steps_[at];
    if (step.literal != 0) word += step.literal;
    if (step.literal != 0 || step.kind == Step::Kind::kSave) continue;
    end_word();
    if (step.kind != Step::Kind::kFork) continue;
    // What a fork can skip is either optional, or an alternative that ends by jumping over the
    // rest.
    const size_t last = at + step.target - 1;
    const bool has_others = steps_[last].kind == Step::Kind::kJump && steps_[last].target > 1;
    const size_t after = last + (has_others ? steps_[last].target : 1);
    if (has_others) {
      std::vector<Words> first = RequiredWords(at + 1, last);
      const std::vector<Words> others = RequiredWords(last + 1, after);
      if (!first.empty() && !others.empty()) {
        first[0].insert(first[0].end(), others[0].begin(), others[0].end());
        required.push_back(std::move(first[0]));
      }
    }
    at = after - 1;
  }
  end_word();
  return required;
}

bool Backtracker::Search::Open(Text text) {
  // The budget is about what RE2 would cost. The stack of choices grows with the steps taken, so
  // the budget also has a fixed limit.
  constexpr ptrdiff_t kStepsPerByte = 32;
  constexpr ptrdiff_t kMaxSteps = 1 << 20;
  text_ = text;
  steps_left_ = std::min(kMaxSteps, kStepsPerByte * (std::ssize(text) + 8));
  return IsAscii(text);
}

Backtracker::Outcome Backtracker::Search::Find(size_t from) {
  const char* const end = text_.data() + text_.size();
  const bool is_anchored = program_.steps_[0].kind == Step::Kind::kBegin;
  std::ranges::fill(bounds_, nullptr);
  for (const char* at = text_.data() + from; at <= end; ++at) {
    const bool may_begin = program_.may_match_empty_ || (at != end && program_.first_bytes_[*at]);
    if (may_begin && MatchAt(at)) return Outcome::kMatch;
    if (steps_left_ < 0) return Outcome::kGaveUp;
    if (is_anchored) break;
  }
  return Outcome::kNoMatch;
}

Text Backtracker::Search::Group(size_t group) const {
  return bounds_[2 * group] != nullptr ? Text(bounds_[2 * group], bounds_[2 * group + 1]) : Text();
}

bool Backtracker::Search::IsBoundary(const char* at) const {
  const bool follows_word = at != text_.data() && IsWordCharacter(at[-1]);
  return follows_word != (at != text_.data() + text_.size() && IsWordCharacter(*at));
}

// Consumes the most bytes that a greedy run can, or the fewest for a lazy one, and pushes a choice
// from which backtracking tries the other lengths.
inline bool Backtracker::Search::TakeRun(const Step* step, const char*& at) {
  const size_t room = std::min<size_t>(text_.data() + text_.size() - at, step->most);
  const char* const furthest = at + room;
  const char* const stop = at + (step->is_greedy ? room : std::min<size_t>(room, step->least));
  const char* const first = at;
  while (at != stop && step->set[*at]) ++at;
  steps_left_ -= at - first;
  if (at - first < static_cast<ptrdiff_t>(step->least)) return false;
  const char* const limit = step->is_greedy ? first + step->least : furthest;
  if (at != limit) choices_.push_back({step, at, limit});
  return true;
}

// Resumes at the latest untried alternative. Returns false if there is none.
inline bool Backtracker::Search::Backtrack(const Step*& step, const char*& at) {
  for (; !choices_.empty(); choices_.pop_back()) {
    Choice& choice = choices_.back();
    const Step& made = *choice.step;
    if (made.kind == Step::Kind::kSave) {
      bounds_[made.target] = choice.at;
      continue;
    }
    if (made.kind == Step::Kind::kFork) {
      step = &made + (made.is_greedy ? made.target : 1);
      at = choice.at;
      choices_.pop_back();
      return true;
    }
    if (choice.at == choice.limit || (!made.is_greedy && !made.set[*choice.at])) continue;
    choice.at += made.is_greedy ? -1 : 1;
    step = &made + 1;
    at = choice.at;
    return true;
  }
  return false;
}

bool Backtracker::Search::MatchAt(const char* at) {
  choices_.clear();
  bounds_[0] = at;
  for (const Step* step = program_.steps_.data(); steps_left_ >= 0; --steps_left_) {
    bool holds = true;
    int advance = 1;
    switch (step->kind) {
      case Step::Kind::kRun:
        holds = TakeRun(step, at);
        break;
      case Step::Kind::kFork:
        choices_.push_back({step, at});
        advance = step->is_greedy ? 1 : step->target;
        break;
      case Step::Kind::kJump:
        advance = step->target;
        break;
      case Step::Kind::kSave:
        choices_.push_back({step, bounds_[step->target]});
        bounds_[step->target] = at;
        break;
      case Step::Kind::kBegin:
        holds = at == text_.data();
        break;
      case Step::Kind::kEnd:
        holds = at == text_.data() + text_.size();
        break;
      case Step::Kind::kBoundary:
      case Step::Kind::kNoBoundary:
        holds = IsBoundary(at) == (step->kind == Step::Kind::kBoundary);
        break;
      case Step::Kind::kAccept:
        bounds_[1] = at;
        return true;
    }
    step += advance;
    if (holds) continue;
    if (!Backtrack(step, at)) break;
  }
  return false;
}

}  // namespace tammar::internal
