#include "io/csv/csv_layout.h"

#include <filesystem>
#include <map>
#include <set>

namespace tammar::internal {
namespace {

// Above a table of words, one filled field may as well be a header that is too short.
bool ReadsLikeTitle(HeadRows above, HeadRows table) {
  return table[0].cells.size() > 2 &&
         Trim(above[0].cells[0].text()).find(' ') != std::string_view::npos;
}

// Whether lines that are narrower or wider than the table are its title. Returns nothing if that
// cannot be told.
std::optional<bool> IsRaggedTitle(HeadRows above, HeadRows table, const CsvOptions& options,
                                  const HeaderDetector& detector) {
  if (detector.IsCertain(table)) return true;
  if (options.null_padding || (!options.names.empty() && !options.header)) return false;
  const auto is_caption = [](const HeadRow& row) {
    return CountFilled(row) == 1 && !IsEmptyCell(row.cells[0]);
  };
  if (table[0].follows_blank) return true;
  if (!std::ranges::all_of(above, is_caption)) return false;
  return ReadsLikeTitle(above, table) ? std::optional(true) : std::nullopt;
}

// As IsRaggedTitle, for lines of which some have the table's width, which is how a spreadsheet
// saves its title. They may as well be a header and rows with empty fields.
std::optional<bool> IsPaddedTitle(HeadRows above, HeadRows table, const CsvOptions& options,
                                  const HeaderDetector& detector) {
  const bool is_certain = detector.IsCertain(table);
  const bool is_apart = table[0].follows_blank;
  if (!options.names.empty() && !options.header) {
    return is_certain && is_apart ? std::nullopt : std::optional(false);
  }
  const auto is_caption = [&](const HeadRow& row) {
    return CountFilled(row) == 1 && !IsEmptyCell(row.cells[0]) && !detector.HasValue(row);
  };
  const bool are_captions = std::ranges::all_of(above, is_caption);
  if (options.header && !(is_certain && are_captions)) return false;
  if (!is_certain && (!are_captions || table[0].cells.size() < 3)) return false;
  if (is_apart) return true;
  if (are_captions && above.size() == 1 && (is_certain || ReadsLikeTitle(above, table))) {
    return true;
  }
  return std::nullopt;
}

// Rows are taken for a title only if a header follows them, so that no data is dropped.
size_t CountTitleRows(const TextFile& file, const CsvHead& head, const CsvOptions& options,
                      const HeaderDetector& detector) {
  if (options.skip_rows || options.header == false) return 0;
  const HeadRows rows = head.rows;
  // The header may lack the rows' trailing separator, or have one that they lack.
  const auto is_table_row = [&](const HeadRow& row) {
    const size_t size = row.cells.size();
    if (options.null_padding && size > 1) return true;
    if (size + 1 == head.width && IsEmptyCell(rows.back().cells.back())) {
      return CountFilled(row) == size;
    }
    if (size == head.width + 1 && IsEmptyCell(row.cells.back())) {
      return CountFilled(row) == head.width;
    }
    return size == head.width && 2 * CountFilled(row) > head.width;
  };
  const size_t titles = std::ranges::find_if(rows, is_table_row) - rows.begin();
  if (titles == 0 || titles == rows.size()) return 0;
  const HeadRows above = rows.first(titles);
  const HeadRows table = rows.subspan(titles);
  if (detector.HasGivenNames(table[0])) return titles;
  if (detector.HasValue(table[0]) && !detector.IsCertain(table)) return 0;
  const auto fits = [&](const HeadRow& row) { return row.cells.size() == head.width; };
  const std::optional<bool> is_title = std::ranges::any_of(above, fits)
                                           ? IsPaddedTitle(above, table, options, detector)
                                           : IsRaggedTitle(above, table, options, detector);
  if (!is_title) {
    FailAt(file, table[0].offset, ": this may be the header below a title, or a row below others ",
           "with empty or fewer fields; set skip_rows to ",
           LineCounter(file).LineAt(table[0].offset) - 1, " if it is the header, and else to 0");
  }
  return *is_title ? titles : 0;
}

bool AllEndInSeparator(HeadRows rows) {
  return std::ranges::all_of(rows, [](const HeadRow& row) {
    return row.cells.size() > 1 && row.cells.back().size == 0 && !row.cells.back().quoted;
  });
}

// Whether a comma may have cut an amount such as 2,50 in two in every row.
bool MayHaveCutAmounts(HeadRows rows) {
  for (size_t field = 1; field < rows[0].cells.size(); ++field) {
    const auto is_cut = [field](const HeadRow& row) {
      return field < row.cells.size() && row.cells[field].size == 2 &&
             FromChars<uint8_t>(row.cells[field].text()) &&
             FromChars<int64_t>(row.cells[field - 1].text());
    };
    if (std::ranges::all_of(rows, is_cut)) return true;
  }
  return false;
}

// Whether the first fields are numbers that do not count the rows, and so are likely data.
bool StartWithAmounts(HeadRows rows) {
  const std::optional<int32_t> first = FromChars<int32_t>(rows[0].cells[0].text());
  const std::optional<int32_t> second = FromChars<int32_t>(rows[1].cells[0].text());
  return LooksNumeric(rows[0].cells[0].text()) &&
         !(first && second && *second == int64_t{*first} + 1);
}

// R writes a label at the start of each row, and no name for it in the header. Rows that are too
// long for another reason must not pass for that, since every column would get the wrong name.
bool HasRowLabels(const CsvHead& head, const CsvOptions& options, const HeaderDetector& detector) {
  const HeadRows rows = head.rows;
  const std::vector<Cell>& names = rows[0].cells;
  const HeadRows body = rows.subspan(1);
  if (options.header == false || options.null_padding || body.empty() || body[0].follows_blank ||
      names.size() + 1 != head.width || CountFilled(rows[0]) < names.size() ||
      AllEndInSeparator(body)) {
    return false;
  }
  std::set<std::string_view> labels;
  bool is_quoted = std::ranges::all_of(names, &Cell::quoted);
  bool is_like_r = false;
  for (const HeadRow& row : body) {
    if (row.cells.size() != head.width && options.on_bad_rows == OnBadRows::kReject) continue;
    const Cell& label = row.cells[0];
    if (row.cells.size() != head.width || IsEmptyCell(label)) return false;
    const bool is_unique = labels.insert(label.text()).second;
    if (!is_unique) return false;
    is_quoted &= label.quoted;
    is_like_r |= LooksNumeric(label.text()) || !row.cells.back().quoted;
  }
  // One name may be a title, or the only column of numbers with decimal commas.
  if (names.size() == 1) return is_quoted && is_like_r && !detector.IsCertain(body);
  if (is_quoted) return true;
  if (body.size() < 2 || detector.HasValue(rows[0]) || detector.IsCertain(body)) return false;
  return head.dialect.separator != ',' || !(MayHaveCutAmounts(body) || StartWithAmounts(body));
}

// Writers that quote only text keep "" for the empty string, so quoted text alone shows nothing.
bool QuotesEvenNumbers(HeadRows rows) {
  bool has_number = false;
  for (const HeadRow& row : rows) {
    for (const Cell& cell : row.cells) {
      if (!cell.quoted) return false;
      has_number = has_number || LooksNumeric(cell.text());
    }
  }
  return has_number;
}

bool QuotesOnlyWhereNeeded(HeadRows rows) {
  const auto has_quoted_number = [](const HeadRow& row) {
    return std::ranges::any_of(row.cells, [](const Cell& cell) {
      return cell.quoted && ParseDouble(cell.text(), kCastStyle);
    });
  };
  return !std::ranges::all_of(rows[0].cells, &Cell::quoted) &&
         std::ranges::none_of(rows, has_quoted_number);
}

// A blank name becomes "column" and its position, and a repeated name gets a number.
std::vector<std::string> UniqueNames(std::vector<std::string> names) {
  std::set<std::string> taken(names.begin(), names.end());
  std::map<std::string, int> repeats;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty()) {
      const bool is_first = repeats.emplace(names[i], 0).second;
      if (is_first) continue;
    }
    const std::string stem = names[i].empty() ? Cat("column", i) : names[i];
    names[i] = stem;
    while (taken.contains(names[i])) {
      ++repeats[stem];
      names[i] = Cat(stem, "_", repeats[stem]);
    }
    taken.insert(names[i]);
  }
  return names;
}

