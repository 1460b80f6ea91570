// The functions that need a group's values in order: median and quantiles.
#include "ops/aggregate/quantiles.h"

#include <cmath>

#include "expr/cast.h"
#include "expr/print.h"
#include "ops/aggregate/interpolation.h"
#include "ops/aggregate/sorted_groups.h"
#include "ops/common/flat_lists.h"

namespace tammar::internal {
namespace {

// Calls visit(count, fraction, row_at) for each fraction of each group that has values, where
// row_at(rank) is a row of ranked.Values(). Returns which groups have values.
template <class Visit>
std::vector<bool> ForEachFraction(const Fractions& fractions, RankedGroups& ranked, Visit visit) {
  std::vector<bool> is_filled(ranked.groups);
  for (size_t group = 0; group < ranked.groups; ++group) {
    const size_t count = ranked.Open(group);
    if (count == 0) continue;
    is_filled[group] = true;
    for (const double fraction : fractions.values()) {
      visit(count, fraction, [&](size_t rank) {
        return ranked.RowAt(fractions.is_descending() ? count - 1 - rank : rank);
      });
    }
  }
  return is_filled;
}

Column ContinuousQuantiles(const AggregateCall& call, RankedGroups& ranked) {
  const Fractions fractions(call);
  std::vector<uint32_t> below;
  std::vector<uint32_t> above;
  std::vector<double> shares;
  const auto is_filled =
      ForEachFraction(fractions, ranked, [&](size_t count, double fraction, auto row_at) {
        const double position = fraction * static_cast<double>(count - 1);
        const auto rank = static_cast<size_t>(position);
        shares.push_back(position - static_cast<double>(rank));
        below.push_back(row_at(rank));
        above.push_back(shares.back() == 0 ? below.back() : row_at(rank + 1));
      });
  Type type = FinerType(ranked.type);
  if (type.is_integer() || type.is(TypeId::kNull)) type = TypeId::kFloat64;
  const auto values_at = [&](const std::vector<uint32_t>& rows) {
    return Cast(Column(ranked.Values().Select(Indices::Copy(rows)).Flat()), type);
  };
  return fractions.Arrange(Interpolate(values_at(below), values_at(above), shares), is_filled);
}

// Gives the value at `rank_of(count, fraction)`, which is truncated to a whole number.
template <class RankOf>
Column QuantilesAtRanks(const AggregateCall& call, RankedGroups& ranked, RankOf rank_of) {
  const Fractions fractions(call);
  std::vector<uint32_t> rows;
  const auto is_filled =
      ForEachFraction(fractions, ranked, [&](size_t count, double fraction, auto row_at) {
        rows.push_back(row_at(static_cast<size_t>(rank_of(static_cast<double>(count), fraction))));
      });
  return fractions.Arrange(ranked.Values().Select(Indices::Copy(rows)), is_filled);
}

Column DiscreteQuantiles(const AggregateCall& call, RankedGroups& ranked) {
  return QuantilesAtRanks(call, ranked, [](double count, double fraction) {
    return std::max(std::ceil(fraction * count * kJustBelowOne), 1.0) - 1;
  });
}

Column Median(const AggregateCall& call, RankedGroups& ranked) {
  return (IsContinuous(ranked.type) ? ContinuousQuantiles : DiscreteQuantiles)(call, ranked);
}

// The sample size is checked and then ignored. All values are kept, which is safe as they can
// spill.
Column ReservoirQuantiles(const AggregateCall& call, RankedGroups& ranked) {
  if (call.args.size() > 2) ConstantCount(call, 2, 1);
  return QuantilesAtRanks(call, ranked,
                          [](double count, double fraction) { return fraction * (count - 1); });
}

}  // namespace

Fractions::Fractions(const AggregateCall& call) {
  if (call.args.size() < 2) {
    values_ = {0.5};
    return;
  }
  Column given = ConstantArgument(call, 1);
  is_list_ = IsList(given.type()) && given.IsValid(0);
  if (is_list_) given = FlatLists::Of(given).values;
  const bool may_be_negative = FunctionOf(call).statistic != Statistic::kOther;
  bool has_positive = false;
  for (size_t i = 0; i < given.size(); ++i) {
    const bool is_number = given.type().is_numeric() && given.IsValid(i);
    const double fraction = is_number ? Cast(Value::At(given, i), TypeId::kFloat64).real() : NAN;
    has_positive |= fraction > 0;
    is_descending_ |= std::signbit(fraction);
    values_.push_back(std::abs(fraction));
    const bool has_valid_sign = !is_descending_ || (may_be_negative && !has_positive);
    if (values_.back() <= 1 && has_valid_sign) continue;
    Fail(Fault::kQuery, call.function, " takes a fraction from 0 to 1, or a list of them, ",
         may_be_negative ? "which may all be negated, " : "", "not ", ToSql(call.args[1]));
  }
}

Column Fractions::Arrange(const Column& quantiles, const std::vector<bool>& is_filled) const {
  FlatLists lists{quantiles, {0}};
  std::vector<uint32_t> rows;
  for (const bool has_values : is_filled) {
    rows.push_back(has_values ? lists.offsets.size() - 1 : kNoRow);
    if (has_values) lists.offsets.push_back(lists.offsets.back() + values_.size());
  }
  return TakeOrNull(is_list_ ? lists.ToColumn() : quantiles, rows);
}

std::vector<AggregateFunction> QuantileFunctions() {
  return {
      FromRanks<Median>({.names = {"median"}, .statistic = Statistic::kMedian}),
      FromRanks<ContinuousQuantiles>({.names = {"quantile_cont"},
                                      .accepts = IsContinuous,
                                      .min_args = 2,
                                      .max_args = 2,
                                      .statistic = Statistic::kContinuousQuantile}),
      FromRanks<DiscreteQuantiles>({.names = {"quantile_disc", "quantile"},
                                    .min_args = 2,
                                    .max_args = 2,
                                    .statistic = Statistic::kDiscreteQuantile}),
      FromRanks<ReservoirQuantiles>(
          {.names = {"reservoir_quantile"}, .accepts = IsNumeric, .max_args = 3}),
  };
}

}  // namespace tammar::internal
