// Times as ticks, the raw values of their column, and where windows begin and end among them.
#pragma once

#include <map>

#include "ops/time_window/time_window.h"

namespace tammar::internal {

/// Throws a query error unless windows can go by this column. Unknown and null types pass.
void CheckTimeType(const Field& time);

/// Flat 64-bit ticks. Throws a data error for a null.
VectorPtr TicksOf(const Column& times, const std::string& name);

/// The converse, for ticks that `type` can hold.
Column TimesOf(const VectorPtr& ticks, const Type& type);

/// The edges of windows. Window n of a hopping grid starts n hops after tick 0. Where the times
/// have a zone, a hop of whole days follows its clocks, and then so does a size of whole days.
/// Not thread-safe.
class WindowGrid {
 public:
  /// A stretch of time in which no window starts or ends. It lies in the windows `first` to `last`,
  /// which are none between windows that are shorter than their hop.
  struct Pane {
    Int128 first;
    Int128 last;
    int64_t until;
  };

  /// Throws a query error if the lengths do not suit `type`.
  WindowGrid(const TimeWindowOptions& options, const Type& type);

  /// Of any kind of window.
  int64_t size() const { return size_; }
  bool tumbles() const { return hop_ == size_; }

  /// The latest time that shares a session, or a pane, with a row at `time` directly before it.
  int64_t Until(int64_t time) {
    if (hop_ != 0) return PaneAt(time).until;
    return time > INT64_MAX - size_ ? INT64_MAX : time + size_;
  }

  // The rest is for hopping windows.

  /// Cheap while times ascend.
  const Pane& PaneAt(int64_t time) {
    if (time < since_ || time > pane_.until) FindPane(time);
    return pane_;
  }
  Int128 Start(Int128 window);
  /// The start. Throws a data error if the type cannot hold it.
  int64_t Label(Int128 window);
  /// The start, or the nearest 64-bit number.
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
