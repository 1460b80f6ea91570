// count, sum and avg.
#include <cmath>

#include "expr/cast.h"
#include "expr/infinity.h"
#include "expr/kernel.h"
#include "expr/numeric.h"
#include "expr/print.h"
#include "ops/aggregate/function.h"
#include "ops/aggregate/interval_sum.h"

namespace tammar::internal {
namespace {

class Count final : public Accumulator {
 public:
  void Resize(size_t groups) override { counts_.Resize(groups); }

  void Update(std::span<const Column> /*args*/, const GroupAssignment& rows) override {
    int64_t* counts = counts_.data();
    if (rows.has_few_groups()) {
      const std::span sizes = rows.sizes();
      for (size_t group = 0; group < sizes.size(); ++group) counts[group] += sizes[group];
    } else {
      for (const uint32_t group : rows.ids) ++counts[group];
    }
  }

  void Merge(std::span<const Column> state, const GroupAssignment& rows) override {
    WithValues<int64_t>(state[0], [counts = counts_.data(), ids = rows.ids](auto at) {
      for (size_t row = 0; row < ids.size(); ++row) counts[ids[row]] += at(row);
    });
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    out.push_back(GenerateColumn<int64_t>(TypeId::kInt64, count,
                                          [&](size_t i) { return counts_[first + i]; }));
  }

  size_t bytes() const override { return counts_.bytes(); }

 private:
  StateArray<int64_t> counts_;
};

// An integer total is allowed to wrap around, and the wraps are counted separately. So additions
// are no wider than their input, and a sum overflows only if its final value does. The state is the
// total and, for integers, the wraps.
template <class Total>
class Sum final : public Accumulator {
 public:
  explicit Sum(Type type) : type_(std::move(type)) {}

  void Resize(size_t groups) override { totals_.Resize(groups); }

  void Update(std::span<const Column> args, const GroupAssignment& rows) override {
    seen_.Add(rows);
    if constexpr (std::is_same_v<Total, int64_t>) {
      const Column values = args[0].type().is(TypeId::kDate) ? Cast(args[0], type_) : args[0];
      VisitShortInteger(values.type().layout(), [&]<class T>() { AddColumn<T>(values, rows); });
    } else {
      AddColumn<Total>(args[0], rows);
    }
  }

  void Merge(std::span<const Column> state, const GroupAssignment& rows) override {
    Update(state, rows);
    if (!kWraps) return;
    WithValues<int64_t>(state[1], [&](auto at) {
      for (size_t row = 0; row < rows.ids.size(); ++row) {
        if (at(row) != 0) AddWraps(rows.ids[row], at(row));
      }
    });
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    out.push_back(seen_.Export(type_, totals_.data() + first, first, count));
    if (!kWraps) return;
    if (wraps_.size() == 0) {
      out.push_back(Value::Integer(TypeId::kInt64, 0).Repeat(count));
      return;
    }
    wraps_.Resize(totals_.size());
    out.push_back(GenerateColumn<int64_t>(TypeId::kInt64, count,
                                          [&](size_t i) { return wraps_[first + i]; }));
  }

  size_t bytes() const override { return totals_.bytes(); }

 private:
  static constexpr bool kWraps = !std::is_same_v<Total, double>;

  [[gnu::cold, gnu::noinline]] void AddWraps(size_t group, int64_t wraps) {
    wraps_.Resize(totals_.size());
    wraps_[group] += wraps;
  }

  [[gnu::always_inline]] void Add(Total& total, Total value, size_t group) {
    if constexpr (kWraps) {
      Total sum;
      const bool wrapped = __builtin_add_overflow(total, value, &sum);
      total = sum;
      if (wrapped) [[unlikely]] {
        AddWraps(group, value < 0 ? -1 : 1);
      }
    } else {
      total += value;
    }
  }

  template <class T>
  void AddColumn(const Column& column, const GroupAssignment& rows) {
    WithValues<T>(column, [&](auto at) {
      if (rows.groups == 1) {
        AddToOnlyGroup(at, rows);
        return;
      }
      if (rows.has_few_groups()) {
        AddInLanes(at, rows);
        return;
      }
      Total* totals = totals_.data();
      const std::span ids = rows.ids;
      for (size_t row = 0; row < ids.size(); ++row) Add(totals[ids[row]], at(row), ids[row]);
    });
  }

