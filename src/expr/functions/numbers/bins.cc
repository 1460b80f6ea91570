// The upper ends of the bins are found from the top down. The choice of round numbers follows
// DuckDB.
#include "expr/functions/numbers/bins.h"

#include <cmath>

#include "expr/functions/temporal.h"
#include "expr/list_access.h"
#include "expr/registry.h"

namespace tammar::internal {
namespace {

constexpr int64_t kMaxBins = 1'000'000;

template <class T>
struct BinRequest {
  T min;
  T max;
  int64_t count;
  bool is_nice;

  size_t most_ends() const { return is_nice ? 2 * count : count; }
};

Int128 NearestMultiple(Int128 value, Int128 unit) { return (value + unit / 2) / unit * unit; }
double NearestMultiple(double value, double unit) {
  const double multiple = std::round(value / unit) * unit;
  return std::isfinite(multiple) ? multiple : value;
}

// The greatest power of ten below a positive `width`; under 1, it may equal it.
template <class T>
T DecadeOf(T width) {
  T decade = 1;
  while (decade > width) decade /= 10;
  if (width < 1) return decade;
  while (decade < width) decade *= 10;
  return decade / 10;
}

// The nearest of 1, 2, 5 and 10 times its decade.
template <class T>
T RoundWidth(T width) {
  const T decade = DecadeOf(width);
  if (decade == 0) return width;
  const T even = NearestMultiple(width, decade * 2 * (width >= 3 * decade ? 5 : 1));
  const T other = NearestMultiple(width, decade * (width >= 2 * decade ? 5 : 1));
  const auto distance = [&](T to) { return to < width ? width - to : to - width; };
  return distance(even) < distance(other) ? even : other;
}

// Computes in thousandths, so that the ends stay evenly spread where the width is not an integer.
std::vector<int64_t> WholeEnds(const BinRequest<int64_t>& bins) {
  constexpr Int128 kScale = 1000;
  const Int128 bottom = bins.min * kScale;
  Int128 top = bins.max * kScale;
  Int128 width = std::max<Int128>((top - bottom) / bins.count, 1);
  if (bins.is_nice) {
    const Int128 round = RoundWidth(width);
    const Int128 raised = (top + round - 1) / round * round;
    if (raised != bottom) {
      top = raised;
      width = round;
    }
  }
  std::vector<int64_t> ends = {Narrow<int64_t>(top / kScale, "the end of a bin")};
  for (Int128 at = top - width; at > bottom && ends.size() < bins.most_ends(); at -= width) {
    if (at / kScale != ends.back()) ends.push_back(static_cast<int64_t>(at / kScale));
  }
  return ends;
}

std::vector<double> RealEnds(const BinRequest<double>& bins) {
  const auto count = static_cast<double>(bins.count);
  const double span = bins.max - bins.min;
  double width = std::isfinite(span) ? span / count : bins.max / count - bins.min / count;
  if (width == 0 || !std::isfinite(width)) return {bins.max};
  const double resolution = 10 / DecadeOf(width);
  double top = bins.max;
  if (bins.is_nice) {
    width = RoundWidth(width);
    const double raised = std::ceil(top / width) * width;
    if (std::isfinite(raised)) top = raised;
  }
  if (top - width >= top || (bins.is_nice && !std::isnormal(resolution))) return {top};
  std::vector<double> ends;
  // Far from 0, a width may be too small to move an end.
  for (size_t step = 0; top > bins.min && step < 2 * bins.most_ends(); ++step) {
    const double end = bins.is_nice ? std::round(top * resolution) / resolution : top;
    if (end <= bins.min || ends.size() == bins.most_ends()) break;
    if (ends.empty() || end != ends.back()) ends.push_back(end);
    top -= width;
  }
  return ends;
}

constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;

struct CalendarWidth {
  int64_t months;
  int64_t days;
  int64_t micros;
};

// Divides the months, the days and the time apart, and drops what is small beside the rest.
CalendarWidth RoundCalendarWidth(const BinRequest<int64_t>& bins) {
  const CivilDate from = ToCivil(FloorDivide(bins.min, kMicrosPerDay));
  const CivilDate to = ToCivil(FloorDivide(bins.max, kMicrosPerDay));
  const auto share = [&](int64_t part) {
    return static_cast<double>(part) / static_cast<double>(bins.count);
  };
  const auto fraction = [](double part) { return part > 0 ? part - std::floor(part) : 0; };
  const double months = share((to.year - from.year) * 12 + to.month - from.month);
  const double days = share(to.day - from.day) + fraction(months) * kDaysPerMonth;
  const double micros =
      share(FloorModulo(bins.max, kMicrosPerDay) - FloorModulo(bins.min, kMicrosPerDay)) +
      fraction(days) * kMicrosPerDay;
  CalendarWidth width{static_cast<int64_t>(months), static_cast<int64_t>(days),
                      static_cast<int64_t>(micros)};
  if (width.months >= 6) return {width.months, 0, 0};
  if (width.months > 0 || width.days >= 5) return {width.months, width.days, 0};
  // A width of at least the first value of a pair is rounded to a multiple of the second.
  constexpr std::pair<int64_t, int64_t> kGranularities[] = {
      {6 * kMicrosPerHour, kMicrosPerHour},
      {kMicrosPerHour, 15 * kMicrosPerMinute},
      {10 * kMicrosPerMinute, kMicrosPerMinute},
      {kMicrosPerMinute, 15 * kMicrosPerSecond},
      {10 * kMicrosPerSecond, kMicrosPerSecond}};
  for (const auto& [length, granularity] : kGranularities) {
    if (width.days <= 0 && width.micros < length) continue;
    width.micros = static_cast<int64_t>(NearestMultiple(Int128{width.micros}, granularity));
    break;
  }
  return width.days <= 0 && width.micros <= 0 ? CalendarWidth{0, 0, 1} : width;
}

// Rounds `top` up to the start of a month, a day, an hour, a minute or a second, whichever suits
// the width.
Int128 RoundTop(int64_t top, const CalendarWidth& width) {
  int64_t unit = 1;
  for (const int64_t length : {kMicrosPerSecond, kMicrosPerMinute, kMicrosPerHour}) {
    if (width.micros >= length) unit = length;
  }
  if (width.months > 0 || width.days > 0) unit = kMicrosPerDay;
  const Int128 raised = Int128{top} + FloorModulo(-top, unit);
  if (width.months < 12) return raised;
  const auto days = static_cast<int64_t>(raised / kMicrosPerDay);
  const int64_t into_month = ToCivil(days).day - 1;
  return into_month == 0 ? raised : Int128{AddMonths(days - into_month, 1)} * kMicrosPerDay;
}

std::vector<int64_t> TimeEnds(const BinRequest<int64_t>& bins) {
  if (!bins.is_nice) return WholeEnds(bins);
  const CalendarWidth width = RoundCalendarWidth(bins);
  std::vector<int64_t> ends;
  for (Int128 at = RoundTop(bins.max, width); at >= bins.min && std::ssize(ends) < bins.count;) {
    ends.push_back(CheckedTime<int64_t>(at));
    const int64_t day = FloorDivide(ends.back(), kMicrosPerDay);
    at += Int128{AddMonths(day, -width.months) - day - width.days} * kMicrosPerDay - width.micros;
  }
  return ends;
}

template <class T>
void CheckBins(const BinRequest<T>& bins, bool are_times) {
  bool is_finite =
      std::isfinite(static_cast<double>(bins.min)) && std::isfinite(static_cast<double>(bins.max));
  if constexpr (std::is_integral_v<T>)
    is_finite = !are_times || (IsFiniteTime(bins.min) && IsFiniteTime(bins.max));
  if (!is_finite || bins.max < bins.min) {
    Fail(Fault::kData,
         "equi_width_bins takes a finite minimum, and a finite maximum that is no less");
  }
  if (bins.count < 1 || bins.count > kMaxBins) {
    Fail(Fault::kData, "equi_width_bins makes 1 to ", kMaxBins, " bins, not ", bins.count);
  }
}

template <class T>
Kernel BinsKernel(std::vector<T> (*find_ends)(const BinRequest<T>&)) {
  return [=](Args args) {
    const Type& type = args[0].type();
    const VectorPtr nulls = MakeResult(TypeId::kBool, args);
    Lists lists{{}, {0}};
    std::vector<T> all;
    for (size_t row = 0; row < nulls->size(); ++row) {
      if (nulls->IsValid(row)) {
        const BinRequest<T> bins{args[0].At<T>(row), args[1].At<T>(row), args[2].At<int64_t>(row),
                                 args[3].At<uint8_t>(row) != 0};
        CheckBins(bins, type.is(TypeId::kTimestamp));
        std::vector<T> ends = bins.min != bins.max ? find_ends(bins) : std::vector<T>();
        if (ends.empty()) ends.push_back(bins.max);
        ends[0] = std::max(ends[0], bins.max);
        CheckItemCount(all.size() + ends.size());
        all.insert(all.end(), ends.rbegin(), ends.rend());
      }
      lists.offsets.push_back(static_cast<int32_t>(all.size()));
    }
    const std::shared_ptr<Vector> items = Vector::Make(type, all.size());
    std::ranges::copy(all, items->mutable_values<T>());
    lists.items = Column(items);
    return JoinLists(ListType(type), lists, args);
  };
}

}  // namespace

NodePtr BindEquiWidthBins(const Nodes& args) {
  const std::optional<Type> common = UnifiedType({args[0], args[1]});
  if (!common || !Converts(*args[2], TypeId::kInt64) || !Converts(*args[3], TypeId::kBool))
    return nullptr;
  Type type = TypeId::kFloat64;
  Kernel kernel = BinsKernel(RealEnds);
  if (common->is(TypeId::kDate) || common->is(TypeId::kTimestamp)) {
    type = Type::Timestamp(TimeUnit::kMicro, common->zone());
    kernel = BinsKernel(TimeEnds);
  } else if (common->is_integer() && common->layout() != Layout::kInt128) {
    type = TypeId::kInt64;
    kernel = BinsKernel(WholeEnds);
  } else if (!common->is_numeric() && !common->is(TypeId::kNull)) {
    // A CASE that picks bins by type, as a histogram's does, must still be typed.
    const Value problem =
        Value::String(Cat("equi_width_bins cannot divide values of type ", *common));
    return CastNode(CallNode("error", {ConstantNode(problem)}), ListType(*common));
  }
  const Nodes operands = {CastNode(args[0], type), CastNode(args[1], type),
                          CastNode(args[2], TypeId::kInt64), CastNode(args[3], TypeId::kBool)};
  NodePtr ends = KernelNode(ListType(type), operands, kernel, kMayFail);
  const Type& last = args[1]->type;
  const bool keeps_type = last.is_integer() || last.is_float() || IsDateOrTimestamp(*args[1]);
  return keeps_type ? CastNode(ends, ListType(last)) : ends;
}

}  // namespace tammar::internal
