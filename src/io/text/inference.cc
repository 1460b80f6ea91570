#include "io/text/inference.h"

#include <algorithm>
#include <array>
#include <set>

#include "expr/time_parser.h"

namespace tammar::internal {
namespace {

using Found = std::optional<InferredColumn>;

struct DateSpelling {
  /// Formats that differ only in the order of day, month and year. If several fit a column, it is
  /// ambiguous.
  std::array<const char*, 3> formats;
  /// Whether each number must have two digits. Otherwise the version 1.2.10 would pass for a date.
  bool is_padded = false;
  /// Whether the third format, with the year first, is so rare that the values must suggest it.
  bool has_rare_third = false;
};

// They are tried in this order.
constexpr auto kLocalDates = std::to_array<DateSpelling>({
    {{"%Y-%m-%d"}},
    {{"%Y/%m/%d"}},
    {{"%Y.%m.%d"}},
    {{"%d/%m/%Y", "%m/%d/%Y"}},
    {{"%d.%m.%Y", "%m.%d.%Y"}},
    {{"%d-%m-%Y", "%m-%d-%Y"}},
    {{"%d/%m/%y", "%m/%d/%y", "%y/%m/%d"}, false, true},
    {{"%y/%m/%d"}, true},
    {{"%d.%m.%y", "%m.%d.%y", "%y.%m.%d"}, true, true},
    {{"%d-%m-%y", "%m-%d-%y", "%y-%m-%d"}, true},
    {{"%d %b %Y"}},
    {{"%d-%b-%Y"}},
    {{"%d/%b/%Y"}},
    {{"%d%b%Y"}},
    {{"%d %b %y"}},
    {{"%d-%b-%y"}},
    {{"%Y-%b-%d"}},
    {{"%b %d, %Y"}},
    {{"%b %d %Y"}},
    {{"%b-%d-%Y"}},
    {{"%a, %d %b %Y"}},
    {{"%a, %b %d, %Y"}},
    {{"%a %b %d %Y"}},
    {{"%a %b %d %H:%M:%S %Y"}},
    {{"%a %b %d %H:%M:%S %z %Y"}},
    {{"%d/%b/%Y:%H:%M:%S"}},
});

// A quick test that spares most texts the many formats above.
bool HasDigitsOfDate(std::string_view text) {
  constexpr size_t kLongest = 60;
  if (text.size() > kLongest) return false;
  const auto digits = std::ranges::count_if(text, IsDigit);
  return digits >= 3 && std::ssize(text) - digits >= 2;
}

bool IsPaddedDate(std::string_view text) {
  return text.size() >= 8 && !IsDigit(text[2]) && text[2] == text[5];
}

bool Contains(std::span<const Cell> sample, char c) {
  return std::ranges::any_of(
      sample, [c](const Cell& cell) { return cell.text().find(c) != std::string_view::npos; });
}

// Tries candidate formats on one column's sample, from the most specific to the most general.
class Inference {
 public:
  Inference(std::span<const Cell> sample, const FormatHints& hints)
      : sample_(sample), hints_(hints) {
    base_.is_given = hints.type.has_value();
    base_.null_markers = hints.null_markers;
    base_.numbers.decimal_separator = hints.decimal_separator.value_or('.');
  }

  // Finds the spelling for a type that the user gave.
  InferredColumn OfType(const Type& type) const {
    if (Found found = Spelled(type)) return *found;
    CellFormat format = base_;
    format.type = type;
    const bool is_stamp = type.is(TypeId::kTimestamp) && !hints_.timestamp_format.empty();
    format.date_format = is_stamp ? hints_.timestamp_format : hints_.date_format;
    if (VectorPtr values = ConvertCells(sample_, format).vector) return {format, std::move(values)};
    // A value that is bad in every spelling must not make the others bad too, so it is left out.
    std::vector<Cell> usable(sample_.begin(), sample_.end());
    for (const size_t failure : FindFailures(sample_, format)) {
      if (!Inference(sample_.subspan(failure, 1), hints_).Spelled(type)) usable[failure] = {};
    }
    return Inference(usable, hints_).Spelled(type).value_or(InferredColumn{format});
  }

