#include "io/csv/csv_layout.h"

#include <arrow/type.h>

#include <filesystem>
#include <map>
#include <set>

#include "io/csv/csv_head.h"

namespace tammar::internal {
namespace {

using Rows = std::span<const HeadRow>;

bool IsEmpty(const Cell& cell) { return Trim(cell.text()).empty(); }

size_t Filled(const HeadRow& row) {
  return row.cells.size() - std::ranges::count_if(row.cells, IsEmpty);
}

// A unit has no digit, except for a power as in m2.
bool MayBeUnit(std::string_view word) {
  if (word.ends_with('2') || word.ends_with('3')) word.remove_suffix(1);
  return std::ranges::none_of(word, IsDigit);
}

// Judges what the first of some rows is.
class HeaderJudge {
 public:
  HeaderJudge(const CsvOptions& options, const CsvDialect& dialect)
      : options_(options), hints_(HintsFor(options, dialect)) {}

  bool HasValue(const HeadRow& row) const {
    return std::ranges::any_of(row.cells, [&](const Cell& cell) { return IsValue(cell); });
  }

  bool HasGivenNames(const HeadRow& row) const {
    const auto is_named = [](const std::string& name, const Cell& cell) {
      return EqualsIgnoringCase(name, Trim(cell.text()));
    };
    return std::ranges::equal(options_.names, row.cells, is_named);
  }

  // Whether it has a word above a column of numbers or dates, or names that the user gave too.
  bool IsCertain(Rows rows) const {
    if (HasGivenNames(rows[0]) || IsSetApartByQuotes(rows)) return true;
    const std::vector<Cell>& first = rows[0].cells;
    for (size_t column = 0; column < first.size(); ++column) {
      const Cell& cell = first[column];
      if (IsNullMarker(cell.text()) || IsNullCell(cell, options_)) continue;
      if (options_.names.empty() && HasGivenType(cell)) return true;
      if (!IsValue(cell) && IsTyped(CellsBelow(rows, column))) return true;
    }
    return false;
  }

  bool IsHeader(Rows rows) const {
    if (options_.header) return *options_.header;
    return IsCertain(rows) || (options_.names.empty() && Filled(rows[0]) > 0 && !HasValue(rows[0]));
  }

  // Whether it has no value, and words above columns of values. A row of data may have `unknown`
  // for each of those, so the words must differ, or be all that the row has.
  bool IsUnits(Rows rows) const {
    if (rows.size() < 2 || rows[0].cells.size() < 2 || HasValue(rows[0])) return false;
    std::set<std::string_view> units;
    bool has_other_text = false;
    for (size_t column = 0; column < rows[0].cells.size(); ++column) {
      const Cell& cell = rows[0].cells[column];
      if (IsNullMarker(cell.text()) || IsNullCell(cell, options_)) continue;
      if (IsTyped(CellsBelow(rows, column))) {
        if (!MayBeUnit(Trim(cell.text()))) return false;
        units.insert(Trim(cell.text()));
      } else {
        has_other_text = true;
      }
    }
    return units.size() >= (has_other_text ? 2 : 1);
  }

 private:
  // Whether it quotes every field, even values that need no quotes, and the rows below do not.
  bool IsSetApartByQuotes(Rows rows) const {
    const auto is_needless = [&](const Cell& cell) {
      const std::string_view text = cell.text();
      return text.find_first_of(kUsualSeparators) == std::string_view::npos && Trim(text) == text &&
             IsValue(cell);
    };
    const auto has_bare_field = [&](const HeadRow& row) {
      return std::ranges::any_of(row.cells, [&](const Cell& cell) {
        return !cell.quoted && !IsNullMarker(cell.text()) && !IsNullCell(cell, options_);
      });
    };
    return std::ranges::all_of(rows[0].cells, &Cell::quoted) &&
           std::ranges::any_of(rows[0].cells, is_needless) &&
           std::ranges::any_of(rows.subspan(1), has_bare_field);
  }

  bool IsTyped(std::span<const Cell> cells) const {
    return !InferColumn(cells, hints_).format.type.is(TypeId::kString);
  }

  bool IsValue(const Cell& cell) const { return LooksNumeric(cell.text()) || IsTyped({&cell, 1}); }

  bool HasGivenType(const Cell& cell) const {
    return options_.types && options_.types->GetFieldIndex(Trim(cell.text())) >= 0;
  }

