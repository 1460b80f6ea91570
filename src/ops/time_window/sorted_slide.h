#pragma once

#include <deque>

#include "graph/pending_input.h"
#include "ops/time_window/time_window.h"

namespace tammar::internal {

/// Sliding windows whose open rows do not fit in memory. They become SQL's window with a RANGE
/// frame, and then a sort by marks, both of which spill. Nothing comes out before the input ends.
/// Not thread-safe.
class SortedSlide {
 public:
  /// Rows in order of time.
  struct Rows {
    Batch arguments;
    /// In comparable form.
    std::vector<Column> keys;
    Column ticks;
    /// The output's columns but for the aggregates. None for rows that only serve others' frames.
    std::vector<Column> passed;
  };

  /// `size` is in ticks. `options`, `context` and `meter` outlive it.
  SortedSlide(const TimeWindowOptions& options, int64_t size, SchemaPtr output,
              ChannelContext& context, MemoryMeter& meter);

  /// At any time before Finish, and at least once.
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
