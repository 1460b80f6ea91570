#include "io/text/cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/builder.h"
#include "expr/cast.h"
#include "expr/numeric.h"
#include "io/text/times.h"

namespace tammar::internal {
namespace {

constexpr auto kPowersOfTen = [] {
  std::array<int64_t, Type::kShortDecimalDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return EqualsIgnoringCase(text, word); });
}

// `quick` takes the usual spellings, as bool(text, T&). `full` takes any trimmed text, and returns
// an optional.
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
      if (!format.null_markers || !IsNullMarker(cell.text())) return {nullptr, i};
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

// \xFF is one byte, as a cast to text spells it. All else stands for itself.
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
      uint8_t byte = 0;
      const bool is_escape = text.size() >= 4 && text.starts_with("\\x") &&
                             std::from_chars(&text[2], &text[3] + 1, byte, 16).ptr == &text[3] + 1;
      *out++ = is_escape ? static_cast<char>(byte) : text[0];
      text.remove_prefix(is_escape ? 4 : 1);
    }
    cell = {first, static_cast<uint32_t>(out - first)};
  }
  Converted converted = ConvertStrings(decoded, format);
  converted.vector->Retain(bytes);
  return converted;
}

Converted ConvertBools(std::span<const Cell> cells, const CellFormat& format) {
  return ConvertEach<uint8_t>(cells, format, [&](std::string_view text) -> std::optional<bool> {
    if (EqualsIgnoringCase(text, "true")) return true;
    if (EqualsIgnoringCase(text, "false")) return false;
    if (format.is_given && IsOneOf(text, {"1", "t", "y", "yes"})) return true;
    if (format.is_given && IsOneOf(text, {"0", "f", "n", "no"})) return false;
    return std::nullopt;
  });
}

NumberStyle StyleOf(const CellFormat& format) {
  return {format.decimal_mark, format.grouped, format.is_given};
}

template <class T>
Converted ConvertExact(std::span<const Cell> cells, const CellFormat& format) {
  const Range range = RangeOf(format.type);
  const int scale = format.type.scale();
  const NumberStyle style = StyleOf(format);
  const auto quick = [=](std::string_view text, T& out) {
    ShortNumber number;
    if (!number.Parse(text, style.decimal_mark)) return false;
    const auto shift = static_cast<size_t>(scale - number.scale);
    if (shift >= kPowersOfTen.size()) return false;
    const Int128 value =
        Int128{number.negative ? -number.digits : number.digits} * kPowersOfTen[shift];
    out = static_cast<T>(value);
    return range.Holds(value);
  };
  return ConvertEach<T>(cells, format, quick, [=](std::string_view text) {
    const std::optional<Int128> value = ParseExact(text, scale, style);
    return value && range.Holds(*value) ? value : std::nullopt;
  });
}

Converted ConvertDoubles(std::span<const Cell> cells, const CellFormat& format) {
  const NumberStyle style = StyleOf(format);
  const auto quick = [=](std::string_view text, double& out) {
    ShortNumber number;
    if (!number.Parse(text, style.decimal_mark)) return false;
    // Both are exact as doubles, so the quotient is rounded correctly.
    out = static_cast<double>(number.digits) / static_cast<double>(kPowersOfTen[number.scale]);
    if (number.negative) out = -out;
    return true;
  };
  return ConvertEach<double>(cells, format, quick,
                             [=](std::string_view text) { return ParseDouble(text, style); });
}

Converted ConvertFloats(std::span<const Cell> cells, const CellFormat& format) {
  return ConvertEach<double>(cells, format, [&](std::string_view text) -> std::optional<float> {
    const std::optional<double> value = ParseDouble(text, StyleOf(format));
    if (!value || std::isinf(static_cast<float>(*value)) != std::isinf(*value)) return std::nullopt;
    return static_cast<float>(*value);
  });
}