  template <class At>
  void AddToOnlyGroup(At at, const GroupAssignment& rows) {
    if constexpr (sizeof(at(0)) < sizeof(Total)) {
      // A batch has too few rows for narrow values to wrap.
      const Total total = Vectorized([at, size = rows.ids.size()] {
        Total sum = 0;
        for (size_t row = 0; row < size; ++row) sum += at(row);
        return sum;
      });
      Add(totals_[0], total, 0);
      return;
    }
    std::array<Total, GroupAssignment::kLanes> lanes{};
    rows.ForEachInLanes([&](size_t row, size_t lane) { Add(lanes[lane], at(row), 0); });
    for (const Total& lane : lanes) Add(totals_[0], lane, 0);
  }

  template <class At>
  void AddInLanes(At at, const GroupAssignment& rows) {
    std::array<std::array<Total, GroupAssignment::kFewGroups>, GroupAssignment::kLanes> lanes{};
    rows.ForEachInLanes([this, &lanes, at, ids = rows.ids.data()](size_t row, size_t lane) {
      Add(lanes[lane][ids[row]], at(row), ids[row]);
    });
    for (const auto& lane : lanes) {
      for (size_t group = 0; group < rows.groups; ++group) Add(totals_[group], lane[group], group);
    }
  }

  Type type_;
  StateArray<Total> totals_;
  StateArray<int64_t> wraps_;
  SeenGroups seen_;
};

AccumulatorPtr MakeSum(std::span<const Type> types) {
  const Type& type = types[0];
  if (type.is_float()) return std::make_unique<Sum<double>>(TypeId::kFloat64);
  if (type.is(TypeId::kInterval)) return MakeIntervalSum();
  if (type.layout() == Layout::kInt128) return std::make_unique<Sum<Int128>>(ExactSumType(type));
  if (type.is(TypeId::kDate)) return std::make_unique<Sum<int64_t>>(TypeId::kTimestamp);
  const bool keeps_type = type.layout() == Layout::kInt64 && !type.is_integer();
  return std::make_unique<Sum<int64_t>>(keeps_type ? type : TypeId::kInt64);
}

constexpr AccumulatorKind kSum{MakeSum};
constexpr AccumulatorKind kCount{
    [](std::span<const Type>) -> AccumulatorPtr { return std::make_unique<Count>(); }};

// Records, as two bits, whether a group has the date or timestamp infinity or -infinity. For other
// types it has no state.
class InfinitiesSeen final : public Accumulator {
 public:
  static constexpr int32_t kAbove = 1;
  static constexpr int32_t kBelow = 2;

  static bool Suits(const Type& type) {
    return type.is(TypeId::kDate) || type.is(TypeId::kTimestamp);
  }

  explicit InfinitiesSeen(const Type& type) : has_state_(Suits(type)) {}

  void Resize(size_t groups) override { bits_.Resize(has_state_ ? groups : 0); }

  void Update(std::span<const Column> args, const GroupAssignment& rows) override {
    if (!has_state_) return;
    if (args[0].type().is(TypeId::kDate)) {
      RecordInfinities<int32_t>(args[0], rows);
    } else {
      RecordInfinities<int64_t>(args[0], rows);
    }
  }

  void Merge(std::span<const Column> state, const GroupAssignment& rows) override {
    if (!has_state_) return;
    WithValues<int32_t>(state[0], [&](auto at) {
      for (size_t row = 0; row < rows.ids.size(); ++row) bits_[rows.ids[row]] |= at(row);
    });
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    if (!has_state_) return;
    const auto bits_of = [&](size_t i) { return bits_[first + i]; };
    out.push_back(GenerateColumn<int32_t>(TypeId::kInt32, count, bits_of));
  }

  size_t bytes() const override { return bits_.bytes(); }

 private:
  template <class T>
  void RecordInfinities(const Column& times, const GroupAssignment& rows) {
    WithValues<T>(times, [&](auto at) {
      for (size_t row = 0; row < rows.ids.size(); ++row) {
        if (!IsFiniteTime<T>(at(row))) bits_[rows.ids[row]] |= at(row) > 0 ? kAbove : kBelow;
      }
    });
  }

