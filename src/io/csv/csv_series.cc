#include "io/csv/csv_series.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace tammar::internal {
namespace {

using Numbered = std::span<const NumberedColumn>;
using Series = std::vector<double>;

// With fewer rows, it says little that a number is unlike them.
constexpr size_t kSignificantRows = 5;

bool IsFraction(const ColumnNumber& number) { return number.value != std::floor(number.value); }

std::vector<ColumnNumber> NumbersBelow(const NumberedColumn& column) {
  std::vector<ColumnNumber> numbers;
  for (const std::optional<ColumnNumber>& number : column.below) {
    if (number && std::isfinite(number->value)) numbers.push_back(*number);
  }
  return numbers;
}

Series FirstSeries(Numbered columns) {
  Series series;
  for (const NumberedColumn& column : columns) series.push_back(column.first.value);
  return series;
}

// Returns the numbers of one row below the first, or none if it lacks any of them.
Series SeriesBelow(Numbered columns, size_t row) {
  Series series;
  for (const NumberedColumn& column : columns) {
    if (!column.below[row]) return {};
    series.push_back(column.below[row]->value);
  }
  return series;
}

bool IsSorted(const Series& series) {
  return series.size() >= 2 &&
         (std::ranges::adjacent_find(series, std::greater_equal()) == series.end() ||
          std::ranges::adjacent_find(series, std::less_equal()) == series.end());
}

// Whether the series goes in even steps. Any two numbers do, so a pair must differ by 1.
bool IsRun(const Series& series) {
  if (!IsSorted(series)) return false;
  const double step = series[1] - series[0];
  const auto is_uneven = [step](double a, double b) {
    return std::abs(((b - a) / step) - 1) > 1e-6;
  };
  return series.size() == 2 ? std::abs(step) == 1
                            : std::ranges::adjacent_find(series, is_uneven) == series.end();
}

bool IsCount(const Series& series) { return IsRun(series) && std::abs(series[1] - series[0]) == 1; }

// Whether `test` holds for at least a third of the rows below the first.
bool IsUsualBelow(Numbered columns, bool (*test)(const Series&)) {
  const size_t rows = columns[0].below.size();
  size_t passed = 0;
  for (size_t row = 0; row < rows; ++row) passed += test(SeriesBelow(columns, row)) ? 1 : 0;
  return passed > 0 && 3 * passed >= rows;
}

// Whether nearly all first numbers are unlike their columns. A wide table may have a few columns
// that happen to be like their names, or are empty.
bool StandOut(Numbered columns) {
  size_t unlike = 0;
  size_t like = 0;
  for (const NumberedColumn& column : columns) {
    if (column.StandsOut()) {
      ++unlike;
    } else if (!NumbersBelow(column).empty()) {
      ++like;
    }
  }
  return unlike > 4 * like;
}

bool IsYear(const ColumnNumber& number, double margin) {
  constexpr double kFirstYear = 1800;
  constexpr double kLastYear = 2100;
  return !IsFraction(number) && number.value >= kFirstYear - margin &&
         number.value <= kLastYear + margin;
}

bool AreMostlyYearsBelow(Numbered columns) {
  size_t numbers = 0;
  size_t years = 0;
  for (const NumberedColumn& column : columns) {
    for (const ColumnNumber& number : NumbersBelow(column)) {
      ++numbers;
      years += IsYear(number, 100) ? 1 : 0;
    }
  }
  return 2 * years > numbers;
}

FirstRow ClassifyYears(Numbered columns) {
  const Series years = FirstSeries(columns);
  if (AreMostlyYearsBelow(columns)) {
    const bool is_odd = years.size() > 2 && IsRun(years) && !IsUsualBelow(columns, IsCount);
    return is_odd ? FirstRow::kUnclear : FirstRow::kData;
  }
  const bool stand_out = StandOut(columns);
  if (IsRun(years) && std::abs(years[1] - years[0]) <= 10) return FirstRow::kHeader;
  if (columns[0].below.empty()) return FirstRow::kData;
  if (stand_out && (years.size() > 2 || IsSorted(years))) return FirstRow::kHeader;
  const auto is_round = [](double year) { return std::fmod(year, 50) == 0; };
  const auto is_recent = [](double year) { return year >= 1950 && year <= 2050; };
  const bool may_be_amounts =
      std::ranges::all_of(years, is_round) || std::ranges::none_of(years, is_recent);
  return !stand_out && may_be_amounts ? FirstRow::kData : FirstRow::kUnclear;
}

// Decides about a first row that is just 0,1,2 and so on, which is how pandas names unnamed
// columns.
FirstRow ClassifyPositions(Numbered columns) {
  const size_t rows = columns[0].below.size();
  if (rows == 0) return FirstRow::kData;
  const bool is_repeated = columns.size() > 2 && SeriesBelow(columns, 0) == FirstSeries(columns);
  if (is_repeated) return FirstRow::kUnclear;
  // A program that writes 3.0 below would not have written 0 above.
  const auto has_points = [](const NumberedColumn& column) {
    const std::vector<ColumnNumber> below = NumbersBelow(column);
    return std::ranges::none_of(below, &ColumnNumber::is_whole) &&
           !std::ranges::all_of(below, IsFraction);
  };
  const bool stand_out = StandOut(columns);
  if (stand_out && std::ranges::any_of(columns, has_points)) return FirstRow::kHeader;
  if (!stand_out && IsUsualBelow(columns, IsRun)) return FirstRow::kData;
  if (columns.size() > 2) return stand_out ? FirstRow::kHeader : FirstRow::kUnclear;
  const auto is_near = [](const NumberedColumn& column) {
    return std::ranges::any_of(NumbersBelow(column), [&](const ColumnNumber& number) {
      return number.is_whole && std::abs(number.value - column.first.value) <= 1;
    });
  };
  const bool is_like_data =
      columns.size() == 1 ? !stand_out : std::ranges::any_of(columns, is_near);
  return is_like_data ? FirstRow::kData : FirstRow::kUnclear;
}

}  // namespace

