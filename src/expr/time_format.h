#pragma once

#include <array>
#include <vector>

#include "expr/calendar.h"
#include "expr/scanner.h"
#include "expr/text.h"

namespace tammar::internal {

/// Whether the offset from UTC that `text` spells has a lone digit, as +5 and +053 do.
bool IsOddOffset(Text text);

/// A format of strftime and strptime, with DuckDB's percent codes. Immutable.
class TimeFormat {
 public:
  /// What clocks show, and where they are if that is known.
  struct Reading {
    int64_t days = 0;
    int64_t nanos = 0;                  ///< Since midnight.
    std::optional<int64_t> utc_offset;  ///< In seconds.
    Text zone;
  };

  /// Throws a query error for an unknown code.
  explicit TimeFormat(Text format);

  bool Has(char code) const;
  /// Whether it has hours.
  bool has_clock() const { return has_clock_; }
  std::string Write(const Reading& reading) const;
  /// Nothing if `text` does not match. The zone points into `text`.
  std::optional<Reading> Read(Text text) const;
  /// As Read, for a file's dates: more text may follow, a name may be short or full, and a year
  /// has all the digits of its code, so that 24 is never the year 24.
  std::optional<Reading> ReadStart(Scanner& scanner) const;

 private:
  struct Item {
    char code;  // 0 for a literal.
    char literal = 0;
    bool is_padded = true;
    uint8_t digits = 0;  // Of a number.
  };

  void Parse(Text format);
  std::optional<Reading> Take(Scanner& scanner, bool is_of_file) const;
  void FindFixedLayout();
  std::optional<Reading> ReadFixed(Text text) const;

  std::vector<Item> items_;
  bool has_clock_ = false;
  // Most formats have only the numbers from the year to the second, and most texts give each all
  // its digits. These are the size of such a text, or 0, and where each number begins, or -1.
  size_t fixed_size_ = 0;
  std::array<int, 6> starts_{};
  std::vector<std::pair<size_t, char>> literals_;
};

}  // namespace tammar::internal
