#include "io/text/cells.h"

#include <algorithm>
#include <array>

#include "core/builder.h"
#include "expr/cast.h"
#include "expr/numeric.h"
#include "expr/time_parser.h"
#include "expr/time_zone.h"

namespace tammar::internal {
namespace {

bool StandsForNull(Cell cell, const CellFormat& format) {
  cell.quoted &= !format.is_given;
  return IsMissing(cell, format.null_markers);
}

// `quick` is a bool(text, T&) that parses the usual spellings. Where it fails, `full` gets the
// trimmed text, and returns an optional value.
template <class T, class Quick, class Full>
Converted ConvertEach(std::span<const Cell> cells, const CellFormat& format, Quick quick,
                      Full full) {
  std::shared_ptr<Vector> vector = Vector::Make(format.type, cells.size());
  T* out = vector->mutable_values<T>();
  uint8_t* validity = nullptr;
  for (size_t i = 0; i < cells.size(); ++i) {
    const Cell cell = cells[i];
    if (!cell.is_null()) [[likely]] {
      if (quick(cell.text(), out[i])) [[likely]] {
        continue;
      }
      if (const auto value = full(Trim(cell.text()))) {
        out[i] = static_cast<T>(*value);
        continue;
      }
      if (!StandsForNull(cell, format)) return {nullptr, i};
    }
    if (validity == nullptr) validity = vector->mutable_validity();
    validity[i] = 0;
    out[i] = T{};
  }
  return {std::move(vector)};
}

template <class T, class Full>
Converted ConvertEach(std::span<const Cell> cells, const CellFormat& format, Full full) {
  return ConvertEach<T>(cells, format, [](std::string_view, T&) { return false; }, full);
}

Converted ConvertStrings(std::span<const Cell> cells, const CellFormat& format) {
  const auto view = [](std::string_view text, StringView& out) {
    out = StringView(text);
    return true;
  };
  return ConvertEach<StringView>(cells, format, view,
                                 [](std::string_view) { return std::optional<StringView>(); });
}

// \xFF stands for one byte, as a cast to text spells it. Every other character stands for itself.
Converted ConvertBinary(std::span<const Cell> cells, const CellFormat& format) {
  size_t size = 0;
  for (const Cell& cell : cells) size += cell.size;
  const auto bytes = std::make_shared<std::string>(size, '\0');
  char* out = bytes->data();
  std::vector<Cell> decoded(cells.begin(), cells.end());
  for (Cell& cell : decoded) {
    if (cell.is_null()) continue;
    const char* const first = out;
    for (std::string_view text = cell.text(); !text.empty();) {
      const std::optional<char> escaped = TakeByteEscape(text);
      *out = escaped ? *escaped : text[0];
      ++out;
      text.remove_prefix(escaped ? 0 : 1);
    }
    cell = {first, static_cast<uint32_t>(out - first)};
  }
  Converted converted = ConvertStrings(decoded, format);
  converted.vector->Retain(bytes);
  return converted;
}

Converted ConvertBools(std::span<const Cell> cells, const CellFormat& format) {
  return ConvertEach<uint8_t>(
      cells, format, [&](std::string_view text) { return ParseBool(text, format.is_given); });
}

NumberStyle StyleOf(const CellFormat& format) {
  if (!format.is_given) return format.numbers;
  return {NumberSyntax::kAny, format.type.is_float(), format.numbers.decimal_separator,
          format.numbers.grouped};
}

template <class T>
Converted ConvertExact(std::span<const Cell> cells, const CellFormat& format) {
  const Range range = RangeOf(format.type);
  const int scale = format.type.scale();
  const NumberStyle style = StyleOf(format);
  const auto quick = [=](std::string_view text, T& out) {
    ShortNumber number;
    if (!number.Parse(text, style.decimal_separator) || !number.Scales(scale)) return false;
    const Int128 value = number.Scaled(scale);
    out = static_cast<T>(value);
    return range.Holds(value);
  };
  return ConvertEach<T>(cells, format, quick, [&](std::string_view text) {
    const std::optional<Int128> value = ParseExact(text, format.type, style);
    return value && range.Holds(*value) ? value : std::nullopt;
  });
}

Converted ConvertDoubles(std::span<const Cell> cells, const CellFormat& format) {
  const NumberStyle style = StyleOf(format);
  const auto quick = [=](std::string_view text, double& out) {
    ShortNumber number;
    if (!number.Parse(text, style.decimal_separator)) return false;
    out = number.ToDouble();
    return true;
  };
  return ConvertEach<double>(cells, format, quick,
                             [=](std::string_view text) { return ParseDouble(text, style); });
}

Converted ConvertFloats(std::span<const Cell> cells, const CellFormat& format) {
  return ConvertEach<double>(cells, format, [style = StyleOf(format)](std::string_view text) {
    return ParseFloat(text, style);
  });
}

// Parses dates and times, and refuses those that would be guessed or truncated.
class MomentReader {
 public:
  explicit MomentReader(const CellFormat& format) : is_given_(format.is_given) {
    if (!format.date_format.empty()) spelling_.emplace(format.date_format);
    // Otherwise any word behind a time would pass for a zone.
    takes_zones_ = is_given_ || (spelling_ && spelling_->Has('Z'));
  }

