#include "io/csv/csv_rows.h"

namespace tammar::internal {
namespace {

bool HasRightWidth(std::span<const Cell> row, size_t width, const CsvLayout& layout) {
  return row.size() == width ||
         (layout.trailing_separator && row.size() == width + 1 && row.back().size == 0);
}

// A writer that quotes freely does not mean "NA" to be text, so its quotes must not count.
void ForgetQuotes(CsvBlock& block) {
  for (std::vector<Cell>& column : block.columns) {
    for (Cell& cell : column) cell.quoted = false;
  }
}

bool StartsLikeNumber(const Cell& cell) {
  return cell.size > 0 && (IsDigit(cell.data[0]) || cell.data[0] == '-');
}

}  // namespace

bool RepeatsName(std::string_view text, std::string_view name) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return EqualsIgnoringCase(Trim(text), name);
}

std::optional<std::string_view> DescribeStrayRow(const StrayCell& stray, const CsvLayout& layout) {
  if (IsTotalLabel(stray.cell.text())) return "a row of totals";
  if (RepeatsName(stray.cell.text(), layout.names[stray.field])) return "a repeated header";
  if (stray.offset == layout.units_row) return "a row of units";
  return std::nullopt;
}

CsvRows::CsvRows(TextReader& reader, const CsvLayout& layout, const CsvOptions& options,
                 TextRange range, CsvRowStarts& starts, size_t longest_row)
    : layout_(layout),
      options_(options),
      starts_(starts),
      window_(reader, {std::max(range.begin - 1, layout.first_row), range.end}),
      units_row_(layout.units_row.value_or(-1)),
      end_(range.end),
      keeps_empty_rows_(options.null_values.has_value()),
      rejects_(options.on_bad_rows == OnBadRows::kReject) {
  if (range.begin > layout.first_row) {
    is_done_ = !starts.Seek(window_, reader, layout.dialect, layout.first_row, longest_row);
  }
}

void CsvRows::Watch(std::span<const size_t> fields) {
  constexpr int64_t kTailBytes = int64_t{64} << 10;
  if (fields.empty()) return;
  watched_ = fields;
  first_watched_ = fields[0];
  // Where a file that must be decoded ends is not known in advance.
  const TextFile& file = window_.file();
  tail_ = file.is_plain() ? file.stored.size - kTailBytes : 0;
}

// To keep scans fast, one byte rules out most rows: a header or a row of subtotals has a word or
// nothing in the first watched field. Only in the file's tail, where totals are, may it be numbered
// like the others. The test does not depend on the wanted fields or on how the file is split.
inline bool CsvRows::MayBeStray(std::span<const Cell> row, int64_t offset) const {
  if (!StartsLikeNumber(row[first_watched_])) return !watched_.empty();
  return offset >= tail_ || offset == units_row_;
}

void CsvRows::FindStrays(std::span<const Cell> row, int64_t offset, bool quotes_nulls,
                         CsvBlock& block) const {
  const bool has_units = offset == units_row_;
  for (const size_t field : watched_) {
    if (row[field].size == 0 || (StartsLikeNumber(row[field]) && !has_units)) continue;
    StrayCell stray{offset, field, row[field]};
    if (!DescribeStrayRow(stray, layout_) || IsNullCell(stray.cell, options_, quotes_nulls)) {
      continue;
    }
    stray.cell.quoted &= layout_.quotes_sparingly;
    block.strays.push_back(stray);
  }
}

