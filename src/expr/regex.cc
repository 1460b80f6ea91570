#include "expr/regex.h"

#include <numeric>

#include "core/builder.h"
#include "core/value.h"
#include "expr/arrow_call.h"
#include "expr/kernel.h"
#include "expr/nested.h"
#include "expr/scanner.h"
#include "expr/text_search.h"

namespace tammar::internal {
namespace {

bool MatchesEmpty(const std::string& pattern) {
  return MatchRegex(Value::String("").Repeat(1), pattern).At<uint8_t>(0) != 0;
}

// The length of the character class with which `rest` begins.
size_t ClassSize(Text rest) {
  size_t at = rest.starts_with("[^") ? 2 : 1;
  for (const size_t first = at; at < rest.size() && (rest[at] != ']' || at == first); ++at) {
    if (rest[at] == '\\') {
      ++at;
    } else if (rest.substr(at).starts_with("[:") && rest.find(":]", at + 2) != Text::npos) {
      at = rest.find(":]", at + 2) + 1;
    }
  }
  return at + 1;
}

Backtracker::Outcome FindFirst(Backtracker::Search& search, Text text) {
  if (!search.Open(text)) return Backtracker::Outcome::kGaveUp;
  return search.Find(0);
}

// Returns the rows of `texts` that hold any of the `words`.
IndicesPtr RowsWithAny(const Vector& texts, const Backtracker::Words& words) {
  Buffer any = Buffer::Zeroed(texts.size());
  Buffer found(texts.size());
  const std::span holds_any(any.as<uint8_t>(), texts.size());
  for (const std::string& word : words) {
    FindInEach({texts.values<StringView>(), texts.size()}, word, found.as<uint8_t>());
    std::ranges::transform(holds_any, std::span(found.as<uint8_t>(), texts.size()),
                           holds_any.begin(), std::bit_or());
  }
  return Indices::FromMask(holds_any.data(), texts.size());
}

}  // namespace

std::string EscapeRegex(Text text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_plain = IsWordCharacter(c) || (c & 0x80) != 0;
    escaped += c == 0 ? "\\x00" : Cat(is_plain ? "" : "\\", c);
  }
  return escaped;
}

ReplacementSize::ReplacementSize(Text replacement) {
  for (size_t i = 0; i < replacement.size(); ++i) {
    const bool is_escape = replacement[i] == '\\' && i + 1 < replacement.size();
    if (is_escape) ++i;
    if (is_escape && IsDigit(replacement[i])) {
      ++group_uses[replacement[i] - '0'];
    } else {
      ++literal_bytes;
    }
  }
}

Regex::Regex(const std::string& pattern, Text options) : options_(options) {
  bool ignores_case = false;
  bool dot_takes_newline = false;
  bool is_literal = false;
  for (const char option : options) {
    if (Text("cilmnpsgk \t\n").find(option) == Text::npos) {
      Fail(Fault::kQuery, "a regular expression has the options cilmnpsgk, not '", options, '\'');
    }
    if (option == 'c' || option == 'i') ignores_case = option == 'i';
    if (Text("mnps").find(option) != Text::npos) dot_takes_newline = option == 's';
    is_literal |= option == 'l';
  }
  const std::string body = is_literal ? EscapeRegex(pattern) : pattern;
  // Compiling the pattern before it is rewritten makes an error quote what the user wrote.
  MatchesEmpty(body);
  pattern_ = Cat("(?", ignores_case ? "i" : "", dot_takes_newline ? "s" : "", ':');
  AppendWithNamedGroups(body);
  pattern_ += ')';
  if (std::optional<Backtracker> compiled = Backtracker::Compile(pattern_)) {
    backtracker_ = std::make_shared<const Backtracker>(*std::move(compiled));
    constexpr size_t kMaxWordSearches = 6;
    size_t searches_left = kMaxWordSearches;
    for (Backtracker::Words& words : backtracker_->RequiredWords()) {
      if (words.size() > searches_left) continue;
      searches_left -= words.size();
      required_words_.push_back(std::move(words));
    }
  }
}