  std::optional<ParsedDateTime> operator()(std::string_view text) const {
    std::optional<ParsedDateTime> moment =
        spelling_ ? ParseDateTime(text, *spelling_) : ParseDateTime(text);
    if (moment && (moment->has_short_year || moment->is_truncated ||
                   (moment->is_loose && !is_given_) || (!moment->zone.empty() && !takes_zones_))) {
      moment.reset();
    }
    return moment;
  }

 private:
  bool is_given_;
  bool takes_zones_;
  std::optional<TimeFormat> spelling_;
};

// Returns the time since 1970 in UTC, if `unit` holds it exactly.
std::optional<int64_t> ExactTicks(const ParsedDateTime& moment, TimeUnit unit) {
  if (moment.is_infinite()) return InfiniteTimeLike<int64_t>(*moment.days);
  const int64_t nanos = moment.nanos.value_or(0);
  const int64_t midnight =
      (moment.days.value_or(0) * kSecondsPerDay) - moment.utc_offset.value_or(0);
  const Int128 ticks = (Int128{midnight} * TicksPerSecond(unit)) + (nanos / NanosPerTick(unit));
  if (nanos % NanosPerTick(unit) != 0 || ticks != static_cast<int64_t>(ticks)) return std::nullopt;
  if (moment.zone.empty()) return static_cast<int64_t>(ticks);
  return InstantOf(static_cast<int64_t>(ticks), unit, moment.zone);
}

Converted ConvertDates(std::span<const Cell> cells, const CellFormat& format) {
  const auto quick = [is_iso = format.date_format.empty()](std::string_view text, int32_t& out) {
    const std::optional<int32_t> days = is_iso ? ParseIsoDate(text) : std::nullopt;
    out = days.value_or(0);
    return days.has_value();
  };
  const MomentReader read(format);
  const auto full = [&](std::string_view text) -> std::optional<int32_t> {
    const std::optional<ParsedDateTime> moment = read(text);
    if (!moment || !moment->zone.empty()) return std::nullopt;
    return !moment->nanos || (format.is_given && moment->nanos == 0) ? moment->days : std::nullopt;
  };
  return ConvertEach<int32_t>(cells, format, quick, full);
}

Converted ConvertTimestamps(std::span<const Cell> cells, const CellFormat& format) {
  const std::string zone = format.type.zone();
  // With or without an offset, a time means the same only in UTC.
  const bool takes_both = format.is_given && (zone.empty() || zone == "UTC");
  const MomentReader read(format);
  return ConvertEach<int64_t>(cells, format, [&](std::string_view text) -> std::optional<int64_t> {
    const std::optional<ParsedDateTime> moment = read(text);
    if (!moment || !moment->days) return {};
    if (!takes_both && !moment->is_word && moment->has_time_zone() == zone.empty()) return {};
    return ExactTicks(*moment, format.type.unit());
  });
}

Converted ConvertTimes(std::span<const Cell> cells, const CellFormat& format) {
  const MomentReader read({.is_given = format.is_given});
  return ConvertEach<int64_t>(cells, format, [&](std::string_view text) -> std::optional<int64_t> {
    const std::optional<ParsedDateTime> moment = read(text);
    if (!moment || moment->days || moment->has_time_zone()) return std::nullopt;
    return ExactTicks(*moment, format.type.unit());
  });
}

Converted ConvertByCast(std::span<const Cell> cells, const CellFormat& format) {
  ColumnBuilder values(format.type);
  values.Append(Cast(Column(ConvertStrings(cells, {}).vector), format.type, CastMode::kTry));
  std::shared_ptr<Vector> vector = values.Finish();
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!Column(vector).IsValid(i) && !StandsForNull(cells[i], format)) return {nullptr, i};
  }
  return {std::move(vector)};
}

// Converts the cells up to the first that fails in some reading, or on which the readings differ.
Converted ConvertAmbiguous(std::span<const Cell> cells, const CellFormat& format) {
  const std::vector<CellFormat> readings = ReadingsOf(format);
  size_t agreed = cells.size();
  for (const CellFormat& reading : readings) {
    const auto [vector, failed] = ConvertCells(cells.first(agreed), reading);
    if (!vector) agreed = failed;
  }
  Converted first = ConvertCells(cells.first(agreed), readings[0]);
  for (const CellFormat& reading : std::span(readings).subspan(1)) {
    const VectorPtr other = ConvertCells(cells.first(agreed), reading).vector;
    VisitLayout(format.type.layout(), [&]<class T>() {
      const T* values = other->values<T>();
      agreed =
          std::mismatch(values, values + agreed, first.vector->values<T>(), SqlEqual<T>).first -
          values;
    });
  }
  return agreed == cells.size() ? first : Converted{nullptr, agreed};
}

}  // namespace