bool CsvRows::Next(std::span<const size_t> fields, CsvBlock& block) {
  if (is_done_) return false;
  if (!window_.is_last() && (needs_text_ || window_.text().empty())) window_.Extend();
  block.columns.resize(fields.size());
  for (std::vector<Cell>& column : block.columns) column.clear();
  block.offsets.clear();
  block.written.clear();
  block.bad_rows.clear();
  block.strays.clear();
  block.text = window_.block();

  using Step = CsvTokenizer::Step;
  const bool rejects_bytes = RejectsBadBytes(options_, window_.file());
  CsvTokenizer tokenizer(window_, layout_.dialect);
  const size_t width = layout_.names.size();
  const int64_t start = window_.offset();
  int64_t offset = start;
  for (; offset < end_; offset = start + static_cast<int64_t>(tokenizer.consumed())) {
    const size_t begin = tokenizer.consumed();
    const Step step = tokenizer.Next();
    if (step == Step::kEnd) break;
    if (step == Step::kOpenQuote) {
      const bool is_taken = TakeOpenLastLine(begin, block);
      if (is_taken) break;
    }
    if (step != Step::kRow && step != Step::kTextAfterQuote) tokenizer.Reject(step, offset);
    std::span<const Cell> row = tokenizer.row();
    const bool is_skipped =
        IsBlankRow(row) && (!keeps_empty_rows_ || row.size() < width || tokenizer.is_comment());
    if (is_skipped) continue;
    const bool quotes_nulls = layout_.quotes_all || IsNullRow(row);
    if (options_.null_padding && row.size() < width) [[unlikely]] {
      padded_.assign(row.begin(), row.end());
      padded_.resize(width);
      row = padded_;
    }
    if (rejects_ || step != Step::kRow || !HasRightWidth(row, width, layout_)) [[unlikely]] {
      const std::string_view written = window_.text().substr(begin, tokenizer.consumed() - begin);
      std::string reason = FindFault(step, row);
      if (rejects_bytes && ValidUtf8Prefix(written) < written.size()) {
        reason = window_.DescribeBadBytes(kEncodingAdvice);
      }
      if (!rejects_) FailAt(window_.file(), offset, reason);
      if (!reason.empty()) {
        block.bad_rows.push_back({offset, std::move(reason), std::string(written)});
        continue;
      }
      block.written.push_back(written);
    }
    if (MayBeStray(row, offset)) [[unlikely]] {
      FindStrays(row, offset, quotes_nulls, block);
    }
    block.offsets.push_back(offset);
    for (size_t i = 0; i < fields.size(); ++i) {
      const Cell& cell = row[fields[i]];
      block.columns[i].push_back(IsNullCell(cell, options_, quotes_nulls) ? Cell{} : cell);
    }
  }
  if (!layout_.quotes_sparingly) ForgetQuotes(block);
  if (!rejects_bytes) window_.CheckUtf8(tokenizer.consumed(), kEncodingAdvice);
  window_.Consume(tokenizer.consumed());
  starts_.Add(offset);
  needs_text_ = true;
  is_done_ = offset >= end_ || window_.is_last();
  return true;
}

// Returns why the row is malformed, or an empty string if it is not.
std::string CsvRows::FindFault(CsvTokenizer::Step step, std::span<const Cell> row) const {
  if (step != CsvTokenizer::Step::kRow) return CsvTokenizer::Describe(step);
  const size_t width = layout_.names.size();
  if (HasRightWidth(row, width, layout_)) return "";
  const char separator = layout_.dialect.separator;
  return Cat(": expected ", width, width == 1 ? " field" : " fields", " separated by ",
             separator == '\t' ? "tabs" : Excerpt({&separator, 1}), " but found ", row.size(),
             ", starting with ", Excerpt(row[0].text()),
             "; if the row is right, check the separator, quote and skip_rows",
             row.size() < width ? ", or set null_padding" : "",
             rejects_ ? "" : "; to drop it, set on_bad_rows to 'reject'");
}

// Rejects a last line whose quote is never closed, as in a file that was cut off. A quote that
// opens earlier may hide any number of good rows, so that stays an error, and this returns false.
bool CsvRows::TakeOpenLastLine(size_t begin, CsvBlock& block) {
  const std::string_view rest = window_.text().substr(begin);
  if (!rejects_ || rest.find_first_of("\r\n") < rest.find_last_not_of("\r\n")) return false;
  block.bad_rows.push_back({window_.offset() + static_cast<int64_t>(begin),
                            CsvTokenizer::Describe(CsvTokenizer::Step::kOpenQuote),
                            std::string(rest)});
  return true;
}

}  // namespace tammar::internal