  bool has_state_;
  StateArray<int32_t> bits_;
};

AccumulatorPtr MakeInfinitiesSeen(std::span<const Type> types) {
  return std::make_unique<InfinitiesSeen>(types[0]);
}

constexpr AccumulatorKind kInfinitiesSeen{.make = MakeInfinitiesSeen, .tells_types = false};

// The exact value of a 64-bit total, with its wraps.
Int128 ShortTotal(const FinalState& state, size_t group) {
  return state.columns[0].At<int64_t>(group) + (Int128{state.columns[1].At<int64_t>(group)} << 64);
}

// Makes a column of `value_of(group)` that is null where the total is. `value_of` is also called
// for the groups without rows.
template <class T, class ValueOf>
Column FromTotals(const FinalState& state, const Type& type, ValueOf value_of) {
  const auto result = Vector::Make(type, state.groups);
  T* values = result->template mutable_values<T>();
  for (size_t group = 0; group < state.groups; ++group) values[group] = value_of(group);
  result->ShareValidity(state.columns[0].Flat());
  return Column(result);
}

Column FinishSum(const FinalState& state) {
  const Column& totals = state.columns[0];
  if (totals.type().is_float()) return totals;
  if (totals.type().is(TypeId::kInterval)) {
    return FromTotals<Int128>(state, totals.type(), [&](size_t group) {
      return DivideIntervalSum(state.columns, group, 1);
    });
  }
  const Type wide = ExactSumType(totals.type());
  const bool is_duration = totals.type().is(TypeId::kDuration);
  if (totals.type().layout() == Layout::kInt64 && !is_duration) {
    return FromTotals<Int128>(state, wide, [&](size_t group) { return ShortTotal(state, group); });
  }
  const Range range = RangeOf(wide);
  for (size_t group = 0; group < state.groups; ++group) {
    const Int128 total = is_duration ? 0 : totals.At<Int128>(group);
    if (state.columns[1].At<int64_t>(group) != 0 || !range.Holds(total)) {
      Fail(Fault::kData, "overflow in ", ToSql(state.call), ": the total does not fit ",
           totals.type());
    }
  }
  return totals;
}

long double ExactTotal(const FinalState& state, size_t group) {
  const Column& totals = state.columns[0];
  const int64_t wraps = state.columns[1].At<int64_t>(group);
  if (totals.type().layout() == Layout::kInt64) {
    return static_cast<long double>(totals.At<int64_t>(group)) + wraps * 0x1p64L;
  }
  return static_cast<long double>(totals.At<Int128>(group)) + wraps * 0x1p128L;
}

// The divisor of a mean. It is 1 for a group without rows, whose result is null anyway.
int64_t DivisorOf(const FinalState& state, size_t group) {
  return std::max<int64_t>(state.columns.back().At<int64_t>(group), 1);
}

// The mean of dates, times, timestamps or durations.
Column FinishTimeAverage(const FinalState& state) {
  const Type& type = state.columns[0].type();
  const Type finer = FinerType(type);
  const int steps = static_cast<int>(finer.unit()) - static_cast<int>(type.unit());
  const auto factor = PowerOfTen(3 * steps);
  const bool has_infinities = InfinitiesSeen::Suits(type);
  Column means = FromTotals<int64_t>(state, finer, [&](size_t group) {
    const int32_t infinities = has_infinities ? state.columns[2].At<int32_t>(group) : 0;
    if (infinities != 0) return InfiniteTimeLike<int64_t>(infinities & InfinitiesSeen::kAbove);
    // The mean is rounded to the nearest unit, with halves toward zero.
    const int64_t count = DivisorOf(state, group);
    const Int128 total = ShortTotal(state, group) * factor;
    const Int128 half = (count - 1) / 2;
    const Int128 mean = (total < 0 ? total - half : total + half) / count;
    if (mean != static_cast<int64_t>(mean)) {
      Fail(Fault::kData, "overflow in ", ToSql(state.call), ": the result does not fit ", finer);
    }
    return static_cast<int64_t>(mean);
  });
  if (!has_infinities || state.groups == 0) return means;
  // The two infinities together have no mean.
  return MapRows(finer, std::array{means, state.columns[2]}, [](int64_t mean, int32_t bits) {
    const bool has_both = bits == (InfinitiesSeen::kAbove | InfinitiesSeen::kBelow);
    return has_both ? std::nullopt : std::optional(mean);
  });
}

Column FinishAverage(const FinalState& state) {
  const Type& type = state.columns[0].type();
  if (type.is_float()) {
    return FromTotals<double>(state, type, [&](size_t group) {
      return state.columns[0].At<double>(group) / static_cast<double>(DivisorOf(state, group));
    });
  }
  if (type.is(TypeId::kInterval)) {
    return FromTotals<Int128>(state, type, [&](size_t group) {
      return DivideIntervalSum(state.columns, group, DivisorOf(state, group));
    });
  }
  if (!type.is_numeric()) return FinishTimeAverage(state);
  const auto unit = static_cast<long double>(PowerOfTen(type.scale()));
  return FromTotals<double>(state, TypeId::kFloat64, [&](size_t group) {
    return static_cast<double>(ExactTotal(state, group) / (DivisorOf(state, group) * unit));
  });
}

// Gives the mean in the argument's own type, which the last state column carries. Halves are
// rounded to the even neighbour.
Column FinishDecimalAverage(const FinalState& state) {
  const Column totals = FinishSum(state);
  const Column means = FromTotals<Int128>(state, totals.type(), [&](size_t group) {
    const Int128 count = std::max<int64_t>(state.columns[2].At<int64_t>(group), 1);
    const Int128 below = FloorDivide(totals.At<Int128>(group), count);
    const Int128 twice_rest = 2 * FloorModulo(totals.At<Int128>(group), count);
    return below + (twice_rest > count || (twice_rest == count && below % 2 != 0) ? 1 : 0);
  });
  return Cast(means, state.columns.back().type());
}

// Its state is a column of nulls of the argument's type, since that cannot be told from a widened
// total.
class TypeCarrier final : public Accumulator {
 public:
  explicit TypeCarrier(Type type) : type_(std::move(type)) {}