void NameColumns(const TextFile& file, HeadRows rows, const CsvOptions& options,
                 CsvLayout& layout) {
  const std::vector<Cell>& first = rows[0].cells;
  const HeadRows body = rows.subspan(layout.has_header ? 1 : 0);
  // With no names to go by, an empty last field is a null, except in files like TPC-H's.
  const bool may_have_spare =
      layout.has_header || !options.names.empty() ||
      (layout.dialect.separator == '|' &&
       std::filesystem::path(file.stored.path).filename().native().find(".csv") ==
           std::string::npos);
  const bool has_spare = may_have_spare && AllEndInSeparator(rows.first(1)) &&
                         (AllEndInSeparator(body) || body[0].cells.size() < first.size());
  size_t width = first.size() - (has_spare ? 1 : 0);
  if (options.null_padding && !options.names.empty()) {
    width = options.names.size();
  } else if (options.names.empty()) {
    layout.names.resize(width);
    for (size_t i = 0; layout.has_header && i < width; ++i) {
      const bool keeps_spaces = first[i].quoted && layout.quotes_sparingly;
      layout.names[i] = keeps_spaces ? first[i].text() : Trim(first[i].text());
    }
    for (const HeadRow& row : options.null_padding ? body : HeadRows()) {
      width = std::max(width, row.cells.size() - (AllEndInSeparator({&row, 1}) ? 1 : 0));
    }
    layout.names.resize(width);
    layout.names = UniqueNames(std::move(layout.names));
  } else if (options.names.size() == width || options.names.size() == first.size()) {
    width = options.names.size();
  } else {
    FailAt(file, rows[0].offset, ": the row has ", first.size(), " fields, but ",
           options.names.size(), " names were given; check names, the separator and skip_rows");
  }
  layout.trailing_separator =
      options.null_padding || width < first.size() ||
      (!body.empty() && AllEndInSeparator(body) && body[0].cells.size() == width + 1);
}

