// Finds the first row of a byte range, so that one CSV file can be read by many threads or
// workers.
//
// A file is cut at fixed offsets, and each range owns the rows that begin in it. Its reader skips
// to the next line break. But a quoted field may hold line breaks, so it must know whether that
// line begins inside quotes:
//
//   1,"first line          outside: a row begins
//   2,second line",x       inside: this looks like a row, and is none
//   3,plain,y              outside: a row begins
//
// Reading from the start of the file would tell, but serially, and a guess could be wrong. So the
// reader goes backwards, a block of lines at a time. It tokenizes each block twice: as if it began
// outside quotes, and as if it began inside. If the two runs end in the same state, that is the
// state after the block, whatever came before. The second line above ends outside either way, since
// its quote is stray text in one run and closes the field in the other. If the runs end
// differently, the block just keeps or flips the state, and the search goes on.
//
// The search also ends at a line whose state is already known, and after more text without a
// closing quote than any row may have. The result is exact, and does not depend on the order in
// which the ranges are read.
#pragma once

#include <map>
#include <mutex>

#include "io/csv/csv_tokenizer.h"

namespace tammar::internal {

/// Remembers the lines of one file whose state is known. They only shorten the search. Thread-safe.
class CsvRowStarts {
 public:
  /// Records that a row begins at `offset`.
  void Add(int64_t offset) { Add(offset, false); }

  /// Moves `window`, which is one byte before its range, to the first row that begins in the range.
  /// Returns false if there is none. `first_row` is where the file's rows begin. With a
  /// `longest_row` below kMaxRowBytes the answer is a guess, which is good for sampling only.
  bool Seek(TextWindow& window, TextReader& reader, const CsvDialect& dialect, int64_t first_row,
            size_t longest_row);

 private:
  void Add(int64_t line, bool in_quotes);
  std::pair<int64_t, bool> NearestKnown(int64_t line, int64_t first_row);

  std::mutex mutex_;
  std::map<int64_t, bool> in_quotes_;
};

}  // namespace tammar::internal
