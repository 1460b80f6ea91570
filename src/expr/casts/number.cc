#include <cmath>

#include "expr/casts/casts.h"
#include "expr/numeric.h"

namespace tammar::internal {
namespace {

template <class Visitor>
void VisitIntegerLayout(const Type& type, Visitor visit) {
  VisitLayout(type.layout(), [&]<class T>() {
    if constexpr (!std::is_same_v<T, double> && !std::is_same_v<T, StringView>) {
      visit.template operator()<T>();
    }
  });
}

// Multiplies by `factor`. The cast must be unable to overflow, and the layout of `to` must be no
// narrower.
Column ScaleUp(const Column& column, const Type& to, Int128 factor) {
  const Column flat(column.Flat());
  auto out = MakeResult(to, {&flat, 1});
  VisitIntegerLayout(column.type(), [&]<class From>() {
    VisitIntegerLayout(to, [&]<class To>() {
      if constexpr (sizeof(To) >= sizeof(From) && sizeof(To) > 1) {
        // The arithmetic is unsigned, because the value under a null may overflow.
        using Bits = std::conditional_t<sizeof(To) == sizeof(Int128), UInt128, uint64_t>;
        const From* values = flat.vector()->values<From>();
        To* __restrict results = out->mutable_values<To>();
        const size_t size = flat.size();
        if (factor == 1) {
          std::copy_n(values, size, results);
        } else {
          const auto by = static_cast<Bits>(factor);
          for (size_t i = 0; i < size; ++i) results[i] = static_cast<To>(values[i] * by);
        }
      }
    });
  });
  return Column(std::move(out));
}

// Converts integers and decimals. A decimal with more digits than the float holds is divided in
// long double, so that it is not first rounded to the float's precision.
template <class Float>
Column ExactToFloat(const Column& column, const Type& to) {
  const Column flat(column.Flat());
  auto out = MakeResult(to, {&flat, 1});
  const Int128 unit = PowerOfTen(column.type().scale());
  const auto divisor = static_cast<Float>(unit);
  const auto wide_divisor = static_cast<long double>(unit);
  VisitIntegerLayout(column.type(), [&]<class From>() {
    constexpr int64_t kLargestExact = int64_t{1} << std::numeric_limits<Float>::digits;
    const From* values = flat.vector()->values<From>();
    auto* results = out->mutable_values<double>();
    for (size_t i = 0, size = flat.size(); i < size; ++i) {
      const std::common_type_t<From, int64_t> value = values[i];
      if (value >= -kLargestExact && value <= kLargestExact) {
        results[i] = static_cast<Float>(static_cast<int64_t>(value)) / divisor;
      } else if (unit == 1) {
        // This is correctly rounded on every CPU, and avoids long double, which Arm emulates.
        results[i] = static_cast<Float>(value);
      } else {
        results[i] = static_cast<Float>(static_cast<long double>(value) / wide_divisor);
      }
    }
  });
  return Column(std::move(out));
}

Column CastFloat(const Column& column, const Type& to) {
  const Args args(&column, 1);
  if (to.is(TypeId::kFloat64)) return Reinterpret(column, to);
  if (to.is(TypeId::kBool)) return MapRows(to, args, [](double value) { return value != 0; });
  if (to.is(TypeId::kFloat32)) {
    return MapRows(to, args, [](double value) -> std::optional<double> {
      const auto narrow = static_cast<float>(value);
      return std::isinf(narrow) && !std::isinf(value) ? std::nullopt : std::optional(narrow);
    });
  }
  const auto factor = static_cast<double>(PowerOfTen(to.scale()));
  const bool to_even = to.is_integer();
  const auto round = [=](double value) -> std::optional<Int128> {
    const double rounded = to_even ? std::nearbyint(value) : std::round(value * factor);
    if (std::abs(rounded) < 0x1p63) return static_cast<int64_t>(rounded);
    if (rounded >= -0x1p127 && rounded < 0x1p127) return static_cast<Int128>(rounded);
    return std::nullopt;
  };
  return NarrowTo(MapRows(TypeId::kHugeInt, args, round), to);
}

}  // namespace

Column Widen(const Column& column) {
  return column.type().layout() == Layout::kInt128 ? column : ScaleUp(column, TypeId::kHugeInt, 1);
}

Column NarrowTo(const Column& wide, const Type& to) {
  auto out = MakeResult(to, {&wide, 1});
  const Range range = RangeOf(to);
  const auto* values = wide.vector()->values<Int128>();
  VisitIntegerLayout(to, [&]<class To>() {
    To* results = out->mutable_values<To>();
    for (size_t i = 0; i < wide.size(); ++i) {
      const bool fits = range.Holds(values[i]);
      results[i] = fits ? static_cast<To>(values[i]) : 0;
      if (!fits) out->mutable_validity()[i] = 0;
    }
  });
  return Column(std::move(out));
}

Column CastNumber(const Column& column, const Type& to) {
  const Type& from = column.type();
  if (from.is_float()) return CastFloat(column, to);
  if (to.is(TypeId::kFloat64)) return ExactToFloat<double>(column, to);
  if (to.is(TypeId::kFloat32)) return ExactToFloat<float>(column, to);
  const int shift = to.scale() - from.scale();
  if (!to.is(TypeId::kBool) && shift >= 0 && to.layout() >= from.layout() &&
      CastAlwaysSucceeds(from, to)) {
    if (shift == 0 && to.layout() == from.layout()) return Reinterpret(column, to);
    return ScaleUp(column, to, PowerOfTen(shift));
  }
  const Column wide(Widen(column).Flat());
  if (to.is(TypeId::kBool)) return MapRows(to, {&wide, 1}, [](Int128 value) { return value != 0; });
  if (shift == 0) return NarrowTo(wide, to);
  if (shift < 0) {
    const auto round = [divisor = PowerOfTen(-shift)](Int128 value) {
      return DivideRounded(value, divisor);
    };
    return NarrowTo(MapRows(TypeId::kHugeInt, {&wide, 1}, round), to);
  }
  const auto rescale = [=](Int128 value) { return ShiftDigits(value, shift); };
  return NarrowTo(MapRows(TypeId::kHugeInt, {&wide, 1}, rescale), to);
}

}  // namespace tammar::internal
