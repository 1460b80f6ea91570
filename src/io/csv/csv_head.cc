#include "io/csv/csv_head.h"

#include <map>
#include <tuple>

#include "io/csv/csv_layout.h"

namespace tammar::internal {
namespace {

using Step = CsvTokenizer::Step;

constexpr size_t kMaxRows = 200;
constexpr size_t kMinRows = 3;

// The result of reading the first rows in one candidate dialect.
struct Attempt {
  CsvHead head;
  Step stop = Step::kRow;
  int64_t stop_offset = 0;
  size_t bad_rows = 0;
  // Compared in this order, and greater is better: the share of rows of the usual width, whether
  // quotes only enclose fields, the share of numeric cells, and the width.
  std::tuple<double, bool, double, size_t> score;
};

void Score(Attempt& attempt, bool pads) {
  CsvHead& head = attempt.head;
  std::map<size_t, double> rows_of_width;
  double cells = 0;
  double numeric = 0;
  bool has_stray_quote = false;
  for (const HeadRow& row : head.rows) {
    rows_of_width[row.cells.size()] += 1;
    for (const Cell& cell : row.cells) {
      cells += 1;
      has_stray_quote |= !cell.quoted && head.dialect.quote &&
                         cell.text().find(*head.dialect.quote) != std::string_view::npos;
      numeric += LooksNumeric(cell.text()) ? 1 : 0;
    }
  }
  double usual = 0;
  for (const auto& [width, rows] : rows_of_width) {
    if (rows < usual) continue;
    head.width = width;
    usual = rows;
  }
  if (pads && !head.rows.empty()) {
    head.width = rows_of_width.rbegin()->first;
    usual = static_cast<double>(head.rows.size()) - (rows_of_width[1] / 2);
  }
  const bool failed = attempt.stop != Step::kRow && attempt.stop != Step::kEnd;
  const auto rows = static_cast<double>(head.rows.size() + attempt.bad_rows + (failed ? 1 : 0));
  if (head.width > 1) attempt.score = {usual / rows, !has_stray_quote, numeric / cells, head.width};
}

Attempt Try(const TextWindow& window, const CsvOptions& options, char separator, bool padded) {
  const bool rejects = options.on_bad_rows == OnBadRows::kReject;
  const CsvDialect dialect{separator, options.quote, padded,
                           options.escape == options.quote ? std::nullopt : options.escape,
                           options.comment};
  Attempt attempt{{dialect}};
  CsvTokenizer tokenizer(window, dialect);
  int64_t offset = window.offset();
  bool follows_blank = false;
  while (attempt.head.rows.size() + attempt.bad_rows < kMaxRows) {
    attempt.stop = tokenizer.Next();
    const bool skips =
        rejects && attempt.stop == Step::kTextAfterQuote && !attempt.head.rows.empty();
    if (attempt.stop != Step::kRow && !skips) break;
    const std::span<const Cell> row = tokenizer.row();
    const int64_t end = window.offset() + static_cast<int64_t>(tokenizer.consumed());
    const bool is_blank = IsBlankRow(row);
    if (skips) {
      attempt.stop = Step::kRow;
      ++attempt.bad_rows;
    } else if (!is_blank) {
      attempt.head.rows.push_back({{row.begin(), row.end()}, offset, end, follows_blank});
    }
    if (!tokenizer.is_comment()) follows_blank = is_blank;
    offset = end;
  }
  attempt.stop_offset = offset;
  Score(attempt, options.null_padding);
  return attempt;
}

// Whether a space follows every separator of the first row that has any, and of the last row.
bool IsPadded(const CsvHead& head) {
  const auto first =
      std::ranges::find_if(head.rows, [](auto& row) { return row.cells.size() > 1; });
  if (first == head.rows.end()) return false;
  const auto is_padded = [](const HeadRow& row) {
    return std::all_of(row.cells.begin() + 1, row.cells.end(), [](const Cell& cell) {
      return !cell.quoted && (cell.size == 0 || cell.data[0] == ' ');
    });
  };
  return is_padded(*first) && is_padded(head.rows.back());
}

Attempt TryEachSeparator(const TextWindow& window, const CsvOptions& options) {
  if (options.separator) return Try(window, options, *options.separator, false);
  std::optional<Attempt> best;
  for (const char separator : kUsualSeparators) {
    if (separator == options.quote || separator == options.escape || separator == options.comment) {
      continue;
    }
    if (best && window.text().find(separator) == std::string_view::npos) continue;
    Attempt attempt = Try(window, options, separator, false);
    if (IsPadded(attempt.head)) {
      Attempt padded = Try(window, options, separator, true);
      if (std::get<0>(padded.score) >= std::get<0>(attempt.score)) attempt = std::move(padded);
    }
    if (!best || attempt.score > best->score) best = std::move(attempt);
  }
  // R's write.table puts spaces between quoted names.
  if (best->stop == Step::kTextAfterQuote && best->head.rows.empty()) {
    Attempt spaced = Try(window, options, ' ', false);
    if (spaced.head.rows.size() > 1 && std::get<0>(spaced.score) >= 0.5) return spaced;
  }
  return std::move(*best);
}

}  // namespace

CsvHead ReadHead(TextWindow& window, const CsvOptions& options) {
  while (true) {
    const std::string_view text = window.text();
    size_t checked = window.is_last() ? text.size() : text.find_last_of("\r\n") + 1;
    if (RejectsBadBytes(options, window.file())) checked = std::min(checked, FindLineStart(text));
    window.CheckUtf8(checked, kEncodingAdvice);
    Attempt attempt = TryEachSeparator(window, options);
    const size_t rows = attempt.head.rows.size();
    if (attempt.stop != Step::kEnd && rows == 0) {
      CsvTokenizer(window, attempt.head.dialect).Reject(attempt.stop, attempt.stop_offset);
    }
    const bool is_full = rows > 0 && text.size() >= kMaxRowBytes / 2;
    if (attempt.stop != Step::kEnd || rows >= kMinRows || window.is_last() || is_full) {
      return std::move(attempt.head);
    }
    window.Extend();
  }
}

bool LooksNumeric(std::string_view text) {
  return std::ranges::any_of(text, IsDigit) &&
         text.find_first_not_of("0123456789.,+-:/ ") == std::string_view::npos;
}

}  // namespace tammar::internal