  std::vector<Cell> CellsBelow(Rows rows, size_t column) const {
    std::vector<Cell> cells;
    for (const HeadRow& row : rows.subspan(1)) {
      if (column < row.cells.size() && !IsNullCell(row.cells[column], options_)) {
        cells.push_back(row.cells[column]);
      }
    }
    return cells;
  }

  const CsvOptions& options_;
  FormatHints hints_;
};

// Whether lines that are narrower or wider than the table are its title.
bool IsRaggedTitle(Rows above, Rows table, const CsvOptions& options, const HeaderJudge& judge) {
  if (judge.IsCertain(table)) return true;
  if (!options.names.empty() && !options.header) return false;
  const auto is_caption = [](const HeadRow& row) {
    return Filled(row) == 1 && !IsEmpty(row.cells[0]);
  };
  return table[0].follows_blank || std::ranges::all_of(above, is_caption);
}

// The same for lines of which some have the table's width, as a spreadsheet saves its title. They
// may as well be a header and rows with empty fields, so this is unset where nothing tells.
std::optional<bool> IsPaddedTitle(Rows above, Rows table, const CsvOptions& options,
                                  const HeaderJudge& judge) {
  const bool is_certain = judge.IsCertain(table);
  const bool is_apart = table[0].follows_blank;
  if (!options.names.empty() && !options.header) {
    return is_certain && is_apart ? std::nullopt : std::optional(false);
  }
  const auto is_caption = [&](const HeadRow& row) {
    return Filled(row) == 1 && !IsEmpty(row.cells[0]) && !judge.HasValue(row);
  };
  const bool are_captions = std::ranges::all_of(above, is_caption);
  if (options.header && !(is_certain && are_captions)) return false;
  if (!is_certain && (!are_captions || table[0].cells.size() < 3)) return false;
  if (is_apart || (are_captions && above.size() == 1)) return true;
  return std::nullopt;
}

// Rows are taken for a title only if a header follows them, so that no data is dropped.
size_t CountTitleRows(const TextFile& file, const CsvHead& head, const CsvOptions& options,
                      const HeaderJudge& judge) {
  if (options.skip_rows || options.header == false) return 0;
  const Rows rows = head.rows;
  // One field fewer may be a header without the rows' trailing separator.
  const auto is_table_row = [&](const HeadRow& row) {
    const size_t size = row.cells.size();
    if (size + 1 == head.width && IsEmpty(rows.back().cells.back())) return Filled(row) == size;
    return size == head.width && 2 * Filled(row) > head.width;
  };
  const size_t titles = std::ranges::find_if(rows, is_table_row) - rows.begin();
  if (titles == 0 || titles == rows.size()) return 0;
  const Rows above = rows.first(titles);
  const Rows table = rows.subspan(titles);
  if (judge.HasGivenNames(table[0])) return titles;
  if (judge.HasValue(table[0])) return 0;
  const auto fits = [&](const HeadRow& row) { return row.cells.size() == head.width; };
  const std::optional<bool> is_title = std::ranges::any_of(above, fits)
                                           ? IsPaddedTitle(above, table, options, judge)
                                           : IsRaggedTitle(above, table, options, judge);
  if (!is_title) {
    FailAt(file, table[0].offset, ": this may be the header below a title, or a row below others ",
           "with empty fields; set skip_rows to ", LineCounter(file).LineAt(table[0].offset) - 1,
           " if it is the header, and else to 0");
  }
  return *is_title ? titles : 0;
}

bool AllEndInSeparator(Rows rows) {
  return std::ranges::all_of(rows, [](const HeadRow& row) {
    return row.cells.size() > 1 && row.cells.back().size == 0 && !row.cells.back().quoted;
  });
}

// Writers that quote only text keep "" for the empty string, so quoted text alone shows nothing.
bool QuotesEvenNumbers(Rows rows) {
  bool has_number = false;
  for (const HeadRow& row : rows) {
    for (const Cell& cell : row.cells) {
      if (!cell.quoted) return false;
      has_number = has_number || LooksNumeric(cell.text());
    }
  }
  return has_number;
}

// A blank name becomes column<position>, and a repeated one gets a number.
std::vector<std::string> UniqueNames(std::vector<std::string> names) {
  std::set<std::string> taken(names.begin(), names.end());
  std::map<std::string, int> repeats;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty() && repeats.emplace(names[i], 0).second) continue;
    const std::string stem = names[i].empty() ? Cat("column", i) : names[i];
    names[i] = stem;
    while (!taken.insert(names[i]).second) names[i] = Cat(stem, "_", ++repeats[stem]);
  }
  return names;
}

