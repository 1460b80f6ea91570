#include "ops/aggregate/ranked.h"

#include <algorithm>

namespace tammar::internal {

std::vector<size_t> RankedGroups::MostFrequent(size_t count, bool prefers_greatest) {
  const auto is_better = [&](Run a, Run b) {
    if (a.count != b.count) return a.count > b.count;
    return prefers_greatest ? a.rank > b.rank : a.rank < b.rank;
  };
  std::vector<Run> best;  // A heap with the worst on top.
  VisitRuns([&](Run run) {
    if (best.size() == count) {
      if (!is_better(run, best.front())) return;
      std::ranges::pop_heap(best, is_better);
      best.pop_back();
    }
    best.push_back(run);
    std::ranges::push_heap(best, is_better);
  });
  std::ranges::sort_heap(best, is_better);
  std::vector<size_t> ranks;
  for (const Run run : best) ranks.push_back(run.rank);
  return ranks;
}

double RankedGroups::SumOfCountLogs() {
  long double sum = 0;
  VisitRuns([&](Run run) { sum += CountLog(run.count); });
  return static_cast<double>(sum);
}

}  // namespace tammar::internal