// Appends `rest` to `pattern_`, with its capturing groups named g1, g2 and so on.
void Regex::AppendWithNamedGroups(Text rest) {
  struct Open {
    size_t group = 0;  // 0 if it captures nothing.
    size_t start = 0;
  };
  std::vector<Open> open;
  while (!rest.empty()) {
    size_t size = rest[0] == '\\' ? 2 : (rest[0] == '[' ? ClassSize(rest) : 1);
    const bool is_named = rest.starts_with("(?P<") || rest.starts_with("(?<");
    if (rest.starts_with("\\Q")) {
      const size_t end = std::min(rest.find("\\E", 2), rest.size());
      pattern_ += EscapeRegex(rest.substr(2, end - 2));
      size = end + 2;
    } else if (is_named || (rest[0] == '(' && !rest.starts_with("(?"))) {
      groups_.emplace_back();
      pattern_ += Cat("(?P<g", groups_.size(), '>');
      open.push_back({groups_.size(), pattern_.size()});
      if (is_named) size = rest.find('>') + 1;
    } else {
      if (rest[0] == '(') open.emplace_back();
      if (rest[0] == ')') {
        TAMMAR_CHECK(!open.empty());
        if (open.back().group > 0)
          groups_[open.back().group - 1] = pattern_.substr(open.back().start);
        open.pop_back();
      }
      pattern_ += rest.substr(0, size);
    }
    rest.remove_prefix(std::min(size, rest.size()));
  }
}

bool Regex::MayBeEmpty(size_t group) const {
  return group == 0 || MatchesEmpty(groups_[group - 1]);
}

Column Regex::Matches(const Column& text, bool whole) const {
  if (whole) return MatchRegex(text, Cat('^', pattern_, '$'));
  // A search for a word takes about a tenth of RE2's time, so a few can spare it most texts.
  IndicesPtr rows;
  for (const Backtracker::Words& words : required_words_) {
    const IndicesPtr found = RowsWithAny(*(rows ? text.Select(rows) : text).Flat(), words);
    rows = rows ? rows->Take(*found) : found;
  }
  if (!rows || rows->size() == text.size()) return MatchRegex(text, pattern_);
  const auto out = MakeResult(TypeId::kBool, {&text, 1});
  for (size_t row = 0; row < text.size(); ++row) StoreRow(*out, row, false);
  if (rows->size() == 0) return Column(out);
  const Column matched = MatchRegex(text.Select(rows), pattern_);
  for (size_t i = 0; i < rows->size(); ++i) StoreRow(*out, (*rows)[i], matched.At<uint8_t>(i) != 0);
  return Column(out);
}

Column Regex::MatchesBetween(const Column& text, int after) const {
  return MatchRegex(text, Cat("^(?s:.)", pattern_, "(?s:.{", after, "})$"));
}

FirstMatches Regex::Locate(const Column& text, size_t count) const {
  using enum Backtracker::Outcome;
  FirstMatches matches;
  matches.texts_ = text;
  matches.count_ = std::min(count, groups_.size() + 1);
  matches.groups_.resize(text.size() * matches.count_);
  std::optional<Backtracker::Search> search;
  if (backtracker_) search.emplace(*backtracker_);
  std::vector<uint32_t> rows_for_re2;
  for (uint32_t row = 0; row < text.size(); ++row) {
    if (!text.IsValid(row)) continue;
    const Backtracker::Outcome outcome =
        search ? FindFirst(*search, text.At<StringView>(row).view()) : kGaveUp;
    if (outcome == kGaveUp) rows_for_re2.push_back(row);
    for (size_t group = 0; outcome == kMatch && group < matches.count_; ++group) {
      matches.groups_[row * matches.count_ + group] = search->Group(group);
    }
  }
  if (!rows_for_re2.empty()) LocateWithArrow(Indices::Copy(rows_for_re2), matches);
  return matches;
}

void Regex::LocateWithArrow(const IndicesPtr& rows, FirstMatches& matches) const {
  const Column located = LocateRegex(matches.texts_.Select(rows), Cat("(?P<g0>", pattern_, ')'));
  for (size_t group = 0; group < matches.count_; ++group) {
    const Column spans = StructField(located, group);
    const Column numbers = SplitLists(spans).items;  // An offset and a size for each row.
    for (size_t i = 0; i < rows->size(); ++i) {
      if (!spans.IsValid(i)) continue;
      const Text text = matches.texts_.At<StringView>((*rows)[i]).view();
      matches.groups_[(*rows)[i] * matches.count_ + group] =
          text.substr(numbers.At<int32_t>(2 * i), numbers.At<int32_t>(2 * i + 1));
    }
  }
}

