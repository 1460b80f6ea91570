#include "ops/aggregate/selected_groups.h"

#include <algorithm>

#include "core/comparable.h"

namespace tammar::internal {
namespace {

// Moves the values that pass to the front, and returns their count. It has no branch, since one
// would be mispredicted half of the time.
template <class T, class Test>
size_t MoveToFront(std::span<T> values, Test passes) {
  size_t front = 0;
  for (T& slot : values) {
    const T value = slot;
    slot = values[front];
    values[front] = value;
    front += passes(value) ? 1 : 0;
  }
  return front;
}

// Each partitioning step of the quickselect leaves a *cut*: no value before it is greater than one
// after it. A later rank is looked for only between the cuts around it.
template <class T>
class SelectedGroups final : public RankedGroups {
 public:
  explicit SelectedGroups(const FinalState& state)
      : RankedGroups(state.columns[0].type(), state.groups), state_(state) {}

  size_t Open(size_t group) override {
    const Column& column = state_.columns[0];
    const uint32_t begin = state_.offsets[group];
    const uint32_t end = state_.offsets[group + 1];
    T* values = buffer_.Scratch<T>(end - begin);
    size_t size = 0;
    for (uint32_t row = begin; row < end; ++row) {
      values[size] = column.At<T>(row);
      size += column.IsValid(row) ? 1 : 0;
    }
    cuts_.assign({0, size});
    return size;
  }

  uint32_t RowAt(size_t rank) override {
    found_.push_back(Select(rank));
    return found_.size() - 1;
  }

  Column Values() override { return ColumnOf(found_); }
  Value ValueAt(size_t rank) override { return Value::At(ColumnOf(std::array{Select(rank)}), 0); }
  void VisitRuns(const std::function<void(Run)>& /*visit*/) override {}

 private:
  static constexpr size_t kFewValues = 16;

  Column ColumnOf(std::span<const T> values) const {
    return GenerateColumn<T>(type, values.size(), [&](size_t i) { return values[i]; });
  }

  T Select(size_t rank) {
    // After so many rounds the pivots are evidently bad, and the library's selection takes over.
    constexpr int kMaxRounds = 64;
    T* values = buffer_.as<T>();
    for (int round = 0;; ++round) {
      const auto above = std::ranges::upper_bound(cuts_, rank);
      const size_t begin = above[-1];
      const std::span range(values + begin, *above - begin);
      if (range.size() <= kFewValues || round == kMaxRounds) {
        std::ranges::nth_element(range, range.begin() + (rank - begin), SqlLess<T>);
        return values[rank];
      }
      state_.run.CheckCancelled();
      std::array sample = {range[range.size() / 4], range[range.size() / 2],
                           range[range.size() / 4 * 3]};
      std::ranges::sort(sample, SqlLess<T>);
      const T pivot = sample[1];
      size_t front = MoveToFront(range, [pivot](T value) { return SqlLess(value, pivot); });
      if (front == 0) {
        // The pivot is the least value, so its copies are split off to make progress.
        front = MoveToFront(range, [pivot](T value) { return !SqlLess(pivot, value); });
        if (rank < begin + front) return values[rank];
      }
      cuts_.insert(above, begin + front);
    }
  }

  const FinalState& state_;
  Buffer buffer_;  // The open group's values, without nulls.
  std::vector<size_t> cuts_;
  std::vector<T> found_;
};

}  // namespace

std::unique_ptr<RankedGroups> SelectInGroups(const FinalState& state) {
  const Type& type = state.columns[0].type();
  if (state.columns.size() > 1 || NeedsComparableForm(type)) return nullptr;
  switch (type.layout()) {
    case Layout::kInt32:
      return std::make_unique<SelectedGroups<int32_t>>(state);
    case Layout::kInt64:
      return std::make_unique<SelectedGroups<int64_t>>(state);
    case Layout::kDouble:
      return std::make_unique<SelectedGroups<double>>(state);
    default:
      return nullptr;
  }
}

}  // namespace tammar::internal