  Found OfAnyType() const {
    static const std::vector<Type> kMoments{
        TypeId::kDate, TypeId::kTimestamp, Type::Timestamp(TimeUnit::kMicro, "UTC"),
        Type::Timestamp(TimeUnit::kNano), Type::Timestamp(TimeUnit::kNano, "UTC")};
    // Dates go first because a given format may be all digits.
    Found found = Dates(kMoments);
    if (!found) found = First({TypeId::kTime, Type::Time(TimeUnit::kNano)}, base_);
    if (!found && hints_.numbers_and_bools) found = First({TypeId::kBool}, base_);
    if (!found && hints_.numbers_and_bools) found = Numbers();
    return found;
  }

 private:
  // Finds the spelling of `type`, if it is one of the types that have several.
  Found Spelled(const Type& type) const {
    if (type.is_numeric()) return Numbers();
    if (type.is(TypeId::kDate) || type.is(TypeId::kTimestamp)) return Dates({type});
    return std::nullopt;
  }

  // Returns the first of `types` to which the whole sample converts under `format`.
  Found First(const std::vector<Type>& types, CellFormat format) const {
    for (const Type& type : types) {
      format.type = type;
      // Most candidates fail on the first few cells, and need no vector for the whole sample.
      constexpr size_t kProbedCells = 8;
      const auto probe = sample_.first(std::min(sample_.size(), kProbedCells));
      if (!ConvertCells(probe, format).vector) continue;
      if (VectorPtr values = ConvertCells(sample_, format).vector) {
        return InferredColumn{std::move(format), std::move(values)};
      }
    }
    return std::nullopt;
  }

  // Whether `test` holds for the text of each cell that is not missing.
  template <class Test>
  bool All(Test test) const {
    return std::ranges::all_of(sample_, [&](const Cell& cell) {
      return IsMissing(cell, hints_.null_markers) || test(Trim(cell.text()));
    });
  }

  // Chooses a type for numbers with more digits than a double holds. Whole numbers of one length
  // are ids, and sort just as well as text. Amounts keep all their digits as decimals, and so does
  // a column with a fixed number of decimal places. Other long fractions are measurements, and are
  // rounded to doubles.
  Found LongNumbers(CellFormat format) const {
    constexpr size_t kDecimalsOfAmount = 9;
    size_t fewest = SIZE_MAX;
    size_t most = 0;
    bool has_long_whole = false;
    bool is_fixed_point = true;
    bool is_whole = true;
    std::optional<size_t> id_size;
    bool are_ids = true;
    const bool are_numbers = All([&](std::string_view text) {
      const std::optional<Numeral> numeral = ParseNumeral(text, format.numbers);
      is_fixed_point &= numeral && !numeral->exponent;
      is_whole &= numeral && numeral->is_whole();
      id_size = id_size.value_or(text.size());
      are_ids &= text.size() == id_size && std::ranges::all_of(text, IsDigit);
      if (!numeral) return ParseDouble(text, format.numbers).has_value();
      fewest = std::min(fewest, numeral->fraction.size());
      most = std::max(most, numeral->fraction.size());
      // With a fraction, a whole number is refused only if a double would change it.
      has_long_whole |=
          numeral->is_whole() && text.size() > ShortNumber::kMaxDigits &&
          !ParseDouble(Cat(text, format.numbers.decimal_separator, '0'), format.numbers);
      return true;
    });
    if (!are_numbers || are_ids) return std::nullopt;
    if (is_fixed_point && most <= Type::kMaxDecimalDigits &&
        (most <= kDecimalsOfAmount || fewest == most || has_long_whole)) {
      const Type decimal = Type::Decimal(Type::kMaxDecimalDigits, static_cast<int>(most));
      if (Found found = First({decimal}, format)) return found;
    }
    format.numbers.rounds = true;
    return is_whole ? std::nullopt : First({TypeId::kFloat64}, format);
  }

  // Among whole numbers, +49 may begin a telephone number, (1) may be a footnote and 2- a grade. So
  // these count as signs only among fractions, or for a plus, beside a minus.
  NumberSyntax SyntaxOfSigns(char decimal_separator) const {
    bool has_plus = false;
    bool has_minus = false;
    bool has_accounting_sign = false;
    bool has_fraction = false;
    for (const Cell& cell : sample_) {
      const std::string_view text = Trim(cell.text());
      has_plus |= text.starts_with('+');
      has_minus |= text.starts_with('-');
      has_accounting_sign |= text.starts_with('(') || text.ends_with('-');
      has_fraction = has_fraction || text.find(decimal_separator) != std::string_view::npos;
    }
    // Where a minus is in use, brackets mean something else, such as a standard error.
    if (has_accounting_sign && has_fraction && !has_minus) return NumberSyntax::kAccounting;
    return has_plus && (has_minus || has_fraction) ? NumberSyntax::kSigned : NumberSyntax::kPlain;
  }