std::vector<CellFormat> ReadingsOf(const CellFormat& format) {
  CellFormat reading = format;
  reading.ambiguity = Ambiguity::kNone;
  reading.other_date_formats.clear();
  std::vector<CellFormat> readings{reading};
  if (format.ambiguity == Ambiguity::kDecimalSeparator) {
    readings.push_back(reading);
    readings[0].numbers.decimal_separator = '.';
    readings[1].numbers.decimal_separator = ',';
  }
  for (const std::string& date_format : format.other_date_formats) {
    readings.emplace_back(reading).date_format = date_format;
  }
  return readings;
}

Converted ConvertCells(std::span<const Cell> cells, const CellFormat& format) {
  const Type& type = format.type;
  if (format.ambiguity != Ambiguity::kNone) return ConvertAmbiguous(cells, format);
  if (type.is_integer() || type.is(TypeId::kDecimal)) {
    if (type.layout() == Layout::kInt32) return ConvertExact<int32_t>(cells, format);
    if (type.layout() == Layout::kInt64) return ConvertExact<int64_t>(cells, format);
    return ConvertExact<Int128>(cells, format);
  }
  switch (type.id()) {
    case TypeId::kNull:
      return ConvertEach<uint8_t>(cells, format,
                                  [](std::string_view) { return std::optional<uint8_t>(); });
    case TypeId::kString:
      return ConvertStrings(cells, format);
    case TypeId::kBinary:
      return ConvertBinary(cells, format);
    case TypeId::kBool:
      return ConvertBools(cells, format);
    case TypeId::kFloat32:
      return ConvertFloats(cells, format);
    case TypeId::kFloat64:
      return ConvertDoubles(cells, format);
    case TypeId::kDate:
      return ConvertDates(cells, format);
    case TypeId::kTime:
      return ConvertTimes(cells, format);
    case TypeId::kTimestamp:
      return ConvertTimestamps(cells, format);
    default:
      return ConvertByCast(cells, format);
  }
}

std::vector<size_t> FindFailures(std::span<const Cell> cells, const CellFormat& format) {
  constexpr size_t kStep = 64;
  std::vector<size_t> failures;
  for (size_t first = 0; first < cells.size();) {
    const size_t count = std::min(kStep, cells.size() - first);
    const auto [vector, failed] = ConvertCells(cells.subspan(first, count), format);
    if (!vector) failures.push_back(first + failed);
    first += vector ? count : failed + 1;
  }
  return failures;
}

bool IsAmbiguous(const Cell& cell, const CellFormat& format) {
  const auto converts = [&](const CellFormat& reading) {
    return ConvertCells({&cell, 1}, reading).vector != nullptr;
  };
  return format.ambiguity != Ambiguity::kNone && std::ranges::any_of(ReadingsOf(format), converts);
}

std::string DescribeFailure(std::string_view column, const Cell& cell, const CellFormat& format,
                            std::string_view types_option) {
  const std::string value = Cat(", column '", column, "': ", Excerpt(cell.text()));
  if (IsAmbiguous(cell, format) && format.ambiguity == Ambiguity::kDateOrder) {
    return Cat(value, " is in a column whose dates can be read in several orders; set date_format ",
               "to '", format.date_format, "' or '", JoinText(format.other_date_formats, "' or '"),
               "', or make it text in ", types_option);
  }
  if (IsAmbiguous(cell, format)) {
    return Cat(value, " is in a column whose numbers may have a decimal mark or a separator of ",
               "thousands; set decimal to '.' or ',', or make it text in ", types_option);
  }
  if (format.is_given) {
    return Cat(value, " cannot be read exactly as ", format.type, ", the type given in ",
               types_option);
  }
  return Cat(value, " cannot be read unchanged as ", format.type,
             ", the type inferred from a sample; give the column a type in ", types_option,
             ", or set sample_size to -1 and, with partitions, raise sample_files");
}

bool IsTotalLabel(std::string_view text) {
  text = Trim(text);
  text.remove_suffix(text.ends_with(':') ? 1 : 0);
  // Only ASCII letters match in either case, so the others are spelled as spreadsheets write them.
  static constexpr auto kLabels = std::to_array<std::string_view>(
      {"total",         "totals", "subtotal",    "grand total",    "sum",
       "summe",         "gesamt", "gesamtsumme", "gesamtergebnis", "insgesamt",
       "zwischensumme", "somme",  "sous-total",  "total général",  "suma",
       "total general", "soma",   "total geral", "totale",         "totale complessivo",
       "somma",         "totaal", "eindtotaal",  "subtotaal",      "summa",
       "totalt",        "i alt",  "yhteensä",    "razem",          "celkem",
       "toplam",        "Итого",  "Всего",       "合计",           "总计",
       "合計",          "総計",   "합계"});
  return std::ranges::any_of(kLabels, [&](std::string_view label) {
    return label.size() == text.size() && EqualsIgnoringCase(text, label);
  });
}

bool IsNullMarker(std::string_view text) {
  return IsOneOf(Trim(text), {"", "na", "n/a", "#n/a", "null", "\\N"});
}

}  // namespace tammar::internal
