// Ranks the values of groups by sorting them.
#pragma once

#include "ops/aggregate/selected_groups.h"

namespace tammar::internal {

/// Ranks the kept rows of groups that are in memory, for values of any type.
class SortedGroups final : public RankedGroups {
 public:
  /// `state` must outlive it.
  explicit SortedGroups(const FinalState& state);

  size_t Open(size_t group) override;
  uint32_t RowAt(size_t rank) override;
  Column Values() override { return state_.columns[0]; }
  void VisitRuns(const std::function<void(Run)>& visit) override;

 private:
  bool has_counts() const { return state_.columns.size() > 1; }

  const FinalState& state_;
  IndicesPtr order_;
  // The open group's rows that are not null, in order.
  std::span<const uint32_t> rows_;
  std::vector<size_t> ends_;  // With counts: the rank after each row's run.
};

/// Completes the definition of a function that computes its results from ranks.
template <auto kFromRanks>
AggregateFunction FromRanks(AggregateFunction function) {
  function.from_ranks = kFromRanks;
  function.finish = [](const FinalState& state) {
    std::unique_ptr<RankedGroups> ranked = SelectInGroups(state);
    if (!ranked) ranked = std::make_unique<SortedGroups>(state);
    return kFromRanks(state.call, *ranked);
  };
  return function;
}

}  // namespace tammar::internal
