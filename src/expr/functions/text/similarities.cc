// Distances and similarities between two texts, counted in characters.
#include <numeric>

#include "expr/functions/plain.h"
#include "expr/functions/text/families.h"
#include "expr/functions/text/graphemes.h"

namespace tammar::internal {
namespace {

std::u32string CodesOf(Text text) {
  std::u32string codes;
  codes.reserve(text.size());
  while (!text.empty()) codes += static_cast<char32_t>(DecodeCharacter(TakeCharacter(text)));
  return codes;
}

int64_t EditDistance(Text first, Text second) {
  const std::u32string columns = CodesOf(second);
  std::vector<int64_t> costs(columns.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char32_t code : CodesOf(first)) {
    int64_t diagonal = costs[0];
    ++costs[0];
    for (size_t i = 0; i < columns.size(); ++i) {
      const int64_t replaced = diagonal + (code != columns[i]);
      diagonal = costs[i + 1];
      costs[i + 1] = std::min({replaced, costs[i] + 1, costs[i + 1] + 1});
    }
  }
  return costs.back();
}

// The Damerau-Levenshtein distance. A swap of two neighbours is one edit, and characters may be
// inserted or deleted between them. An optimal solution never needs a swap with edits between the
// characters in both texts, so three rows of the table are enough.
int64_t EditDistanceWithSwaps(Text first, Text second) {
  constexpr int64_t kNever = INT32_MAX;
  const std::u32string a = CodesOf(first);
  const std::u32string b = CodesOf(second);
  const int64_t width = std::ssize(b);
  std::vector<int64_t> row(width + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<int64_t> above(width + 1, kNever);
  std::vector<int64_t> two_above(width + 1, kNever);
  // For each column, the cost of a swap that starts at its last match, less that match's row.
  std::vector<int64_t> down(width + 1, kNever);
  for (int64_t i = 1; i <= std::ssize(a); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    // The cost of a swap that starts at the last match in this row, less that match's column.
    int64_t across = kNever;
    for (int64_t j = 1; j <= width; ++j) {
      const bool matches = a[i - 1] == b[j - 1];
      row[j] = std::min({above[j - 1] + !matches, above[j] + 1, row[j - 1] + 1});
      if (j > 1 && a[i - 1] == b[j - 2]) row[j] = std::min(row[j], down[j] + i);
      if (i > 1 && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], across + j);
      if (!matches) continue;
      if (j > 1) down[j] = above[j - 2] - i;
      across = two_above[j - 1] - j;
    }
  }
  return row.back();
}

int64_t CountMismatches(Text first, Text second) {
  const std::u32string a = CodesOf(first);
  const std::u32string b = CodesOf(second);
  if (a.size() != b.size() || a.empty()) {
    Fail(Fault::kData, "hamming takes two strings of one length, which is not 0");
  }
  return std::transform_reduce(a.begin(), a.end(), b.begin(), int64_t{0}, std::plus(),
                               std::not_equal_to());
}

std::u32string DistinctCodesOf(Text text) {
  std::u32string codes = CodesOf(text);
  std::ranges::sort(codes);
  codes.erase(std::unique(codes.begin(), codes.end()), codes.end());
  return codes;
}

double Jaccard(Text first, Text second) {
  if (first.empty() || second.empty()) Fail(Fault::kData, "jaccard takes no empty string");
  const std::u32string a = DistinctCodesOf(first);
  const std::u32string b = DistinctCodesOf(second);
  std::u32string shared;
  std::ranges::set_intersection(a, b, std::back_inserter(shared));
  return static_cast<double>(shared.size()) /
         static_cast<double>(a.size() + b.size() - shared.size());
}

double JaroOfCodes(const std::u32string& a, const std::u32string& b) {
  const size_t reach = std::max<size_t>(std::max(a.size(), b.size()) / 2, 1) - 1;
  std::vector<uint8_t> is_taken(a.size());
  std::u32string matched;
  for (size_t j = 0; j < b.size(); ++j) {
    for (size_t i = j - std::min(j, reach); i < std::min(a.size(), j + reach + 1); ++i) {
      if (is_taken[i] != 0 || a[i] != b[j]) continue;
      is_taken[i] = 1;
      matched += b[j];
      break;
    }
  }
  if (matched.empty()) return 0;
  size_t misplaced = 0;
  for (size_t i = 0, next = 0; i < a.size(); ++i) {
    if (is_taken[i] == 0) continue;
    misplaced += a[i] != matched[next];
    ++next;
  }
  const size_t in_order = matched.size() - misplaced / 2;
  const auto share = [](size_t part, size_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  return (share(matched.size(), a.size()) + share(matched.size(), b.size()) +
          share(in_order, matched.size())) /
         3;
}

double Jaro(Text first, Text second) { return JaroOfCodes(CodesOf(first), CodesOf(second)); }

// Texts that are alike already gain by a common start of up to four characters.
double JaroWinkler(Text first, Text second) {
  const std::u32string a = CodesOf(first);
  const std::u32string b = CodesOf(second);
  const double score = JaroOfCodes(a, b);
  const auto prefix = std::min<int64_t>(std::ranges::mismatch(a, b).in1 - a.begin(), 4);
  return score > 0.7 ? score + static_cast<double>(prefix) * 0.1 * (1 - score) : score;
}

template <double (*kScore)(Text, Text)>
double ScoreFrom(Text first, Text second, double least) {
  const double score = kScore(first, second);
  return score >= least ? score : 0;
}

}  // namespace

void AddSimilarities(Registry& registry) {
  AddPlain(registry, "levenshtein editdist3", EditDistance);
  AddPlain(registry, "damerau_levenshtein", EditDistanceWithSwaps);
  AddPlain(registry, "hamming mismatches", CountMismatches, Effect::kMayFail);
  AddPlain(registry, "jaccard", Jaccard, Effect::kMayFail);
  AddPlain(registry, "jaro_similarity", Jaro);
  AddPlain(registry, "jaro_similarity", ScoreFrom<Jaro>);
  AddPlain(registry, "jaro_winkler_similarity", JaroWinkler);
  AddPlain(registry, "jaro_winkler_similarity", ScoreFrom<JaroWinkler>);
}

}  // namespace tammar::internal
