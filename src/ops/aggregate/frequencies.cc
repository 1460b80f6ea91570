// The functions that depend on how often each value occurs: mode, entropy, histogram and
// approx_top_k.
#include "core/comparable.h"
#include "ops/aggregate/histogram.h"
#include "ops/aggregate/sorted_groups.h"
#include "ops/common/flat_lists.h"
#include "ops/sort/sort_rows.h"

namespace tammar::internal {
namespace {

bool IsOrderedByOthers(const AggregateCall& call) {
  return !call.order.empty() && *call.order[0].expr != *call.args[0];
}

// mode with an ORDER BY on other columns. Ties go to the value that comes first in that order.
Column FinishOrderedMode(const FinalState& state) {
  const Column key = ComparableForm(state.columns[0]);
  const SortOrder ascending;
  const IndicesPtr order = SortSegments({&key, 1}, {&ascending, 1}, state.offsets, state.run);
  const Column sorted = key.Select(order);
  std::vector<uint8_t> is_new(key.size());
  FlagChanges({&sorted, 1}, key.size(), is_new.data());
  std::vector<uint32_t> rows(state.groups, kNoRow);
  for (size_t group = 0; group < state.groups; ++group) {
    const size_t group_end = state.offsets[group + 1];
    size_t most = 0;
    size_t end = 0;
    for (size_t begin = state.offsets[group]; begin < group_end && sorted.IsValid(begin);
         begin = end) {
      end = std::find(is_new.data() + begin + 1, is_new.data() + group_end, 1) - is_new.data();
      const uint32_t first = (*order)[begin];
      if (end - begin < most || (end - begin == most && first > rows[group])) continue;
      most = end - begin;
      rows[group] = first;
    }
  }
  return TakeOrNull(state.columns[0], rows);
}

Column Mode(const AggregateCall& call, RankedGroups& ranked) {
  const bool prefers_greatest = !call.order.empty() && call.order[0].descending;
  std::vector<uint32_t> rows(ranked.groups, kNoRow);
  for (size_t group = 0; group < ranked.groups; ++group) {
    if (ranked.Open(group) > 0) {
      rows[group] = ranked.RowAt(ranked.MostFrequent(1, prefers_greatest)[0]);
    }
  }
  return TakeOrNull(ranked.Values(), rows);
}

Column MostFrequentValues(const AggregateCall& call, RankedGroups& ranked) {
  const size_t count = ConstantCount(call, 1, 1);
  std::vector<uint32_t> rows;
  std::vector<uint32_t> offsets = {0};
  for (size_t group = 0; group < ranked.groups; ++group) {
    ranked.Open(group);
    for (const size_t rank : ranked.MostFrequent(count, false)) rows.push_back(ranked.RowAt(rank));
    offsets.push_back(ListEnd(rows.size()));
  }
  return FlatLists{ranked.Values().Select(Indices::Copy(rows)), std::move(offsets)}.ToColumn(true);
}

Column Entropy(const AggregateCall& /*call*/, RankedGroups& ranked) {
  return GenerateColumn<double>(TypeId::kFloat64, ranked.groups, [&](size_t group) {
    const size_t size = ranked.Open(group);
    return size == 0 ? 0 : (CountLog(size) - ranked.SumOfCountLogs()) / static_cast<double>(size);
  });
}

Column Histogram(const AggregateCall& /*call*/, RankedGroups& ranked) {
  std::vector<uint32_t> rows;
  std::vector<size_t> counts;
  std::vector<uint32_t> offsets = {0};
  for (size_t group = 0; group < ranked.groups; ++group) {
    ranked.Open(group);
    ranked.VisitRuns([&](RankedGroups::Run run) {
      rows.push_back(ranked.RowAt(run.rank));
      counts.push_back(run.count);
    });
    offsets.push_back(ListEnd(rows.size()));
  }
  std::vector<bool> is_filled;
  for (size_t group = 0; group < ranked.groups; ++group) {
    is_filled.push_back(offsets[group + 1] > offsets[group]);
  }
  return CountMaps({ranked.Values().Select(Indices::Copy(rows)), std::move(offsets)}, counts,
                   is_filled);
}

template <auto kFromRanks>
AggregateFunction OfCounts(AggregateFunction function) {
  function.counts_values = true;
  function.constant_input = Value::Integer(TypeId::kInt64, 1);
  return FromRanks<kFromRanks>(std::move(function));
}

}  // namespace

std::vector<AggregateFunction> FrequencyFunctions() {
  return {
      {.names = {"mode"},
       .finish = FinishOrderedMode,
       .suits = IsOrderedByOthers,
       .depends_on_order = true},
      OfCounts<Mode>({.names = {"mode"}}),
      OfCounts<MostFrequentValues>({.names = {"approx_top_k"}, .min_args = 2, .max_args = 2}),
      OfCounts<Entropy>(
          {.names = {"entropy"}, .is_zero_without_rows = true, .compared_argument = 0}),
      OfCounts<Histogram>({.names = {"histogram"}}),
  };
}

}  // namespace tammar::internal
