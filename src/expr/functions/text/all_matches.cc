// Arrow has no function that lists all matches, but it can replace them all. So each match is
// replaced by itself and its groups between delimiters, and the result is split at the delimiters.
// With | for the delimiter and the pattern (\d)\d:
//
//   a12b34c   ->   a|12|1|b|34|3|c
//
// A replacement skips an empty match that directly follows another match, so those are added back.
#include "expr/functions/text/all_matches.h"

#include "core/builder.h"
#include "core/value.h"
#include "expr/scanner.h"

namespace tammar::internal {
namespace {

// No UTF-8 text holds this byte.
constexpr char kDelimiter = '\xFF';

// One of each kind of character that ^, $ and \b tell apart.
constexpr Text kNeighbours = "a\n ";

size_t KindOfNeighbour(char c) {
  if (IsWordCharacter(c)) return 0;
  return c == '\n' ? 1 : 2;
}

}  // namespace

MatchFinder::MatchFinder(Regex regex, std::vector<size_t> groups)
    : regex_(std::move(regex)), groups_(std::move(groups)) {
  for (const size_t group : groups_) {
    if (group > 9) Fail(Fault::kQuery, "only the first 9 groups of every match can be extracted");
    may_be_empty_.push_back(regex_.MayBeEmpty(group));
  }
  // The end of the text is a fourth kind of what follows.
  for (const Text followers : {kNeighbours, Text()}) {
    ColumnBuilder places(TypeId::kString);
    for (size_t i = 0; i < std::max<size_t>(followers.size(), 1); ++i) {
      for (const char before : kNeighbours) {
        places.Append(Value::String(Cat(before, followers.substr(i, 1))).Repeat(1));
      }
    }
    const Column matches =
        regex_.MatchesBetween(Column(places.Finish()), followers.empty() ? 0 : 1);
    for (size_t i = 0; i < matches.size(); ++i)
      empty_places_.push_back(matches.At<uint8_t>(i) != 0);
  }
}

AllMatches MatchFinder::FindIn(const Column& texts) const {
  std::string replacement = Cat(kDelimiter, "\\0", kDelimiter);
  for (const size_t group : groups_) replacement += Cat('\\', group, kDelimiter);
  return {*this, texts, regex_.ReplaceAll(texts, replacement)};
}

bool MatchFinder::MatchesEmptyAt(Text text, size_t at) const {
  const size_t follower = at < text.size() ? KindOfNeighbour(text[at]) : kNeighbours.size();
  return empty_places_[follower * kNeighbours.size() + KindOfNeighbour(text[at - 1])];
}

std::span<const Text> AllMatches::Of(size_t row) {
  const Text text = texts_.At<StringView>(row).view();
  fields_.clear();
  found_.clear();
  SplitText(delimited_.At<StringView>(row).view(), {&kDelimiter, 1}, fields_);
  const size_t groups = finder_.groups_.size();
  const size_t stride = groups + 2;
  size_t at = 0;
  for (size_t i = 0; i + stride < fields_.size(); i += stride) {
    const Text match = text.substr(at + fields_[i].size(), fields_[i + 1].size());
    Append(match, std::span(fields_).subspan(i + 2, groups));
    at += fields_[i].size() + match.size();
    const bool has_next_here = i + 2 * stride < fields_.size() && fields_[i + stride].empty();
    if (!match.empty() && !has_next_here && finder_.MatchesEmptyAt(text, at)) {
      Append(text.substr(at, 0), {});
    }
  }
  return found_;
}

// A group is empty in the delimited text if it took no part, so only its pattern can tell.
void AllMatches::Append(Text match, std::span<const Text> groups) {
  found_.push_back(match);
  for (size_t i = 0; i < finder_.groups_.size(); ++i) {
    const Text group = groups.empty() ? match : groups[i];
    found_.push_back(!group.empty() || finder_.may_be_empty_[i] ? group : Text());
  }
}

}  // namespace tammar::internal