bool NumberedColumn::StandsOut() const {
  constexpr double kMagnitude = 4;
  const std::vector<ColumnNumber> numbers = NumbersBelow(*this);
  if (numbers.empty()) return is_of_other_kind;
  if (first.is_whole && std::ranges::none_of(numbers, &ColumnNumber::is_whole)) return true;
  const auto size = [](const ColumnNumber& number) { return std::abs(number.value); };
  const auto [least, most] = std::ranges::minmax(numbers, {}, size);
  return size(first) > kMagnitude * std::max(size(most), first.is_whole ? 1.0 : 0.0) ||
         kMagnitude * std::max(size(first), first.is_whole ? 1.0 : 0.0) < size(least);
}

bool FormSeries(Numbered columns) {
  const Series series = FirstSeries(columns);
  return (IsRun(series) && !IsUsualBelow(columns, IsRun)) ||
         (series.size() > 3 && IsSorted(series) && !IsUsualBelow(columns, IsSorted));
}

FirstRow ClassifyNumbers(Numbered columns, OtherCells others) {
  const Series series = FirstSeries(columns);
  const size_t count = series.size();
  const size_t rows = columns[0].below.size();
  const bool are_whole = std::ranges::all_of(columns, [](auto& it) { return it.first.is_whole; });
  const auto has_year = [](const NumberedColumn& column) { return IsYear(column.first, 0); };
  if (std::ranges::all_of(columns, has_year) && (are_whole || count > 1)) {
    return ClassifyYears(columns);
  }
  const bool counts_up = are_whole && count > 1 && IsRun(series) && series[1] == series[0] + 1;
  const bool are_positions = are_whole && series[0] == 0 && (count == 1 || counts_up);
  if (are_positions && others == OtherCells::kNothing) return ClassifyPositions(columns);

  const bool stand_out = StandOut(columns);
  const bool is_run = IsRun(series) && !IsUsualBelow(columns, IsRun);
  const bool is_significant = rows >= kSignificantRows;
  if (is_run && stand_out && (count > 3 || (count == 3 && is_significant))) {
    return FirstRow::kHeader;
  }
  if (others == OtherCells::kEmptyCorner && FormSeries(columns)) return FirstRow::kHeader;

  // Each of the signs below would be odd for data, but is too weak to prove a header.
  const bool has_label = others != OtherCells::kNothing;
  const bool is_sorted = count > 2 && IsSorted(series) && !IsUsualBelow(columns, IsSorted);
  const bool is_numbering = is_run && counts_up && series[0] <= 1;
  const bool may_be_names = are_whole && count > 1 && std::ranges::count(series, 0) == 0 &&
                            std::set(series.begin(), series.end()).size() == count;
  const auto signs = std::to_array<bool>({
      others == OtherCells::kEmptyCorner &&
          (is_sorted || are_positions || may_be_names || (stand_out && are_whole && rows > 1)),
      is_run && stand_out && (count > 2 || rows > 1),
      IsRun(series) && stand_out && series[0] >= 100 && rows > 1,
      is_numbering && count > 2 && (is_significant || (rows > 1 && (has_label || count > 3))),
      // By chance, one row of seven numbers in 2,520 is sorted.
      rows > 1 && ((is_run && count > 4) || (is_sorted && (stand_out || count > 6))),
      std::ranges::all_of(columns, &NumberedColumn::is_of_other_kind) &&
          (count > 1 || is_significant),
      may_be_names && stand_out && (rows > 2 || (series[0] >= 1000 && (rows > 1 || has_label))),
  });
  return std::ranges::count(signs, true) > 0 ? FirstRow::kUnclear : FirstRow::kData;
}

}  // namespace tammar::internal
