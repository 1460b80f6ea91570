#include "io/text/sample_statistics.h"

#include <algorithm>

namespace tammar::internal {
namespace {

constexpr size_t kMaxSorted = 2048;

struct Counts {
  double values = 0;
  double distinct = 0;
  double seen_once = 0;
};

// Counts the distinct values among `rows`, in which equal values must be adjacent.
template <class T>
Counts CountRuns(const T* values, const std::vector<uint32_t>& rows) {
  Counts counts{static_cast<double>(rows.size())};
  for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    while (end < rows.size() && SqlEqual(values[rows[end]], values[rows[begin]])) ++end;
    counts.distinct += 1;
    counts.seen_once += end - begin == 1 ? 1 : 0;
  }
  return counts;
}

template <class T>
void Estimate(const Column& sample, std::vector<uint32_t> rows, double total,
              ColumnStatistics& out) {
  const T* values = sample.vector()->values<T>();
  const auto less = [values](uint32_t a, uint32_t b) { return SqlLess(values[a], values[b]); };
  const auto [min, max] = std::ranges::minmax(rows, less);
  out.min = Value::At(sample, min);
  out.max = Value::At(sample, max);
  if (less(min, max) && std::ranges::is_sorted(rows, less)) {
    // The sample holds whole runs of a sorted column, so new values go on appearing at its rate.
    const Counts counts = CountRuns(values, rows);
    out.distinct = counts.distinct * std::max(1.0, total / counts.values);
  } else {
    const size_t kept = std::min(rows.size(), kMaxSorted);
    for (size_t i = 0; i < kept; ++i) rows[i] = rows[i * rows.size() / kept];
    rows.resize(kept);
    std::ranges::sort(rows, less);
    // The first-order jackknife estimator of Haas and Stokes.
    const Counts counts = CountRuns(values, rows);
    const double unseen = std::max(0.0, 1 - (counts.values / total));
    out.distinct = counts.distinct / (1 - (unseen * counts.seen_once / counts.values));
  }
  if constexpr (std::is_integral_v<T>) {
    const double span = static_cast<double>(Int128{values[max]} - values[min]) + 1;
    out.distinct = std::min(*out.distinct, span);
  }
}

}  // namespace

ColumnStatistics EstimateStatistics(const VectorPtr& sample, double rows) {
  ColumnStatistics statistics;
  if (!sample || sample->size() == 0 || sample->type().layout() == Layout::kArrow) {
    return statistics;
  }
  std::vector<uint32_t> valid;
  for (uint32_t row = 0; row < sample->size(); ++row) {
    if (sample->IsValid(row)) valid.push_back(row);
  }
  const double share = static_cast<double>(valid.size()) / static_cast<double>(sample->size());
  statistics.null_share = 1 - share;
  if (valid.empty()) return statistics;
  VisitLayout(sample->type().layout(), [&]<class T>() {
    Estimate<T>(Column(sample), std::move(valid), rows * share, statistics);
  });
  return statistics;
}

}  // namespace tammar::internal