// No match is empty, so each search begins where the match before has ended.
Column Regex::ReplaceByBacktracking(const Column& text, const std::string& replacement) const {
  using enum Backtracker::Outcome;
  Backtracker::Search search(*backtracker_);
  const auto out = MakeResult(TypeId::kString, {&text, 1});
  std::vector<uint32_t> rows_for_re2;
  std::string result;
  for (uint32_t row = 0; row < text.size(); ++row) {
    const Text whole = text.IsValid(row) ? text.At<StringView>(row).view() : "";
    result.clear();
    size_t done = 0;
    Backtracker::Outcome outcome = FindFirst(search, whole);
    for (; outcome == kMatch; outcome = search.Find(done)) {
      const Text match = search.Group(0);
      result.append(whole.substr(done, match.data() - whole.data() - done));
      AppendReplacement(replacement, [&](size_t group) { return search.Group(group); }, result);
      done = match.data() + match.size() - whole.data();
    }
    if (outcome == kGaveUp) rows_for_re2.push_back(row);
    if (done == 0) {
      StoreRow(*out, row, whole);
    } else {
      result.append(whole, done);
      StoreRow(*out, row, result);
    }
  }
  if (rows_for_re2.empty()) return Column(out);
  const Column others =
      ReplaceRegex(text.Select(Indices::Copy(rows_for_re2)), pattern_, replacement);
  for (size_t i = 0; i < rows_for_re2.size(); ++i)
    StoreRow(*out, rows_for_re2[i], others.At<StringView>(i));
  out->Retain(others.vector());
  return Column(out);
}

void Regex::CheckReplacement(const std::string& replacement) const {
  ReplaceRegex(Value::String("").Repeat(1), pattern_, replacement);
}

Column Regex::ReplaceAll(const Column& text, const std::string& replacement) const {
  const ReplacementSize size(replacement);
  // At worst there is a match at each byte and at the end, and each group takes all of it.
  Int128 bytes = 0;
  for (size_t row = 0; row < text.size(); ++row) bytes += text.At<StringView>(row).size();
  const Int128 most =
      (bytes + text.size()) * size.literal_bytes +
      bytes * std::reduce(size.group_uses.begin(), size.group_uses.end(), size_t{1});
  if (most <= StringHeap::kMaxStringBytes) {
    const bool backtracks = backtracker_ && !backtracker_->may_match_empty();
    return backtracks ? ReplaceByBacktracking(text, replacement)
                      : ReplaceRegex(text, pattern_, replacement);
  }
  if (text.size() == 1) {
    CheckReplacedSize(text, size);
    return ReplaceRegex(text, pattern_, replacement);
  }
  // Arrow's limit is for all the rows together.
  const size_t half = text.size() / 2;
  ColumnBuilder halves(text.type());
  halves.Append(ReplaceAll(text.Slice(0, half), replacement));
  halves.Append(ReplaceAll(text.Slice(half, text.size() - half), replacement));
  return Column(halves.Finish());
}

// Computes the size of the result from a few cheap replacements, which reveal the number of matches
// and the total length of each group.
void Regex::CheckReplacedSize(const Column& text, const ReplacementSize& size) const {
  const auto size_with = [&](const std::string& replacement) -> Int128 {
    return ReplaceRegex(text, pattern_, replacement).At<StringView>(0).size();
  };
  const Int128 unmatched = size_with("");
  Int128 total = unmatched;
  if (size.literal_bytes > 0) total += (size_with("x") - unmatched) * size.literal_bytes;
  for (size_t group = 0; group < size.group_uses.size(); ++group) {
    const size_t uses = size.group_uses[group];
    if (uses > 0) total += (size_with(Cat('\\', group)) - unmatched) * uses;
  }
  CheckTextSize(total);
}

}  // namespace tammar::internal
