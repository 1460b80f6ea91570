// Computes the aggregates of time windows that give a result for each row.
#pragma once

#include "ops/time_window/scans.h"
#include "ops/window/frame_aggregate.h"

namespace tammar::internal {

/// Computes aggregates over chained frames. Counts, sums and extremes are scanned along the chains,
/// and for other calls the rows are first sorted by key. Not thread-safe.
class FrameCalls {
 public:
  /// `run` must outlive it.
  FrameCalls(const std::vector<AggregateCall>& calls, const Schema& input, const RunContext& run);

  /// False if some call needs the rows of a frame, rather than a state for it.
  bool can_carry() const { return can_carry_; }
  /// Returns a column for each call, with a row for each frame. `arguments` has the values of
  /// `rows`, and `carry` may be null.
  std::vector<Column> Compute(const Batch& arguments, const TimedRows& rows, const Chains& chains,
                              const Carry* carry);

  size_t carried_bytes() const;

 private:
  struct Entry {
    Entry(const AggregateCall& call, const Schema& input, const RunContext& run);

    Aggregator aggregator;
    Evaluator inputs;
    FrameAggregator from_rows;
    std::vector<ScanKind> scans;
    Type state_type;
    std::vector<Column> carried;
  };
  // What the calls with one argument share, within one Compute.
  struct Shared {
    ExprPtr argument;
    VectorPtr values;
    std::map<ScanKind, std::vector<Column>> states;
  };

  // The frames as ranges of rows that are sorted by key, for the calls that have no scans.
  struct Ranges {
    Batch arguments;
    Frames frames;
    IndicesPtr of_frame;
  };

  Ranges ToRanges(const Batch& arguments, const TimedRows& rows, const Chains& chains);
  std::vector<Column> Scanned(Entry& entry, const Batch& arguments, const Chains& chains,
                              std::vector<Shared>& known);
  // Merges the carried states into `state`, and keeps those that `carry` names for the next time.
  static void Continue(Entry& entry, const Carry& carry, size_t frames, std::vector<Column>& state);

  const RunContext& run_;
  std::vector<std::unique_ptr<Entry>> entries_;
  bool can_carry_ = true;
  Buffer scratch_;
};

}  // namespace tammar::internal