// Returns the header and the rows of the usual width, so that a bad row cannot affect the layout.
std::vector<HeadRow> WellFormedRows(HeadRows rows, size_t usual, const CsvOptions& options,
                                    const CsvLayout& layout) {
  const size_t named = options.names.size();
  const auto has_names = [&](const HeadRow& row) { return row.cells.size() == named; };
  if (usual != named + 1 && std::ranges::any_of(rows, has_names)) usual = named;
  std::vector<HeadRow> well_formed;
  for (const HeadRow& row : rows) {
    if (row.cells.size() == usual || (layout.has_header && well_formed.empty()))
      well_formed.push_back(row);
  }
  if (well_formed.empty()) well_formed.push_back(rows[0]);
  return well_formed;
}

std::string DescribeDoubt(const TextWindow& window, const HeadRow& row) {
  std::string_view text = window.text().substr(row.offset - window.offset());
  text = text.substr(0, text.find_first_of("\r\n"));
  return Cat(DescribeLine(window.file(), row.offset), ": ", Excerpt(text),
             " may be the header or the first row of data; set has_header to true or false ",
             "(header in SQL)");
}

// `window` is at the start of its file.
void CheckNotOtherFormat(const TextWindow& window, const CsvOptions& options) {
  const DataFile& file = window.file().stored;
  const std::string_view text = window.text();
  if (text.starts_with("PAR1\x15")) {
    Fail(Fault::kData, "'", file.path, "' is Parquet, not CSV; use read_parquet");
  }
  // A pipe has no name to tell its format by.
  const bool is_pipe = !file.copy.empty();
  if (is_pipe && !options.separator && (text.starts_with("{\"") || text.starts_with("[{"))) {
    Fail(Fault::kData, "'", file.path, "' is JSON, not CSV; use read_json");
  }
}

}  // namespace

CsvLayout DetectLayout(const TextFile& file, const CsvOptions& options, int64_t bytes) {
  TextReader reader(file);
  TextWindow window(reader, {0, bytes});
  window.SkipByteOrderMark();
  CheckNotOtherFormat(window, options);
  for (size_t skipped = 0; skipped < options.skip_rows.value_or(0); ++skipped) {
    const size_t size = window.PeekLine();
    if (size == 0) break;
    window.Consume(size);
  }
  CsvHead head = ReadHead(window, options);
  CsvLayout layout{.dialect = head.dialect, .first_row = window.offset(), .names = options.names};
  if (head.rows.empty()) return layout;
  const HeaderDetector detector(options, head.dialect);
  const bool has_row_labels = HasRowLabels(head, options, detector);
  if (has_row_labels) head.rows[0].cells.insert(head.rows[0].cells.begin(), {"", 0, true});
  HeadRows rows = head.rows;
  if (!has_row_labels) rows = rows.subspan(CountTitleRows(file, head, options, detector));
  if (options.header || has_row_labels) {
    layout.has_header = options.header.value_or(true);
  } else {
    const FirstRow first = detector.Classify(rows);
    layout.has_header = first == FirstRow::kHeader;
    if (first == FirstRow::kUnclear) layout.header_doubt = DescribeDoubt(window, rows[0]);
  }
  if (layout.has_header) {
    layout.first_row = rows[0].end;
    window.CheckUtf8(layout.first_row - window.offset(), kEncodingAdvice);
    if (detector.IsUnits(rows.subspan(1))) layout.units_row = rows[1].offset;
  }
  std::vector<HeadRow> well_formed;
  if (options.on_bad_rows == OnBadRows::kReject && !options.null_padding) {
    well_formed = WellFormedRows(rows, head.width, options, layout);
    rows = well_formed;
  }
  layout.quotes_sparingly = QuotesOnlyWhereNeeded(rows);
  NameColumns(file, rows, options, layout);
  layout.quotes_all = QuotesEvenNumbers(rows.subspan(layout.has_header ? 1 : 0));
  return layout;
}

FormatHints HintsFor(const CsvOptions& options, const CsvDialect& dialect) {
  return {.null_markers = !options.null_values,
          .decimal_separator = options.decimal,
          .decimal_commas = dialect.separator != ',',
          .date_format = options.date_format,
          .timestamp_format = options.timestamp_format};
}

}  // namespace tammar::internal
