#include "io/csv/csv_row_starts.h"

#include <algorithm>

namespace tammar::internal {
namespace {

// What a stretch of text does to the state of being inside quotes.
struct QuoteEffect {
  bool has_odd_run = false;
  bool settles = false;  // The state after it does not depend on the state before.
  bool flips = false;

  bool After(bool in_quotes) const { return (in_quotes && !settles) != flips; }
};

// `text` begins at the start of a line.
QuoteEffect EffectOf(std::string_view text, const CsvDialect& dialect) {
  QuoteEffect effect;
  const char quote = dialect.quote.value_or('"');
  for (size_t run = text.find(quote); run != std::string_view::npos;) {
    const size_t end = std::min(text.find_first_not_of(quote, run), text.size());
    if ((end - run) % 2 == 1) {
      while (dialect.padded && run > 0 && text[run - 1] == ' ') --run;
      const bool may_open =
          run == 0 || text[run - 1] == dialect.separator || IsLineBreak(text[run - 1]);
      effect = {true, effect.settles || !may_open, may_open && !effect.flips};
    }
    run = text.find(quote, end);
  }
  return effect;
}

// `known` is an earlier line and its state.
bool BeginsInQuotes(TextReader& reader, const CsvDialect& dialect, int64_t line,
                    std::pair<int64_t, bool> known, size_t longest_row) {
  constexpr int64_t kLargestStep = int64_t{128} << 10;
  Buffer buffer;
  bool flipped = false;
  size_t without_quotes = 0;
  for (int64_t step = 1024; line > known.first;) {
    const int64_t from = std::max(known.first, line - step);
    char* bytes = buffer.Scratch<char>(line - from);
    std::string_view text(bytes, reader.Read(from, line - from, bytes));
    if (from > known.first) text.remove_prefix(std::min(FindLineStart(text), text.size()));
    // A line past the limit fails the scan in the range where its row begins.
    if (text.empty() && static_cast<size_t>(step) > longest_row) return flipped;
    if (text.empty() || step < kLargestStep) step *= 2;
    const QuoteEffect effect = EffectOf(text, dialect);
    flipped = flipped != effect.flips;
    without_quotes = effect.has_odd_run ? 0 : without_quotes + text.size();
    if (effect.settles || without_quotes > longest_row) return flipped;
    line -= std::ssize(text);
  }
  return flipped != known.second;
}

}  // namespace

bool CsvRowStarts::Seek(TextWindow& window, TextReader& reader, const CsvDialect& dialect,
                        int64_t first_row, size_t longest_row) {
  if (!window.SkipLine()) return false;
  if (!dialect.quote) return true;
  bool in_quotes = BeginsInQuotes(reader, dialect, window.offset(),
                                  NearestKnown(window.offset(), first_row), longest_row);
  Add(window.offset(), in_quotes);
  while (in_quotes) {
    const size_t size = window.PeekLine();
    in_quotes = EffectOf(window.text().substr(0, size), dialect).After(true);
    if (!window.SkipLine()) return false;
  }
  return true;
}

void CsvRowStarts::Add(int64_t line, bool in_quotes) {
  const std::scoped_lock lock(mutex_);
  in_quotes_[line] = in_quotes;
}

std::pair<int64_t, bool> CsvRowStarts::NearestKnown(int64_t line, int64_t first_row) {
  const std::scoped_lock lock(mutex_);
  const auto after = in_quotes_.upper_bound(line);
  if (after == in_quotes_.begin()) return {first_row, false};
  return *std::prev(after);
}

}  // namespace tammar::internal
