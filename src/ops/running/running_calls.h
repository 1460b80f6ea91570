// Computes a list of running functions, which share their frames and their kernels where they can.
#pragma once

#include "core/builder.h"
#include "graph/context.h"
#include "ops/running/running.h"

namespace tammar::internal {

/// Rows are gathered by Add and computed by Take. Gathering lets all peers of a time be computed
/// together though they came in several batches, and joins small batches into a useful size. Not
/// thread-safe.
class RunningCalls {
 public:
  /// CanRun must hold for each function. `run` must outlive it.
  RunningCalls(const std::vector<RunningFunction>& functions, const Schema& input,
               const RunContext& run);
  ~RunningCalls();

  /// The expressions, over the input's columns, whose values Add takes.
  const std::vector<ExprPtr>& arguments() const { return arguments_; }

  /// Takes the next rows of the stream. `times` ascend, and may be empty if no frame goes by time.
  /// For `is_probe`, see FramedRows; it needs frames that go by time.
  void Add(std::span<const Column> arguments, std::span<const uint32_t> keys,
           std::span<const int64_t> times, std::span<const uint8_t> is_probe = {});
  /// Whether it is time to call Take, given what has come since the last call. Each kernel makes
  /// its own pass, and finds a key's state in the cache only from that key's second row on. So with
  /// many keys it waits for more rows.
  bool IsFull(size_t rows, size_t bytes, size_t watermarks) const;
  /// Returns a column for each function, for the rows since the last call, whose keys are below
  /// `key_count`. A frame ends with its own row. With `shares_with_peers`, a frame that goes by
  /// time ends with the last row of its key and time instead.
  std::vector<Column> Take(size_t key_count, bool shares_with_peers);
  /// Drops all rows so far from the frames that reach back by a length of time.
  void ForgetTimes();

  size_t bytes() const;

 private:
  class FrameSizes;
  struct Kernel;
  struct Entry;

  size_t AddArgument(const ExprPtr& value);
  Entry Bind(const RunningFunction& function, const Schema& input);
  // Returns the number of a kernel that is equal to `kernel`, which is added if there is none.
  size_t AddKernel(Kernel kernel);
  size_t AddFrames(const RunningFunction& function);
  Column Finish(Entry& entry, std::span<const Column> arguments, size_t rows) const;

  const RunContext& run_;
  std::vector<ExprPtr> arguments_;
  std::vector<FrameSizes> frames_;
  std::vector<Kernel> kernels_;
  std::vector<Entry> entries_;
  size_t key_count_ = 0;
  std::vector<uint32_t> latest_;

  // By row, since the last Take.
  std::vector<ColumnBuilder> values_;
  std::vector<uint32_t> keys_;
  std::vector<int64_t> times_;
  std::vector<uint8_t> is_probe_;
};

}  // namespace tammar::internal
