#include "io/csv/csv_header.h"

#include <arrow/type.h>

#include <functional>
#include <set>

#include "io/csv/csv_layout.h"
#include "io/csv/csv_series.h"

namespace tammar::internal {
namespace {

enum class CellKind : uint8_t {
  kMissing,
  kWord,
  kCode,  // Digits and punctuation that are no number or date, as in 18-64 and 555-0100.
  kNumber,
  kMoment,
  kBool,
};

bool IsValueKind(CellKind kind) { return kind > CellKind::kWord; }

std::optional<ColumnNumber> NumberIn(std::string_view text) {
  for (const char decimal_separator : {'.', ','}) {
    if (const std::optional<double> value =
            ParseDouble(text, {NumberSyntax::kSql, true, decimal_separator, true})) {
      return ColumnNumber{*value,
                          Trim(text).find_first_not_of("-0123456789") == std::string_view::npos};
    }
  }
  return std::nullopt;
}

class CellKinds {
 public:
  CellKinds(const CsvOptions& options, const FormatHints& hints)
      : options_(options), hints_(hints) {}

  CellKind Of(const Cell& cell) const {
    const std::string_view text = Trim(cell.text());
    // "inf" names inflation as often as infinity, so it shows nothing.
    if (IsNullCell(cell, options_) || IsNullMarker(text) ||
        IsOneOf(text, {"?", "-", "--", ".", "..", "...", "inf"})) {
      return CellKind::kMissing;
    }
    if (NumberIn(text)) return CellKind::kNumber;
    if (ParseBool(text, false)) return CellKind::kBool;
    if (std::ranges::none_of(text, IsDigit)) return CellKind::kWord;
    if (MayBeMoment(text, hints_)) return CellKind::kMoment;
    return LooksNumeric(text) ? CellKind::kCode : CellKind::kWord;
  }

  bool HasValue(const HeadRow& row) const {
    return std::ranges::any_of(row.cells, [&](const Cell& cell) { return IsValueKind(Of(cell)); });
  }

  // Returns the kind that all cells below the first row share, missing ones aside, or kWord if they
  // differ.
  CellKind Below(HeadRows rows, size_t column) const {
    CellKind shared = CellKind::kMissing;
    for (const HeadRow& row : rows.subspan(1)) {
      const CellKind kind = column < row.cells.size() ? Of(row.cells[column]) : CellKind::kMissing;
      if (kind == CellKind::kMissing) continue;
      if (kind == CellKind::kWord || (shared != CellKind::kMissing && kind != shared)) {
        return CellKind::kWord;
      }
      shared = kind;
    }
    return shared;
  }

  bool OccursBelow(HeadRows rows, size_t column, CellKind kind) const {
    return std::ranges::any_of(rows.subspan(1), [&](const HeadRow& row) {
      return column < row.cells.size() && Of(row.cells[column]) == kind;
    });
  }

 private:
  const CsvOptions& options_;
  const FormatHints& hints_;
};

bool NeedsQuotes(std::string_view text) {
  return text.find_first_of(kUsualSeparators) != std::string_view::npos ||
         text.find_first_of("\"\r\n") != std::string_view::npos || Trim(text) != text ||
         text.empty();
}

// A row is a header if it quotes every field, even values that need no quotes, and the rows below
// do not.
std::optional<FirstRow> ClassifyByQuotes(HeadRows rows, const CellKinds& kinds) {
  const auto is_quoted_value = [&](const Cell& cell) {
    return !NeedsQuotes(cell.text()) && kinds.Of(cell) != CellKind::kWord;
  };
  if (!std::ranges::all_of(rows[0].cells, &Cell::quoted) ||
      std::ranges::none_of(rows[0].cells, is_quoted_value)) {
    return std::nullopt;
  }
  bool has_needless_quotes = false;
  for (const HeadRow& row : rows.subspan(1)) {
    for (const Cell& cell : row.cells) {
      if (kinds.Of(cell) == CellKind::kMissing) continue;
      if (!cell.quoted) return FirstRow::kHeader;
      has_needless_quotes |= !NeedsQuotes(cell.text());
    }
  }
  if (has_needless_quotes) return std::nullopt;
  return rows.size() > 1 ? FirstRow::kHeader : FirstRow::kUnclear;
}

NumberedColumn NumbersOf(HeadRows rows, size_t column, CellKind below) {
  NumberedColumn numbers{*NumberIn(rows[0].cells[column].text())};
  for (const HeadRow& row : rows.subspan(1)) {
    numbers.below.push_back(column < row.cells.size() ? NumberIn(row.cells[column].text())
                                                      : std::nullopt);
  }
  numbers.is_of_other_kind =
      below != CellKind::kMissing &&
      std::ranges::none_of(numbers.below, [](auto& it) { return it.has_value(); });
  return numbers;
}

// Counts the cells of the first row by how they compare with those below them.
struct Comparison {
  size_t words = 0;       // Words above text, or above nothing.
  size_t mismatches = 0;  // Cells above values of another kind, such as a word above numbers.
  // These three count the values other than numbers.
  size_t fitting = 0;
  size_t above_words = 0;
  size_t moments = 0;
  std::vector<NumberedColumn> numbers;