  Found Numbers(char decimal_separator, bool grouped) const {
    CellFormat format = base_;
    format.numbers.decimal_separator = decimal_separator;
    format.numbers.grouped = grouped;
    if (hints_.type) return First({*hints_.type}, format);
    format.numbers.syntax = SyntaxOfSigns(decimal_separator);
    if (Found found = First({TypeId::kInt64, TypeId::kFloat64}, format)) return found;
    return LongNumbers(format);
  }

  Found Numbers(char decimal_separator) const {
    if (Found found = Numbers(decimal_separator, false)) return found;
    return Numbers(decimal_separator, true);
  }

  // Tries a decimal point and then a decimal comma. If both fit, as for 1,234, the result is
  // ambiguous.
  Found Numbers() const {
    // A quick test spares columns of text the passes below.
    const auto may_be_number = [](std::string_view text) {
      return text.empty() || !IsLetter(text[0]) || ParseDouble(text, {});
    };
    if (!hints_.type && !All(may_be_number)) return std::nullopt;
    if (hints_.decimal_separator) return Numbers(*hints_.decimal_separator);
    Found points = Numbers('.');
    if (points && !points->format.numbers.grouped) return points;
    const bool has_commas = Contains(sample_, ',');
    if (points) {
      CellFormat other = points->format;
      other.numbers.decimal_separator = ',';
      if (!has_commas || !First({TypeId::kFloat64}, other)) {
        return hints_.type || !MayBeCodes() ? points : std::nullopt;
      }
      if (!hints_.type) points->format.type = TypeId::kFloat64;
      points->format.ambiguity = Ambiguity::kDecimalSeparator;
      return InferredColumn{points->format};
    }
    if (!has_commas) {
      const auto is_address = [](std::string_view text) {
        return std::ranges::count(text, '.') == 3;
      };
      const bool may_group = hints_.decimal_commas && !hints_.type && !All(is_address);
      return may_group && !MayBeCodes() ? Numbers(',') : std::nullopt;
    }
    Found commas = Numbers(',');
    return commas && (hints_.decimal_commas || hints_.type || AreNoPairs()) ? commas : std::nullopt;
  }

  // Whether every group of digits has three, as in the list 101,102,103 or the telephone number 555
  // 123 456.
  bool MayBeCodes() const {
    return All([](std::string_view text) {
      if (text.size() % 4 != 3) return false;
      for (size_t i = 0; i < text.size(); ++i) {
        if (i % 4 == 3 ? text[i] != text[3] : !IsDigit(text[i])) return false;
      }
      return true;
    });
  }

  // Whether texts such as 2,5 must be fractions rather than lists of one or two numbers.
  bool AreNoPairs() const {
    constexpr size_t kMinAmounts = 3;
    constexpr size_t kMinFractions = 20;
    size_t fractions = 0;
    bool are_amounts = true;
    const bool may_be_pairs = All([&](std::string_view text) {
      const size_t comma = text.find(',');
      const std::string_view fraction =
          comma == std::string_view::npos ? "" : text.substr(comma + 1);
      fractions += fraction.empty() ? 0 : 1;
      are_amounts &= fraction.size() == 2;
      return text.find('.') == std::string_view::npos &&
             !(fraction.size() > 1 && fraction[0] == '0');
    });
    return !may_be_pairs || fractions >= (are_amounts ? kMinAmounts : kMinFractions);
  }

  Found Dates(const std::vector<Type>& types, const std::string& date_format) const {
    CellFormat format = base_;
    format.date_format = date_format;
    return First(types, format);
  }

  // Whether the first of the three numbers may be the year. In a table, years vary less than days.
  bool MayStartWithYears() const {
    std::set<std::string_view> firsts;
    std::set<std::string_view> lasts;
    const bool are_padded = All([&](std::string_view text) {
      if (!IsPaddedDate(text)) return false;
      firsts.insert(text.substr(0, 2));
      lasts.insert(text.substr(6, 2));
      return true;
    });
    return are_padded && firsts.size() < lasts.size();
  }

