#include "io/csv/csv_rows.h"

namespace tammar::internal {

CsvRows::CsvRows(TextReader& reader, const CsvLayout& layout, const CsvOptions& options,
                 TextRange range, CsvRowStarts& starts, size_t longest_row)
    : layout_(layout),
      options_(options),
      starts_(starts),
      window_(reader, {std::max(range.begin - 1, layout.first_row), range.end}),
      end_(range.end),
      keeps_empty_rows_(options.null_values.has_value()) {
  if (range.begin > layout.first_row) {
    is_done_ = !starts.Seek(window_, reader, layout.dialect, layout.first_row, longest_row);
  }
}

bool CsvRows::Next(std::span<const size_t> fields, CsvBlock& block) {
  if (is_done_) return false;
  if (!window_.is_last() && (needs_text_ || window_.text().empty())) window_.Extend();
  block.columns.resize(fields.size());
  for (std::vector<Cell>& column : block.columns) column.clear();
  block.offsets.clear();
  block.text = window_.block();

  CsvTokenizer tokenizer(window_, layout_.dialect);
  int64_t offset = window_.offset();
  for (; offset < end_; offset = window_.offset() + static_cast<int64_t>(tokenizer.consumed())) {
    const CsvTokenizer::Step step = tokenizer.Next();
    if (step == CsvTokenizer::Step::kEnd) break;
    if (step != CsvTokenizer::Step::kRow) tokenizer.Reject(step);
    const std::span<const Cell> row = tokenizer.row();
    if (IsBlankRow(row) && !(keeps_empty_rows_ && row.size() >= layout_.names.size())) continue;
    if (row.size() != layout_.names.size()) CheckWidth(row, offset);
    block.offsets.push_back(offset);
    for (size_t i = 0; i < fields.size(); ++i) {
      const Cell& cell = row[fields[i]];
      block.columns[i].push_back(IsNullCell(cell, options_, layout_.quotes_all) ? Cell{} : cell);
    }
  }
  window_.CheckUtf8(tokenizer.consumed(), kEncodingAdvice);
  window_.Consume(tokenizer.consumed());
  starts_.Add(offset);
  needs_text_ = true;
  is_done_ = offset >= end_ || window_.is_last();
  return true;
}

void CsvRows::CheckWidth(std::span<const Cell> row, int64_t offset) const {
  const size_t width = layout_.names.size();
  if (layout_.trailing_separator && row.size() == width + 1 && row.back().size == 0) return;
  const char separator = layout_.dialect.separator;
  FailAt(window_.file(), offset, ": expected ", width, width == 1 ? " field" : " fields",
         " separated by ", separator == '\t' ? "tabs" : Excerpt({&separator, 1}), " but found ",
         row.size(), ", starting with ", Excerpt(row[0].text()),
         "; if the row is right, check the separator, quote and skip_rows");
}

}  // namespace tammar::internal
