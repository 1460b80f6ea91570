#include "io/text/inference.h"

#include <algorithm>
#include <array>

namespace tammar::internal {
namespace {

using Found = std::optional<InferredColumn>;

struct DateSpelling {
  const char* format;
  const char* month_first = nullptr;  ///< Another reading of the same text.
};
constexpr std::array<DateSpelling, 9> kLocalDates{{{"%Y-%m-%d"},
                                                   {"%Y/%m/%d"},
                                                   {"%d/%m/%Y", "%m/%d/%Y"},
                                                   {"%d.%m.%Y", "%m.%d.%Y"},
                                                   {"%d-%m-%Y", "%m-%d-%Y"},
                                                   {"%d %b %Y"},
                                                   {"%d-%b-%Y"},
                                                   {"%b %d, %Y"},
                                                   {"%b %d %Y"}}};

bool Contains(std::span<const Cell> sample, char c) {
  return std::ranges::any_of(
      sample, [c](const Cell& cell) { return cell.text().find(c) != std::string_view::npos; });
}

Found Ambiguous(InferredColumn column, Ambiguity ambiguity) {
  column.format.ambiguity = ambiguity;
  column.values = nullptr;
  return column;
}

class Inference {
 public:
  Inference(std::span<const Cell> sample, const FormatHints& hints)
      : sample_(sample), hints_(hints) {
    base_.is_given = hints.type.has_value();
    base_.null_markers = hints.null_markers;
    base_.decimal_mark = hints.decimal_mark.value_or('.');
    base_.date_format = hints.date_format;
  }

  InferredColumn OfType(const Type& type) const {
    if (Found found = Spelled(type)) return *found;
    CellFormat format = base_;
    format.type = type;
    if (VectorPtr values = ConvertCells(sample_, format).vector) return {format, std::move(values)};
    // What is bad in every spelling must not make the other values bad too.
    std::vector<Cell> sound(sample_.begin(), sample_.end());
    for (const size_t odd : FindFailures(sample_, format)) {
      if (!Inference(sample_.subspan(odd, 1), hints_).Spelled(type)) sound[odd] = {};
    }
    return Inference(sound, hints_).Spelled(type).value_or(InferredColumn{format});
  }

  Found OfAnyType() const {
    const std::vector<Type> moments{
        TypeId::kDate, TypeId::kTimestamp, Type::Timestamp(TimeUnit::kMicro, "UTC"),
        Type::Timestamp(TimeUnit::kNano), Type::Timestamp(TimeUnit::kNano, "UTC")};
    // Dates go first because a given format may be all digits.
    Found found = Dates(moments);
    if (!found) found = First({TypeId::kTime}, base_);
    if (!found && hints_.numbers_and_bools) found = First({TypeId::kBool}, base_);
    if (!found && hints_.numbers_and_bools) found = Numbers({TypeId::kInt64, TypeId::kFloat64});
    return found;
  }

 private:
  // For the types that have several spellings.
  Found Spelled(const Type& type) const {
    if (type.is_numeric()) return Numbers({type});
    if (type.is(TypeId::kDate) || type.is(TypeId::kTimestamp)) return Dates({type});
    return std::nullopt;
  }

  Found First(const std::vector<Type>& types, CellFormat format) const {
    for (const Type& type : types) {
      format.type = type;
      // Most candidates fail at once, and need no vector for the whole sample.
      if (!ConvertCells(sample_.first(std::min<size_t>(sample_.size(), 8)), format).vector)
        continue;
      if (VectorPtr values = ConvertCells(sample_, format).vector) {
        return InferredColumn{std::move(format), std::move(values)};
      }
    }
    return std::nullopt;
  }

  Found Numbers(const std::vector<Type>& types, char decimal_mark, bool grouped) const {
    CellFormat format = base_;
    format.decimal_mark = decimal_mark;
    format.grouped = grouped;
    return First(types, format);
  }

  Found Numbers(const std::vector<Type>& types) const {
    if (Found found = First(types, base_)) return found;
    if (hints_.decimal_mark) return Numbers(types, *hints_.decimal_mark, true);
    if (Found found = Numbers(types, '.', true)) {
      if (Contains(sample_, '.')) return found;
      if (MayBeThousands(sample_, ',')) {
        if (!hints_.type) found->format.type = TypeId::kFloat64;
        // Two separators in one number cannot be decimal marks, but the text may be a list.
        if (Numbers({found->format.type}, ',', false) || hints_.type) {
          return Ambiguous(*found, Ambiguity::kDecimalMark);
        }
      }
    }
    if (!hints_.decimal_commas || !Contains(sample_, ',')) return std::nullopt;
    if (Found found = Numbers(types, ',', false)) return found;
    return Numbers(types, ',', true);
  }

  Found Dates(const std::vector<Type>& types, const char* date_format) const {
    if (date_format == nullptr) return std::nullopt;
    CellFormat format = base_;
    format.date_format = date_format;
    return First(types, format);
  }

  Found Dates(const std::vector<Type>& types) const {
    if (Found found = First(types, base_)) return found;
    if (!hints_.date_format.empty()) return Dates(types, "");
    if (!hints_.local_dates || !MayStartWithDate()) return std::nullopt;
    for (const DateSpelling& spelling : kLocalDates) {
      Found found = Dates(types, spelling.format);
      Found other = Dates(types, spelling.month_first);
      if (found && other) return Ambiguous(*found, Ambiguity::kDateOrder);
      if (found || other) return found ? found : other;
    }
    return std::nullopt;
  }

  // Spares most columns the many local spellings, which all have a year and two separators.
  bool MayStartWithDate() const {
    const auto first = std::ranges::find_if_not(
        sample_, [](const Cell& cell) { return IsNullMarker(cell.text()); });
    if (first == sample_.end()) return false;
    const auto digits = std::ranges::count_if(first->text(), IsDigit);
    return digits >= 5 && first->size - digits >= 2;
  }

  std::span<const Cell> sample_;
  const FormatHints& hints_;
  CellFormat base_;
};

}  // namespace

InferredColumn InferColumn(std::span<const Cell> sample, const FormatHints& hints) {
  const Inference inference(sample, hints);
  if (hints.type) return inference.OfType(*hints.type);
  const auto is_value = [&](const Cell& cell) {
    return !cell.is_null() && !(hints.null_markers && IsNullMarker(cell.text()));
  };
  if (std::ranges::any_of(sample, is_value)) {
    if (Found found = inference.OfAnyType()) return *found;
  }
  return {{}, ConvertCells(sample, {}).vector};
}

bool MayBeThousands(std::span<const Cell> sample, char separator) {
  const CellFormat whole{.type = TypeId::kInt64,
                         .null_markers = true,
                         .decimal_mark = separator == '.' ? ',' : '.',
                         .grouped = true};
  return Contains(sample, separator) && ConvertCells(sample, whole).vector;
}

}  // namespace tammar::internal
