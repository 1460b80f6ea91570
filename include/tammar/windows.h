// Windows over the time column of an ordered stream. See docs/ordered-streams.md.
#pragma once

#include <chrono>

#include "tammar/expression.h"
#include "tammar/user_code.h"

namespace tammar {

/// A duration, or a number of the time column's own units.
class WindowLength {
 public:
  // NOLINTBEGIN(google-explicit-constructor): either stands for a length.
  WindowLength(int64_t units) : count_(units) {}
  template <std::integral Count, class Period>
  WindowLength(std::chrono::duration<Count, Period> duration)
      : count_(std::chrono::nanoseconds(duration).count()), is_duration_(true) {}
  // NOLINTEND(google-explicit-constructor)

  /// The length, which is in nanoseconds if this is a duration.
  int64_t count() const { return count_; }
  bool is_duration() const { return is_duration_; }

 private:
  int64_t count_;
  bool is_duration_ = false;
};

namespace internal {
struct WindowRecipe;
}

/// Made by one of the four functions below. Immutable and cheap to copy.
class Window {
 private:
  friend internal::Access;
  explicit Window(std::shared_ptr<const internal::WindowRecipe> recipe)
      : impl_(std::move(recipe)) {}

  std::shared_ptr<const internal::WindowRecipe> impl_;
};

// Each value of `partition_by`, which may be empty, has its own windows. `results` are expressions
// over aggregates, the keys and the output's time.

/// Windows [start, start + size), where start is each multiple of `size`.
Window TumblingWindow(const std::string& order_by, const Names& partition_by, WindowLength size,
                      const std::vector<Expression>& results);
/// Windows [start, start + size), where start is each multiple of `hop`. The trigger must be
/// Trigger::kOnCompletion.
Window HoppingWindow(const std::string& order_by, const Names& partition_by, WindowLength hop,
                     WindowLength size, const std::vector<Expression>& results);
/// A window (t - size_before, t] for the time t of each row, whatever the trigger.
Window SlidingWindow(const std::string& order_by, const Names& partition_by,
                     WindowLength size_before, const std::vector<Expression>& results);
/// Windows that end where the gap between two rows is greater than `timeout`.
Window SessionWindow(const std::string& order_by, const Names& partition_by, WindowLength timeout,
                     const std::vector<Expression>& results);

enum class Trigger : uint8_t {
  kOnEvent,       ///< A row for each input row, with its time and its window so far.
  kOnCompletion,  ///< A row for each window that has rows, with the time at which it starts.
};

/// Does what OrderedStream::WindowedTransform does, in a task graph. A channel must get all rows of
/// its keys, on one stream. A row out of time order is a data error.
AnyExecutor WindowExecutor(const Window& window, Trigger trigger);

}  // namespace tammar
