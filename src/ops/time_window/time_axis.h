// The time axis of windows. Times are handled as *ticks*, the raw values of their column.
#pragma once

#include <map>

#include "ops/time_window/time_window.h"

namespace tammar::internal {

/// Throws a query error unless windows can go by this column. Unknown and null types pass.
void CheckTimeType(const Field& time);

/// Returns the ticks as a flat BIGINT column. Throws a data error, which quotes `name`, for a null.
VectorPtr TicksOf(const Column& times, const std::string& name);

/// The inverse of TicksOf, for ticks that `type` can hold.
Column TimesOf(const VectorPtr& ticks, const Type& type);

/// Computes where windows begin and end. Hopping window n starts n hops after tick 0. If the times
/// have a zone, a hop of whole days follows that zone's clocks, and then so does a size of whole
/// days. Not thread-safe.
class WindowGrid {
 public:
  /// A span of time, up to and including `until`, in which no window starts or ends. It lies in the
  /// windows `first` to `last`. Between windows that are shorter than their hop, that range is
  /// empty.
  struct Pane {
    Int128 first;
    Int128 last;
    int64_t until;
  };

  /// Throws a query error if the lengths do not suit `type`.
  WindowGrid(const TimeWindowOptions& options, const Type& type);

  /// The size of a window, or the timeout of a session, in ticks.
  int64_t size() const { return size_; }
  bool tumbles() const { return hop_ == size_; }

  /// The latest time at which the next row shares a session, or a pane, with a row at `time`.
  int64_t Until(int64_t time) {
    if (hop_ != 0) return PaneAt(time).until;
    return time > INT64_MAX - size_ ? INT64_MAX : time + size_;
  }

  // The rest is for hopping windows.

  /// The pane that holds `time`. It is cheap while times ascend.
  const Pane& PaneAt(int64_t time) {
    if (time < since_ || time > pane_.until) FindPane(time);
    return pane_;
  }
  Int128 Start(Int128 window);
  /// The window's start, as its label in the output. Throws a data error if the type cannot hold
  /// it.
  int64_t Label(Int128 window);
  /// The window's start, clamped to 64 bits.
  int64_t Bound(Int128 window);
  /// Whether the clocks skip the day on which it starts.
  bool IsSkipped(Int128 window) { return !zone_.empty() && Start(window) == Start(window + 1); }

 private:
  void FindPane(int64_t time);
  Int128 End(Int128 window);
  Int128 FirstInstantOf(Int128 midnight);

  Type type_;
  int64_t size_ = 1;
  int64_t hop_ = 0;
  std::string zone_;  // Empty unless the starts follow its clocks.
  std::map<Int128, Int128> instants_;
  int64_t since_ = INT64_MAX;
  Pane pane_{0, 0, INT64_MIN};
};

}  // namespace tammar::internal
