// The fallback for sliding windows whose open rows do not fit in memory.
#pragma once

#include <deque>

#include "graph/pending_input.h"
#include "ops/time_window/time_window.h"

namespace tammar::internal {

/// Computes sliding windows as SQL's window with a RANGE frame, and then sorts the result by marks.
/// Both steps can spill. Nothing comes out before the input ends. Not thread-safe.
class SortedSlide {
 public:
  /// Rows in order of time.
  struct Rows {
    Batch arguments;
    /// The keys, in comparable form.
    std::vector<Column> keys;
    Column ticks;
    /// The output's columns other than the aggregates. Empty for rows that only serve others'
    /// frames.
    std::vector<Column> passed;
  };

  /// `size` is in ticks. `options`, `context` and `meter` must outlive it.
  SortedSlide(const TimeWindowOptions& options, int64_t size, SchemaPtr output,
              ChannelContext& context, MemoryMeter& meter);

  /// It may be called at any time before Finish, and must be at least once.
  void Add(Rows rows);
  void Finish() { has_ended_ = true; }
  /// As Operator::Pull.
  Poll Pull(Batch& out);

 private:
  Batch Answers(const Batch& windowed) const;

  const size_t aggregates_;
  const size_t keys_;
  const SchemaPtr output_;
  const OperatorSpecPtr window_spec_;
  const OperatorSpecPtr sort_spec_;
  const std::unique_ptr<Operator> window_;
  const std::unique_ptr<Operator> sort_;
  SchemaPtr input_;
  std::deque<PendingInput> added_;
  bool has_ended_ = false;
};

}  // namespace tammar::internal
