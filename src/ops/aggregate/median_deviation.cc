// mad: the median of the distances from the median.
#include <ranges>

#include "expr/cast.h"
#include "ops/aggregate/interpolation.h"
#include "ops/aggregate/interval_sum.h"
#include "ops/aggregate/sorted_groups.h"

namespace tammar::internal {
namespace {

double DistanceOf(double a, double b) { return std::abs(a - b); }
UInt128 DistanceOf(Int128 a, Int128 b) {
  return static_cast<UInt128>(std::max(a, b)) - static_cast<UInt128>(std::min(a, b));
}

// Returns the distance from `centre` that has this rank among the distances of `count` ascending
// values. The rank + 1 nearest values are neighbours, so a binary search finds the first of them.
template <class T, class ValueAt>
T DistanceAt(size_t rank, size_t count, T centre, const ValueAt& value_at) {
  const auto leans_left = [&](size_t first) {
    const T low = value_at(first);
    const T high = value_at(first + rank);
    if (SqlLess(high, centre)) return true;
    return SqlLess(low, centre) && SqlLess(DistanceOf(high, centre), DistanceOf(low, centre));
  };
  const auto farthest = [&](size_t first) {
    const auto low = DistanceOf(value_at(first), centre);
    const auto high = DistanceOf(value_at(first + rank), centre);
    return SqlLess(low, high) ? high : low;
  };
  const auto firsts = std::views::iota(size_t{0}, count - rank);
  const size_t first = std::ranges::partition_point(firsts, leans_left) - firsts.begin();
  const auto left = farthest(first > 0 ? first - 1 : 0);
  const auto right = farthest(std::min(first, count - rank - 1));
  return static_cast<T>(SqlLess(right, left) ? right : left);
}

// Returns each group's deviation. Its values are cast to `type` and read as T.
template <class T>
std::vector<std::optional<T>> Deviations(RankedGroups& ranked, const Type& type) {
  const auto value_at = [&](size_t rank) -> T {
    const Value value = ranked.ValueAt(rank);
    if constexpr (std::is_same_v<T, double>) {
      return value.type().is_float() ? value.real() : static_cast<double>(value.integer());
    } else {
      return (value.type() == type ? value : Cast(value, type)).integer();
    }
  };
  std::vector<std::optional<T>> deviations(ranked.groups);
  for (size_t group = 0; group < ranked.groups; ++group) {
    const size_t count = ranked.Open(group);
    if (count == 0) continue;
    const auto median = [&](const auto& at) {
      return count % 2 == 1 ? at(count / 2) : Between(at(count / 2 - 1), at(count / 2), 0.5, type);
    };
    const T centre = median(value_at);
    deviations[group] =
        median([&](size_t rank) { return DistanceAt(rank, count, centre, value_at); });
  }
  return deviations;
}

Column MedianDeviation(const AggregateCall& /*call*/, RankedGroups& ranked) {
  const Type& given = ranked.type;
  if (given.is_integer() || given.is_float() || given.is(TypeId::kNull)) {
    const Type type = given.is_float() ? given : TypeId::kFloat64;
    const auto deviations = Deviations<double>(ranked, type);
    return GenerateColumn<double>(type, ranked.groups, [&](size_t group) {
      std::optional<double> deviation = deviations[group];
      if (deviation && type.is(TypeId::kFloat32)) deviation = static_cast<float>(*deviation);
      return deviation;
    });
  }
  const Type type = FinerType(given);
  const auto deviations = Deviations<Int128>(ranked, type);
  const auto at = [&](size_t group) { return deviations[group]; };
  if (type.is(TypeId::kDecimal)) {
    return type.layout() == Layout::kInt64 ? GenerateColumn<int64_t>(type, ranked.groups, at)
                                           : GenerateColumn<Int128>(type, ranked.groups, at);
  }
  const Int128 nanos = type.unit() == TimeUnit::kNano ? 1 : 1000;
  return GenerateColumn<Int128>(TypeId::kInterval, ranked.groups, [&](size_t group) {
    return deviations[group] ? IntervalOfLength(*deviations[group] * nanos) : deviations[group];
  });
}

bool HasDistances(const Type& type) { return IsContinuous(type) && !type.is(TypeId::kInterval); }

}  // namespace

std::vector<AggregateFunction> MedianDeviationFunctions() {
  return {FromRanks<MedianDeviation>({.names = {"mad"}, .accepts = HasDistances})};
}

}  // namespace tammar::internal
