#pragma once

#include "ops/aggregate/aggregator.h"
#include "ops/time_window/time_axis.h"

namespace tammar::internal {

/// Windows, or parts of them, with a row each.
struct WindowStates {
  /// The key columns, then the columns of an aggregator's state.
  Batch rows;
  /// The label or else the time of the first row, and that row's position.
  std::vector<int64_t> times;
  std::vector<int64_t> positions;
};

/// Makes hopping windows from the states of their panes, so that a row is added only once however
/// many windows it lies in. Not thread-safe.
class Panes {
 public:
  /// All three must outlive it. `aggregator` is bound and empty, and is left so.
  Panes(const std::vector<std::string>& keys, WindowGrid& grid, Aggregator& aggregator,
        const RunContext& run)
      : keys_(keys), grid_(grid), aggregator_(aggregator), run_(run) {}

  /// Takes finished panes, in order of time.
  void Add(const WindowStates& panes);
  /// The next windows before `end`, all of whose panes were added: about `most` of them, or as many
  /// as there are panes.
  WindowStates Take(Int128 end, size_t most);

  /// Of the panes that it holds, which are some, in comparable form.
  std::vector<Column> Keys() const;
  /// All windows before this one were taken.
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

  static Int128 EndOfFirst(std::span<const Span> led, Int128 end, size_t most);

  const std::vector<std::string>& keys_;
  WindowGrid& grid_;
  Aggregator& aggregator_;
  const RunContext& run_;
  Batch rows_;
  std::vector<Span> spans_;
  Int128 next_ = -kPastAllWindows;
};

}  // namespace tammar::internal