Converted ConvertDates(std::span<const Cell> cells, const CellFormat& format) {
  const auto quick = [is_iso = format.date_format.empty()](std::string_view text, int32_t& out) {
    const std::optional<int32_t> days = is_iso ? ParseIsoDate(text) : std::nullopt;
    out = days.value_or(0);
    return days.has_value();
  };
  const auto full = [&](std::string_view text) -> std::optional<int32_t> {
    const std::optional<Moment> moment = ParseMoment(text, format.date_format);
    if (!moment || moment->nanos != 0 || (moment->has_clock && !format.is_given)) return {};
    return moment->days;
  };
  return ConvertEach<int32_t>(cells, format, quick, full);
}

Converted ConvertTimestamps(std::span<const Cell> cells, const CellFormat& format) {
  const std::string zone = format.type.zone();
  // With or without an offset, a time means the same only in UTC.
  const bool takes_both = format.is_given && (zone.empty() || zone == "UTC");
  return ConvertEach<int64_t>(cells, format, [&](std::string_view text) -> std::optional<int64_t> {
    const std::optional<Moment> moment = ParseMoment(text, format.date_format);
    if (!moment || (!takes_both && moment->offset_seconds.has_value() == zone.empty())) return {};
    return moment->Count(format.type.unit());
  });
}

Converted ConvertTimes(std::span<const Cell> cells, const CellFormat& format) {
  return ConvertEach<int64_t>(cells, format, [&](std::string_view text) {
    const std::optional<Moment> moment = ParseTimeOfDay(text);
    return moment ? moment->Count(format.type.unit()) : std::nullopt;
  });
}

Converted ConvertByCast(std::span<const Cell> cells, const CellFormat& format) {
  ColumnBuilder values(format.type);
  values.Append(Cast(Column(ConvertStrings(cells, {}).vector), format.type, CastMode::kTry));
  std::shared_ptr<Vector> vector = values.Finish();
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].is_null() || Column(vector).IsValid(i)) continue;
    if (!format.null_markers || !IsNullMarker(cells[i].text())) return {nullptr, i};
  }
  return {std::move(vector)};
}

template <class T>
Converted ConvertOnlyNulls(std::span<const Cell> cells, const CellFormat& format) {
  return ConvertEach<T>(cells, format, [](std::string_view) { return std::optional<T>(); });
}

}  // namespace

Converted ConvertCells(std::span<const Cell> cells, const CellFormat& format) {
  const Type& type = format.type;
  if (format.ambiguity != Ambiguity::kNone || type.is(TypeId::kNull)) {
    return VisitLayout(type.layout(),
                       [&]<class T>() { return ConvertOnlyNulls<T>(cells, format); });
  }
  if (type.is_integer() || type.is(TypeId::kDecimal)) {
    if (type.layout() == Layout::kInt32) return ConvertExact<int32_t>(cells, format);
    if (type.layout() == Layout::kInt64) return ConvertExact<int64_t>(cells, format);
    return ConvertExact<Int128>(cells, format);
  }
  switch (type.id()) {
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

std::string DescribeFailure(std::string_view column, const Cell& cell, const CellFormat& format,
                            std::string_view types_option) {
  const std::string value = Cat(", column '", column, "': ", Excerpt(cell.text()));
  if (format.ambiguity == Ambiguity::kDateOrder) {
    return Cat(value, " is in a column whose dates may have the day or the month first; set ",
               "date_format, such as '", format.date_format, "' for the day first");
  }
  if (format.ambiguity == Ambiguity::kDecimalMark) {
    return Cat(value, " is in a column whose numbers may have a decimal mark or a separator of ",
               "thousands; set decimal to '.' or ',', or make it text in ", types_option);
  }
  if (format.is_given) {
    return Cat(value, " cannot be read exactly as ", format.type, ", the type given in ",
               types_option);
  }
  return Cat(value, " cannot be read unchanged as ", format.type,
             ", the type inferred from a sample; give the column a type in ", types_option);
}

bool IsTotalLabel(std::string_view text) {
  text = Trim(text);
  text.remove_suffix(text.ends_with(':') ? 1 : 0);
  return IsOneOf(text, {"total", "totals", "subtotal", "grand total", "sum"});
}

bool IsNullMarker(std::string_view text) {
  return IsOneOf(Trim(text), {"", "na", "n/a", "#n/a", "null", "\\N"});
}

}  // namespace tammar::internal