  void Resize(size_t /*groups*/) override {}
  void Update(std::span<const Column> /*args*/, const GroupAssignment& /*rows*/) override {}
  void Export(size_t /*first*/, size_t count, std::vector<Column>& out) override {
    out.push_back(Column::Nulls(type_, count));
  }
  size_t bytes() const override { return 0; }

 private:
  Type type_;
};

constexpr AccumulatorKind kTypeCarrier{[](std::span<const Type> types) -> AccumulatorPtr {
                                         return std::make_unique<TypeCarrier>(types[0]);
                                       },
                                       SkipNulls::kNever};

AggregateFunction Counting(std::string_view name, size_t max_args) {
  return {.names = {name},
          .accumulators = {&kCount},
          .finish = FirstStateColumn,
          .min_args = 0,
          .max_args = max_args,
          .is_zero_without_rows = true,
          .statistic = Statistic::kCount,
          .rolls_up_by = kRollsUpBySum,
          .compared_argument = 0};
}

bool IsDecimal(const Type& type) { return type.is(TypeId::kDecimal); }

bool IsSummable(const Type& type) {
  return type.is_numeric() || type.is(TypeId::kBool) || type.is(TypeId::kDuration) ||
         type.is(TypeId::kInterval);
}

}  // namespace

std::vector<AggregateFunction> SumFunctions() {
  return {
      Counting("count", 1),
      Counting("count_star", 0),
      {.names = {"sum"},
       .accumulators = {&kSum},
       .finish = FinishSum,
       .accepts = IsSummable,
       .statistic = Statistic::kSum,
       .rolls_up_by = kRollsUpBySum},
      {.names = {"count_if", "countif"},
       .accumulators = {&kSum},
       .finish = FinishSum,
       .accepts = IsBoolean,
       .rolls_up_by = kRollsUpBySum},
      {.names = {"avg", "mean"},
       .accumulators = {&kSum, &kInfinitiesSeen, &kCount},
       .finish = FinishAverage,
       .accepts = IsContinuous,
       .statistic = Statistic::kMean},
      {{"decimal_average"}, {&kSum, &kCount, &kTypeCarrier}, FinishDecimalAverage, IsDecimal},
  };
}

}  // namespace tammar::internal