  Comparison(HeadRows rows, const CellKinds& kinds) {
    // In a row without values, one mismatch settles the matter.
    const size_t enough = kinds.HasValue(rows[0]) ? SIZE_MAX : 1;
    for (size_t column = 0; column < rows[0].cells.size() && mismatches < enough; ++column) {
      const CellKind kind = kinds.Of(rows[0].cells[column]);
      if (kind == CellKind::kMissing) continue;
      const CellKind below = kinds.Below(rows, column);
      if (kind == CellKind::kNumber) {
        numbers.push_back(NumbersOf(rows, column, below));
      } else if (IsValueKind(below) && below != kind) {
        ++mismatches;
      } else if (kind == CellKind::kWord) {
        ++words;
      } else if (below == CellKind::kWord && !kinds.OccursBelow(rows, column, kind)) {
        ++above_words;
        moments += kind == CellKind::kMoment ? 1 : 0;
      } else {
        ++fitting;
      }
    }
  }

  // A row of data may have a word for a number that is unknown. Its other values then fit.
  FirstRow WithMismatches() const {
    const size_t like_data =
        FormSeries(numbers)
            ? 0
            : std::ranges::count_if(numbers, std::not_fn(&NumberedColumn::StandsOut));
    return fitting + like_data >= mismatches ? FirstRow::kUnclear : FirstRow::kHeader;
  }
};

// Whether the first column counts 0, 1, 2 below an empty corner, as pandas writes its index.
bool HasIndexColumn(HeadRows rows) {
  for (size_t row = 1; row < rows.size(); ++row) {
    if (Trim(rows[row].cells[0].text()) != std::to_string(row - 1)) return false;
  }
  return rows.size() > 1;
}

bool HasEmptyCorner(HeadRows rows) {
  const auto starts_empty = [](const HeadRow& row) { return IsEmptyCell(row.cells[0]); };
  return starts_empty(rows[0]) && CountFilled(rows[0]) + 1 == rows[0].cells.size() &&
         std::ranges::none_of(rows.subspan(1), starts_empty);
}

// Whether both are ids of one pattern, such as AB-1234, or both are addresses.
bool HaveOnePattern(std::string_view a, std::string_view b) {
  for (const std::string_view sign : {"://", "@"}) {
    // A name such as @id begins with the sign, and is no address.
    const auto has_sign = [=](std::string_view text) {
      return text.find(sign, 1) != std::string_view::npos;
    };
    if (has_sign(a) && has_sign(b)) return true;
  }
  const auto class_of = [](char c) { return IsDigit(c) || IsLetter(c) ? 'a' : c; };
  return std::ranges::count_if(a, IsDigit) >= 3 && std::ranges::count_if(b, IsDigit) >= 3 &&
         std::ranges::equal(a, b, {}, class_of, class_of);
}

// Whether a row of words is like the rows below it in a way that names hardly are.
bool WordsMayBeData(HeadRows rows, const CellKinds& kinds) {
  constexpr size_t kOften = 3;
  const std::vector<Cell>& first = rows[0].cells;
  const auto is_same = [](const Cell& a, const Cell& b) { return a.text() == b.text(); };
  size_t recurring = 0;
  for (size_t column = 0; column < first.size(); ++column) {
    if (kinds.Of(first[column]) == CellKind::kMissing) {
      if (column > 0 && IsValueKind(kinds.Below(rows, column))) return true;
      continue;
    }
    size_t repeats = 0;
    size_t alike = 0;
    for (const HeadRow& row : rows.subspan(1)) {
      if (column >= row.cells.size() || std::ranges::equal(first, row.cells, is_same)) continue;
      repeats += is_same(first[column], row.cells[column]) ? 1 : 0;
      alike += HaveOnePattern(first[column].text(), row.cells[column].text()) ? 1 : 0;
    }
    if (alike > 1 && alike + 1 == rows.size()) return true;
    recurring += repeats >= kOften ? 1 : 0;
  }
  return recurring > 1 && 2 * recurring >= first.size();
}

// A unit has no digit, except for a power as in m2.
bool MayBeUnit(std::string_view word) {
  if (word.ends_with('2') || word.ends_with('3')) word.remove_suffix(1);
  return std::ranges::none_of(word, IsDigit);
}

}  // namespace

HeaderDetector::HeaderDetector(const CsvOptions& options, const CsvDialect& dialect)
    : options_(options), hints_(HintsFor(options, dialect)) {}

bool HeaderDetector::HasValue(const HeadRow& row) const {
  return CellKinds(options_, hints_).HasValue(row);
}

bool HeaderDetector::HasGivenNames(const HeadRow& row) const {
  const auto is_named = [](const std::string& name, const Cell& cell) {
    return EqualsIgnoringCase(name, Trim(cell.text()));
  };
  return std::ranges::equal(options_.names, row.cells, is_named);
}

// Returns nothing for a row of words above text, which is no evidence either way.
std::optional<FirstRow> HeaderDetector::Weigh(HeadRows rows) const {
  const auto has_given_type = [&](const Cell& cell) {
    const auto is_named = [&](const auto& field) {
      return EqualsIgnoringCase(field->name(), Trim(cell.text()));
    };
    return options_.types && std::ranges::any_of(options_.types->fields(), is_named);
  };
  const bool has_names = !options_.names.empty();
  if (has_names ? HasGivenNames(rows[0]) : std::ranges::any_of(rows[0].cells, has_given_type)) {
    return FirstRow::kHeader;
  }
  const CellKinds kinds(options_, hints_);
  const std::optional<FirstRow> by_quotes = ClassifyByQuotes(rows, kinds);
  if (by_quotes == FirstRow::kHeader) return by_quotes;
  const Comparison cells(rows, kinds);
  if (cells.mismatches > 0) return cells.WithMismatches();
  if (cells.numbers.empty() && cells.fitting + cells.above_words == 0) return std::nullopt;
  const bool has_corner = HasEmptyCorner(rows);
  if (has_corner && HasIndexColumn(rows)) return FirstRow::kHeader;
  FirstRow result = FirstRow::kData;
  if (cells.fitting == 0 && !cells.numbers.empty()) {
    const OtherCells others =
        cells.numbers.size() == rows[0].cells.size() ? OtherCells::kNothing : OtherCells::kWords;
    result = ClassifyNumbers(cells.numbers, has_corner ? OtherCells::kEmptyCorner : others);
  } else if (cells.fitting == 0 && cells.moments > 1) {
    result = FirstRow::kHeader;
  } else if (cells.fitting == 0 && rows.size() > 2) {
    result = FirstRow::kUnclear;
  }
  if (result == FirstRow::kData) result = by_quotes.value_or(result);
  // Users give names mostly for files that have no header.
  return has_names && result == FirstRow::kUnclear ? FirstRow::kData : result;
}

bool HeaderDetector::IsCertain(HeadRows rows) const { return Weigh(rows) == FirstRow::kHeader; }

FirstRow HeaderDetector::Classify(HeadRows rows) const {
  if (const std::optional<FirstRow> result = Weigh(rows)) return *result;
  if (!options_.names.empty() || CountFilled(rows[0]) == 0) return FirstRow::kData;
  return WordsMayBeData(rows, CellKinds(options_, hints_)) ? FirstRow::kUnclear : FirstRow::kHeader;
}

// A row of data may have `unknown` in each column of values, so the words there must differ, or be
// all that the row has.
bool HeaderDetector::IsUnits(HeadRows rows) const {
  if (rows.size() < 2 || rows[0].cells.size() < 2 || HasValue(rows[0])) return false;
  const CellKinds kinds(options_, hints_);
  std::set<std::string_view> units;
  bool has_other_text = false;
  for (size_t column = 0; column < rows[0].cells.size(); ++column) {
    const Cell& cell = rows[0].cells[column];
    if (kinds.Of(cell) == CellKind::kMissing) continue;
    if (kinds.Below(rows, column) > CellKind::kCode) {
      if (!MayBeUnit(Trim(cell.text()))) return false;
      units.insert(Trim(cell.text()));
    } else {
      has_other_text = true;
    }
  }
  return units.size() >= (has_other_text ? 2 : 1);
}

bool LooksLikeValue(std::string_view name) {
  const Cell cell{name.data(), static_cast<uint32_t>(name.size())};
  return !name.empty() && CellKinds({}, {}).Of(cell) != CellKind::kWord;
}

}  // namespace tammar::internal
