#include "ops/exchange/sorted_ranges.h"

#include "core/comparable.h"
#include "ops/sort/sort_rows.h"

namespace tammar::internal {
namespace {

std::vector<Column> FlatAndComparable(std::span<const Column> keys) {
  std::vector<Column> comparable;
  for (const Column& key : keys) comparable.emplace_back(ComparableForm(key).Flat());
  return comparable;
}

class BoundedRanges final : public KeyRanges {
 public:
  // Each row of `bounds` is the last key of a range. They ascend.
  BoundedRanges(Batch bounds, std::vector<SortOrder> orders)
      : bounds_(std::move(bounds)),
        comparable_(FlatAndComparable(bounds_.columns)),
        orders_(std::move(orders)) {}

  static std::shared_ptr<const KeyRanges> Make(Batch bounds, std::vector<SortOrder> orders) {
    return std::make_shared<BoundedRanges>(std::move(bounds), std::move(orders));
  }

  void Assign(std::span<const Column> keys, size_t rows, uint32_t* out) const override {
    if (bounds_.rows == 0) {
      std::fill_n(out, rows, 0);
      return;
    }
    const std::vector<Column> flat = FlatAndComparable(keys);
    VisitLayout(flat[0].type().layout(), [&]<class T>() { Search<T>(flat, rows, out); });
  }

  void Save(Archive& archive) const override { archive.SaveCall<&Make>(bounds_, orders_); }

 private:
  // The first key decides nearly every comparison, so it is compared in its own type.
  template <class T>
  void Search(std::span<const Column> keys, size_t rows, uint32_t* out) const {
    const Vector& first_key = *keys[0].vector();
    const Vector& first_bound = *comparable_[0].vector();
    const auto is_past = [&](size_t row, size_t bound) {
      const int order = CompareValues<T>(first_key, row, first_bound, bound, orders_[0]);
      if (order != 0) [[likely]] {
        return order > 0;
      }
      return CompareRows(keys, row, comparable_, bound, orders_) > 0;
    };
    for (size_t row = 0; row < rows; ++row) {
      // A binary search without branches: the candidates halve whichever way a comparison goes.
      size_t low = 0;
      for (size_t count = bounds_.rows + 1; count > 1; count -= count / 2) {
        low += static_cast<size_t>(is_past(row, low + count / 2 - 1)) * (count / 2);
      }
      out[row] = low;
    }
  }

  const Batch bounds_;
  const std::vector<Column> comparable_;
  const std::vector<SortOrder> orders_;
};

}  // namespace

std::shared_ptr<const KeyRanges> EvenRanges(const InputStatistics& input,
                                            const std::vector<SortOrder>& orders, int count) {
  std::vector<Batch> samples;
  // A sampled row stands for as many rows as its channel had for each one in its sample.
  std::vector<double> weights;
  for (const ChannelStatistics& report : input.reports) {
    if (report.sample.rows == 0) continue;
    samples.push_back(report.sample);
    weights.insert(weights.end(), report.sample.rows,
                   static_cast<double>(report.rows) / static_cast<double>(report.sample.rows));
  }
  if (samples.empty()) return BoundedRanges::Make({}, orders);
  const Batch all = Concatenate(samples);
  const RunContext run({}, std::make_shared<MemoryBudget>(SIZE_MAX));
  const auto sorted = SortRows(FlatAndComparable(all.columns), orders, all.rows, run);

  const double share = static_cast<double>(input.rows) / count;
  const auto bounds = Indices::Make(count - 1);
  size_t found = 0;
  double rows_so_far = 0;
  for (const uint32_t row : *sorted) {
    rows_so_far += weights[row];
    if (found == bounds->size() || rows_so_far < share * static_cast<double>(found + 1)) continue;
    bounds->data()[found] = row;
    ++found;
  }
  bounds->Truncate(found);
  return BoundedRanges::Make(all.Select(bounds).Compact(), orders);
}

}  // namespace tammar::internal
