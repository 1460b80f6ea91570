// Hopping windows, computed from panes.
//
// A *pane* is a span of time in which no window starts or ends. Each row is aggregated into its
// pane only, and a window is merged from the states of its panes. With a size of 3 and a hop of 1:
//
//   panes      p0  p1  p2  p3
//   window 0   [---------]
//   window 1       [---------]
#pragma once

#include "ops/aggregate/aggregator.h"
#include "ops/time_window/time_axis.h"

namespace tammar::internal {

/// The states of some windows or panes, with a row for each.
struct WindowStates {
  /// The key columns, then the columns of an aggregator's state.
  Batch rows;
  /// The window's label or else the time of its first row, and that row's position.
  std::vector<int64_t> times;
  std::vector<int64_t> positions;
};

/// Holds finished panes, and makes windows from them. Not thread-safe.
class Panes {
 public:
  /// All arguments must outlive it. `aggregator` is bound and empty, and is left so.
  Panes(const std::vector<std::string>& keys, WindowGrid& grid, Aggregator& aggregator,
        const RunContext& run)
      : keys_(keys), grid_(grid), aggregator_(aggregator), run_(run) {}

  /// Takes finished panes, in order of time.
  void Add(const WindowStates& panes);
  /// Returns the next windows before window `end`, all of whose panes must have been added. It
  /// gives about `most` of them, or as many as there are panes if that is more.
  WindowStates Take(Int128 end, size_t most);

  /// The keys of the panes that it holds, in comparable form. It must hold at least one.
  std::vector<Column> Keys() const;
  /// All windows before this one have been taken.
  Int128 next() const { return next_; }
  size_t size() const { return spans_.size(); }
  size_t bytes() const { return rows_.Bytes() + size() * sizeof(Span); }

  static constexpr Int128 kPastAllWindows = Int128{1} << 65;

 private:
  // The windows [begin, end) that hold a pane.
  struct Span {
    Int128 begin;
    Int128 end;
    int64_t position;
  };

  static Int128 EndWithin(std::span<const Span> first_spans, Int128 end, size_t most);

  const std::vector<std::string>& keys_;
  WindowGrid& grid_;
  Aggregator& aggregator_;
  const RunContext& run_;
  Batch rows_;
  std::vector<Span> spans_;
  Int128 next_ = -kPastAllWindows;
};

}  // namespace tammar::internal
