// Cuts CSV text into rows and fields, without copying it. Arrow's parser is not used because it
// copies every field, and silently drops the quotes of a field such as "a"b.
#pragma once

#include <vector>

#include "io/text/cells.h"
#include "io/text/text_window.h"

namespace tammar::internal {

inline constexpr size_t kMaxCsvColumns = 100'000;
/// The separators that are detected, the likeliest first.
inline constexpr std::string_view kUsualSeparators = ",\t;|";

/// A quote opens a field only as its first character; elsewhere in an unquoted field it is text.
/// Inside quotes, a quote is written twice or follows the escape. Lines end in LF, CRLF or CR.
struct CsvDialect {
  char separator = ',';
  std::optional<char> quote = '"';
  /// Whether spaces at the start of a field are left out.
  bool padded = false;
  /// It escapes only the quote and itself, and only inside quotes. Elsewhere it is ordinary text.
  /// It must differ from the quote.
  std::optional<char> escape;
  /// Outside quotes, the row ends here, and the rest of the line is left out.
  std::optional<char> comment;
};

/// Returns the closing quote in `text`, which begins inside quotes, or null if there is none. Sets
/// `has_escapes` if it passes a doubled quote or an escape.
const char* FindClosingQuote(std::string_view text, const CsvDialect& dialect, bool& has_escapes);

class CsvTokenizer {
 public:
  enum class Step : uint8_t {
    kRow,
    kEnd,  ///< No whole row is left in the window.
    kOpenQuote,
    kTextAfterQuote,
    kTooManyFields,
  };

  /// `window` must be at the start of a row, and must not be extended while this is in use.
  CsvTokenizer(const TextWindow& window, const CsvDialect& dialect);

  /// Reads the next row. Only kRow and kTextAfterQuote advance past it. A blank line is a row of
  /// one empty field.
  Step Next() { return dialect_.comment ? NextRow<true>() : NextRow<false>(); }
  /// The fields of the last row, none of them null. The window's block holds their text.
  std::span<const Cell> row() const { return {row_.data(), fields_}; }
  /// Whether the last row was a line with only a comment.
  bool is_comment() const { return has_comment_ && fields_ == 1 && IsBare(row_[0]); }
  /// Returns the number of bytes in the rows so far.
  size_t consumed() const { return next_row_ - begin_; }
  /// Throws the error that `step` stands for, in the row at `offset` of the file.
  [[noreturn]] void Reject(Step step, int64_t offset) const;
  /// Returns what follows the line number in that error's message.
  static std::string Describe(Step step);

 private:
  static bool IsBare(const Cell& cell) { return !cell.quoted && Trim(cell.text()).empty(); }

  template <bool kHasComments>
  Step NextRow();
  Step ReadQuoted(const char*& at, Cell& cell);
  Cell Unescape(std::string_view text) const;

  const TextWindow& window_;
  CsvDialect dialect_;
  const char* begin_;
  const char* end_;
  const char* next_row_;
  std::vector<Cell> row_;
  size_t fields_ = 0;
  bool has_comment_ = false;
};

}  // namespace tammar::internal
