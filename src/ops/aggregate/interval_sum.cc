#include "ops/aggregate/interval_sum.h"

namespace tammar::internal {
namespace {

constexpr Int128 kNanosPerDay = 86'400'000'000'000;
constexpr int kDaysPerMonth = 30;

class IntervalSum final : public Accumulator {
 public:
  void Resize(size_t groups) override { totals_.Resize(groups); }

  void Update(std::span<const Column> args, const Assignment& rows) override {
    seen_.Add(rows);
    for (size_t row = 0; row < rows.ids.size(); ++row) {
      const auto interval = std::bit_cast<Interval>(args[0].At<Int128>(row));
      Parts& total = totals_[rows.ids[row]];
      total[0] += interval.months;
      total[1] += interval.days;
      total[2] += interval.nanos;
    }
  }

  void Merge(std::span<const Column> state, const Assignment& rows) override {
    seen_.Add(rows);
    for (size_t row = 0; row < rows.ids.size(); ++row) {
      Parts& total = totals_[rows.ids[row]];
      for (size_t i = 0; i < total.size(); ++i) total[i] += state[i + 1].At<Int128>(row);
    }
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    out.push_back(seen_.Export(TypeId::kInterval, std::vector<Int128>(count).data(), first, count));
    for (size_t part = 0; part < Parts().size(); ++part) {
      out.push_back(GenerateColumn<Int128>(Type::Decimal(Type::kMaxDecimalDigits, 0), count,
                                           [&](size_t i) { return totals_[first + i][part]; }));
    }
  }

  size_t bytes() const override { return totals_.bytes(); }

 private:
  using Parts = std::array<Int128, 3>;

  StateArray<Parts> totals_;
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
  return IntervalOf(0, nanos / kNanosPerDay, nanos % kNanosPerDay / 1000 * 1000);
}

Int128 DivideIntervalSum(std::span<const Column> state, size_t group, int64_t divisor) {
  const Int128 months = state[1].At<Int128>(group);
  const Int128 days = state[2].At<Int128>(group) + months % divisor * kDaysPerMonth;
  const Int128 nanos = (state[3].At<Int128>(group) + days % divisor * kNanosPerDay) / divisor;
  return IntervalOf(months / divisor, days / divisor, divisor == 1 ? nanos : nanos / 1000 * 1000);
}

}  // namespace tammar::internal
