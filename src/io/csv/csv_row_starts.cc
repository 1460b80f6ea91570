#include "io/csv/csv_row_starts.h"

#include <algorithm>

namespace tammar::internal {
namespace {

// Whether `text`, which consists of whole lines, ends inside quotes. It must agree with the
// tokenizer.
bool EndsInQuotes(std::string_view text, const CsvDialect& dialect, bool in_quotes) {
  for (size_t at = 0;;) {
    if (in_quotes) {
      bool has_escapes = false;
      const char* const close = FindClosingQuote(text.substr(at), dialect, has_escapes);
      if (close == nullptr) return true;
      at = close + 1 - text.data();
    }
    const size_t quote = text.find(*dialect.quote, at);
    if (quote == std::string_view::npos) return false;
    in_quotes = false;
    if (dialect.comment) {
      const std::string_view before = text.substr(at, quote - at);
      if (before.find(*dialect.comment, before.find_last_of("\r\n") + 1) !=
          std::string_view::npos) {
        at = std::min(text.find_first_of("\r\n", quote), text.size());
        continue;
      }
    }
    size_t field = quote;
    while (dialect.padded && field > 0 && text[field - 1] == ' ') --field;
    in_quotes = field == 0 || text[field - 1] == dialect.separator || IsLineBreak(text[field - 1]);
    at = quote + 1;
  }
}

// The backward search. `known` is an earlier line and whether that begins inside quotes. `flipped`
// tells whether the blocks seen so far invert the state that they begin with.
bool BeginsInQuotes(TextReader& reader, const CsvDialect& dialect, int64_t line,
                    std::pair<int64_t, bool> known, size_t longest_row) {
  constexpr int64_t kFirstStep = 1024;
  constexpr int64_t kLargestStep = int64_t{128} << 10;
  Buffer buffer;
  bool flipped = false;
  size_t unclosed = 0;
  for (int64_t step = kFirstStep; line > known.first;) {
    const int64_t from = std::max(known.first, line - step);
    char* bytes = buffer.Scratch<char>(line - from);
    std::string_view text(bytes, reader.Read(from, line - from, bytes));
    if (from > known.first) text.remove_prefix(std::min(FindLineStart(text), text.size()));
    // A line past the limit fails the scan in the range where its row begins.
    if (text.empty() && static_cast<size_t>(step) > longest_row) return flipped;
    if (text.empty() || step < kLargestStep) step *= 2;
    const bool from_outside = EndsInQuotes(text, dialect, false);
    flipped = flipped != from_outside;
    bool has_escapes = false;
    unclosed = FindClosingQuote(text, dialect, has_escapes) != nullptr ? 0 : unclosed + text.size();
    if (from_outside == EndsInQuotes(text, dialect, true) || unclosed > longest_row) return flipped;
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
    in_quotes = EndsInQuotes(window.text().substr(0, size), dialect, true);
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