  Found LocalDates(const std::vector<Type>& types, const DateSpelling& spelling) const {
    if (spelling.is_padded && !All(IsPaddedDate)) return std::nullopt;
    std::array formats = spelling.formats;
    if (spelling.has_rare_third && !MayStartWithYears()) formats[2] = nullptr;
    Found first;
    for (const char* date_format : formats) {
      Found found = date_format != nullptr ? Dates(types, date_format) : std::nullopt;
      if (found && first) {
        first->format.ambiguity = Ambiguity::kDateOrder;
        first->format.other_date_formats.emplace_back(date_format);
        first->values = nullptr;
      } else if (found) {
        first = std::move(found);
      }
    }
    return first;
  }

  Found Dates(const std::vector<Type>& types) const {
    if (!hints_.timestamp_format.empty()) {
      std::vector<Type> stamps = types;
      std::erase(stamps, TypeId::kDate);
      if (Found found = Dates(stamps, hints_.timestamp_format)) return found;
    }
    if (Found found = Dates(types, hints_.date_format)) return found;
    if (!hints_.date_format.empty()) return Dates(types, "");
    if (!hints_.local_dates || !All(HasDigitsOfDate)) return std::nullopt;
    for (const DateSpelling& spelling : kLocalDates) {
      if (Found found = LocalDates(types, spelling)) return found;
    }
    return std::nullopt;
  }

  std::span<const Cell> sample_;
  const FormatHints& hints_;
  CellFormat base_;
};

}  // namespace

void CheckTimeFormats(const FormatHints& hints) {
  for (const auto& [option, format] :
       {std::pair{"date_format", hints.date_format}, {"timestampformat", hints.timestamp_format}}) {
    if (!format.empty() && format.find('%') == std::string::npos) {
      Fail(Fault::kQuery, option, " must be a format such as '%d/%m/%Y', not ", Excerpt(format));
    }
    std::ignore = TimeFormat(format);  // This throws for an unknown code.
  }
}

InferredColumn InferColumn(std::span<const Cell> sample, const FormatHints& hints) {
  const Inference inference(sample, hints);
  if (hints.type) return inference.OfType(*hints.type);
  const auto is_missing = [&](const Cell& cell) { return IsMissing(cell, hints.null_markers); };
  if (!std::ranges::all_of(sample, is_missing)) {
    if (Found found = inference.OfAnyType()) return *found;
  }
  return {{}, ConvertCells(sample, {}).vector};
}

bool MayBeMoment(std::string_view text, const FormatHints& hints) {
  static const std::vector<TimeFormat> kFormats = [] {
    std::vector<TimeFormat> formats;
    for (const DateSpelling& spelling : kLocalDates) {
      for (const char* format : spelling.formats) {
        if (format != nullptr) formats.emplace_back(format);
      }
    }
    return formats;
  }();
  const auto is_whole = [](const std::optional<ParsedDateTime>& moment) {
    return moment && !moment->is_loose && moment->zone.empty();
  };
  const auto fits = [&](const TimeFormat& format) { return is_whole(ParseDateTime(text, format)); };
  for (const std::string& given : {hints.date_format, hints.timestamp_format}) {
    if (!given.empty() && ParseDateTime(text, TimeFormat(given))) return true;
  }
  if (is_whole(ParseDateTime(text))) return true;
  return hints.local_dates && HasDigitsOfDate(text) && std::ranges::any_of(kFormats, fits);
}

std::optional<char> ShownDecimalSeparator(std::span<const Cell> sample, const CellFormat& format) {
  if (!format.type.is_numeric() || format.ambiguity != Ambiguity::kNone) return std::nullopt;
  const char decimal_separator = format.numbers.decimal_separator;
  const bool has_groups =
      format.numbers.grouped && Contains(sample, decimal_separator == '.' ? ',' : '.');
  const bool has_fractions =
      Contains(sample, decimal_separator) && !MayBeThousands(sample, decimal_separator);
  return has_groups || has_fractions ? std::optional(decimal_separator) : std::nullopt;
}

bool MayBeThousands(std::span<const Cell> sample, char separator) {
  const CellFormat whole{
      .type = TypeId::kInt64,
      .null_markers = true,
      .numbers = {.decimal_separator = separator == '.' ? ',' : '.', .grouped = true}};
  return Contains(sample, separator) && ConvertCells(sample, whole).vector;
}

}  // namespace tammar::internal
