#include "ops/time_window/panes.h"

#include <algorithm>

#include "ops/aggregate/live_keys.h"
#include "ops/window/state_tree.h"

namespace tammar::internal {

void Panes::Add(const WindowStates& panes) {
  rows_ = rows_.schema ? Concatenate(std::array{rows_, panes.rows}) : panes.rows.Compact();
  for (size_t i = 0; i < panes.times.size(); ++i) {
    const WindowGrid::Pane& pane = grid_.PaneAt(panes.times[i]);
    spans_.push_back({pane.first, pane.last + 1, panes.positions[i]});
  }
}

std::vector<Column> Panes::Keys() const {
  return LiveKeys(*rows_.schema, keys_, run_.settings).Of(rows_);
}

// Returns the latest end that gives at most `most` windows, by binary search. A single window
// number never gives more.
Int128 Panes::EndWithin(std::span<const Span> first_spans, Int128 end, size_t most) {
  const auto fits = [&](Int128 tried) {
    Int128 windows = 0;
    for (const Span& span : first_spans) {
      windows += std::max<Int128>(std::min(span.end, tried) - span.begin, 0);
    }
    return windows <= most;
  };
  if (fits(end)) return end;
  Int128 low = std::ranges::min(first_spans, {}, &Span::begin).begin + 1;
  Int128 high = std::min(end, std::ranges::max(first_spans, {}, &Span::end).end);
  while (high - low > 1) {
    const Int128 middle = low + (high - low) / 2;
    if (fits(middle)) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return low;
}

WindowStates Panes::Take(Int128 end, size_t most) {
  WindowStates windows;
  if (end <= next_ || spans_.empty()) {
    next_ = std::max(next_, end);
    return windows;
  }
  LiveKeys keys(*rows_.schema, keys_, run_.settings);
  std::vector<uint32_t> numbers;
  keys.Assign(rows_, numbers);
  const RowsByKey order(numbers, keys.size());
  const Indices& panes = *order.rows;

  // For each pane, the windows in which it is the first pane of its key.
  std::vector<Span> first_spans;
  order.ForEachKey([&](uint32_t begin, uint32_t stop) {
    Int128 free = next_;
    for (uint32_t place = begin; place < stop; ++place) {
      Span& span = first_spans.emplace_back(spans_[panes[place]]);
      span.begin = std::max(span.begin, free);
      free = std::max(free, span.end);
    }
  });
  next_ = EndWithin(first_spans, end, std::max(most, size()));

  Frames frames;
  std::vector<uint32_t> leaders;
  order.ForEachKey([&](uint32_t begin, uint32_t stop) {
    uint32_t reached = begin;
    for (uint32_t place = begin; place < stop; ++place) {
      for (Int128 window = first_spans[place].begin;
           window < std::min(first_spans[place].end, next_); ++window) {
        if (grid_.IsSkipped(window)) continue;
        while (reached < stop && spans_[panes[reached]].begin <= window) ++reached;
        frames.push_back({place, reached});
        leaders.push_back(panes[place]);
        windows.times.push_back(grid_.Label(window));
        windows.positions.push_back(first_spans[place].position);
      }
    }
  });
  const std::span<const Column> columns = rows_.columns;
  windows.rows = {rows_.schema, SelectRows(columns.first(keys_.size()), Indices::Copy(leaders)),
                  frames.size()};
  for (Column& state :
       MergeFrames(aggregator_, SelectRows(columns.subspan(keys_.size()), order.rows), size(),
                   frames, run_)) {
    windows.rows.columns.push_back(std::move(state));
  }

  const auto needed = std::ranges::upper_bound(spans_, next_, {}, &Span::end);
  rows_ = rows_.Slice(needed - spans_.begin(), spans_.end() - needed);
  spans_.erase(spans_.begin(), needed);
  return windows;
}

}  // namespace tammar::internal