void NameColumns(const TextFile& file, Rows rows, const CsvOptions& options, CsvLayout& layout) {
  const std::vector<Cell>& first = rows[0].cells;
  const Rows body = rows.subspan(layout.has_header ? 1 : 0);
  // With no names to go by, an empty last field is a null, except in files like TPC-H's.
  const bool may_have_spare =
      layout.has_header || !options.names.empty() ||
      (layout.dialect.separator == '|' &&
       std::filesystem::path(file.stored.path).filename().native().find(".csv") ==
           std::string::npos);
  const bool has_spare = may_have_spare && AllEndInSeparator(rows.first(1)) &&
                         (AllEndInSeparator(body) || body[0].cells.size() < first.size());
  size_t width = first.size() - (has_spare ? 1 : 0);
  if (options.names.empty()) {
    layout.names.resize(width);
    for (size_t i = 0; layout.has_header && i < width; ++i) layout.names[i] = Trim(first[i].text());
    layout.names = UniqueNames(std::move(layout.names));
  } else if (options.names.size() == width || options.names.size() == first.size()) {
    width = options.names.size();
  } else {
    FailAt(file, rows[0].offset, ": the row has ", first.size(), " fields, but ",
           options.names.size(), " names were given; check names, the separator and skip_rows");
  }
  layout.trailing_separator = width < first.size() || (!body.empty() && AllEndInSeparator(body) &&
                                                       body[0].cells.size() == width + 1);
}

// The header and the rows of the usual width, so that a bad row shapes nothing.
std::vector<HeadRow> SoundRows(Rows rows, size_t usual, const CsvOptions& options,
                               const CsvLayout& layout) {
  const size_t named = options.names.size();
  const auto has_names = [&](const HeadRow& row) { return row.cells.size() == named; };
  if (usual != named + 1 && std::ranges::any_of(rows, has_names)) usual = named;
  std::vector<HeadRow> sound;
  for (const HeadRow& row : rows) {
    if (row.cells.size() == usual || (layout.has_header && sound.empty())) sound.push_back(row);
  }
  if (sound.empty()) sound.push_back(rows[0]);
  return sound;
}

}  // namespace

CsvLayout DetectLayout(const TextFile& file, const CsvOptions& options, int64_t bytes) {
  TextReader reader(file);
  TextWindow window(reader, {0, bytes});
  window.SkipByteOrderMark();
  if (window.text().starts_with("PAR1\x15")) {
    Fail(Fault::kData, "'", file.stored.path, "' is Parquet, not CSV; use read_parquet");
  }
  for (size_t skipped = 0; skipped < options.skip_rows.value_or(0); ++skipped) {
    const size_t size = window.PeekLine();
    if (size == 0) break;
    window.Consume(size);
  }
  const CsvHead head = ReadHead(window, options);
  CsvLayout layout{.dialect = head.dialect, .first_row = window.offset(), .names = options.names};
  if (head.rows.empty()) return layout;
  const HeaderJudge judge(options, head.dialect);
  Rows rows = Rows(head.rows).subspan(CountTitleRows(file, head, options, judge));
  layout.has_header = judge.IsHeader(rows);
  if (layout.has_header) {
    layout.first_row = rows[0].end;
    window.CheckUtf8(layout.first_row - window.offset(), kEncodingAdvice);
    if (judge.IsUnits(rows.subspan(1))) layout.units_row = rows[1].offset;
  }
  std::vector<HeadRow> sound;
  if (options.on_bad_rows == OnBadRows::kReject)
    rows = sound = SoundRows(rows, head.width, options, layout);
  NameColumns(file, rows, options, layout);
  layout.quotes_all = QuotesEvenNumbers(rows.subspan(layout.has_header ? 1 : 0));
  return layout;
}

bool LooksLikeValue(std::string_view text) {
  const CsvOptions options;
  const Cell cell{text.data(), static_cast<uint32_t>(text.size())};
  return HeaderJudge(options, {}).HasValue({{cell}});
}

FormatHints HintsFor(const CsvOptions& options, const CsvDialect& dialect) {
  return {.null_markers = !options.null_values,
          .decimal_mark = options.decimal,
          .decimal_commas = dialect.separator != ',',
          .date_format = options.date_format};
}

}  // namespace tammar::internal
