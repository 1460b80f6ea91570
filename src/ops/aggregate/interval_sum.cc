#include "ops/aggregate/interval_sum.h"

#include "expr/calendar.h"

namespace tammar::internal {
namespace {

Int128 WholeMicros(Int128 nanos) {
  constexpr int kNanosInMicro = 1000;
  return nanos / kNanosInMicro * kNanosInMicro;
}

class IntervalSum final : public Accumulator {
 public:
  void Resize(size_t groups) override { totals_.Resize(groups); }

  void Update(std::span<const Column> args, const GroupAssignment& rows) override {
    seen_.Add(rows);
    for (size_t row = 0; row < rows.ids.size(); ++row) {
      const auto interval = std::bit_cast<Interval>(args[0].At<Int128>(row));
      Totals& total = totals_[rows.ids[row]];
      total[0] += interval.months;
      total[1] += interval.days;
      total[2] += interval.nanos;
    }
  }

  void Merge(std::span<const Column> state, const GroupAssignment& rows) override {
    seen_.Add(rows);
    for (size_t row = 0; row < rows.ids.size(); ++row) {
      Totals& total = totals_[rows.ids[row]];
      for (size_t i = 0; i < total.size(); ++i) total[i] += state[i + 1].At<Int128>(row);
    }
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    out.push_back(seen_.Export(TypeId::kInterval, std::vector<Int128>(count).data(), first, count));
    for (size_t field = 0; field < Totals().size(); ++field) {
      out.push_back(GenerateColumn<Int128>(Type::Decimal(Type::kMaxDecimalDigits, 0), count,
                                           [&](size_t i) { return totals_[first + i][field]; }));
    }
  }

  size_t bytes() const override { return totals_.bytes(); }

 private:
  // Months, days and nanoseconds.
  using Totals = std::array<Int128, 3>;

  StateArray<Totals> totals_;
  SeenGroups seen_;
};

Int128 IntervalOf(Int128 months, Int128 days, Int128 nanos) {
  if (nanos != static_cast<int64_t>(nanos)) {
    days += nanos / kNanosPerDay;
    nanos %= kNanosPerDay;
  }
  if (months != static_cast<int32_t>(months) || days != static_cast<int32_t>(days)) {
    Fail(Fault::kData, "overflow in an aggregate: the result does not fit INTERVAL");
  }
  return std::bit_cast<Int128>(Interval{static_cast<int32_t>(months), static_cast<int32_t>(days),
                                        static_cast<int64_t>(nanos)});
}

}  // namespace

AccumulatorPtr MakeIntervalSum() { return std::make_unique<IntervalSum>(); }

Int128 IntervalOfLength(Int128 nanos) {
  return IntervalOf(0, nanos / kNanosPerDay, WholeMicros(nanos % kNanosPerDay));
}

Int128 DivideIntervalSum(std::span<const Column> state, size_t group, int64_t divisor) {
  const Int128 months = state[1].At<Int128>(group);
  const Int128 days = state[2].At<Int128>(group) + months % divisor * kDaysPerMonth;
  const Int128 nanos = (state[3].At<Int128>(group) + days % divisor * kNanosPerDay) / divisor;
  return IntervalOf(months / divisor, days / divisor, divisor == 1 ? nanos : WholeMicros(nanos));
}

}  // namespace tammar::internal
