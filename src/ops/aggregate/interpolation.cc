#include "ops/aggregate/interpolation.h"

#include "core/comparable.h"
#include "ops/aggregate/interval_sum.h"

namespace tammar::internal {

double Between(double from, double to, double share, const Type& type) {
  if (share == 0 || from == to) return from;
  const double value = from * (1 - share) + to * share;
  return type.is(TypeId::kFloat32) ? static_cast<float>(value) : value;
}

Int128 Between(Int128 from, Int128 to, double share, const Type& type) {
  if (to < from) return Between(to, from, 1 - share, type);
  if (share == 0 || share == 1) return share == 0 ? from : to;
  // Keeps a step that is a whole number but for rounding errors from being cut to the one below.
  constexpr long double kNoise = 1e-7L;
  const long double step =
      static_cast<long double>(static_cast<UInt128>(to) - static_cast<UInt128>(from)) * share;
  const auto whole = static_cast<UInt128>(step + (type.is_numeric() ? kNoise : 0.5L));
  const auto below = static_cast<Int128>(static_cast<UInt128>(from) + whole);
  const bool rounds_up =
      type.is_numeric() && below < 0 && step - static_cast<long double>(whole) > kNoise;
  return below + (rounds_up ? 1 : 0);
}

Column Interpolate(const Column& from, const Column& to, const std::vector<double>& shares) {
  const Type& type = from.type();
  const auto generate = [&]<class T>(auto between) {
    return GenerateColumn<T>(type, shares.size(), [&](size_t i) {
      return static_cast<T>(between(from.At<T>(i), to.At<T>(i), shares[i]));
    });
  };
  const auto exact = [&](Int128 a, Int128 b, double share) { return Between(a, b, share, type); };
  if (type.is_float()) {
    return generate.operator()<double>(
        [&](double a, double b, double share) { return Between(a, b, share, type); });
  }
  if (type.layout() == Layout::kInt64) return generate.operator()<int64_t>(exact);
  if (!type.is(TypeId::kInterval)) return generate.operator()<Int128>(exact);
  const Column from_nanos = ComparableForm(from);
  const Column to_nanos = ComparableForm(to);
  return GenerateColumn<Int128>(type, shares.size(), [&](size_t i) {
    if (shares[i] == 0) return from.At<Int128>(i);
    return IntervalOfLength(exact(from_nanos.At<Int128>(i), to_nanos.At<Int128>(i), shares[i]));
  });
}

}  // namespace tammar::internal
