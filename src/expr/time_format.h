#pragma once

#include <array>
#include <vector>

#include "expr/calendar.h"
#include "expr/scanner.h"
#include "expr/text.h"

namespace tammar::internal {

/// Whether the UTC offset in `text` has a field of one digit, as +5 and +053 do.
bool IsOddOffset(Text text);

/// A format of strftime and strptime, with DuckDB's percent codes. Immutable.
class TimeFormat {
 public:
  /// A local date and time, with its UTC offset or zone if that is known.
  struct LocalTime {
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
  std::string Write(const LocalTime& local) const;
  /// Returns nullopt if `text` does not match. The result's zone points into `text`.
  std::optional<LocalTime> Read(Text text) const;
  /// Like Read, with the rules for dates in files: more text may follow, a name may be short or
  /// full, and a year must have all its digits, so that 24 is never the year 24.
  std::optional<LocalTime> ReadStart(Scanner& scanner) const;

 private:
  struct Item {
    char code;  // 0 for a literal.
    char literal = 0;
    bool is_padded = true;
    uint8_t digits = 0;  // The width of a number; 0 for a name.
  };

  void Parse(Text format);
  std::optional<LocalTime> Take(Scanner& scanner, bool is_from_file) const;
  void FindFixedLayout();
  std::optional<LocalTime> ReadFixed(Text text) const;

  std::vector<Item> items_;
  bool has_clock_ = false;
  // The fast path: most formats have only numbers from the year to the second, and most texts write
  // each with all its digits. These hold the size of such a text (0 if the format has no fast
  // path), the offset of each number (-1 if it is absent), and the literals in between.
  size_t fixed_size_ = 0;
  std::array<int, 6> starts_{};
  std::vector<std::pair<size_t, char>> literals_;
};

}  // namespace tammar::internal
