#pragma once

#include "expr/evaluator.h"
#include "ops/sort/holding.h"
#include "ops/sort/run_merger.h"
#include "ops/sort/sort.h"

namespace tammar::internal {

/// Turns one channel's input into sorted runs, which go to disk when memory is refused. Their rows
/// are wide: the input's columns, then the keys that are not among them, then the origin.
/// Not thread-safe, except for its const members once the runs are taken.
class RunMaker {
 public:
  /// `sharers` is the number of channels whose runs will be merged together. Alone, it makes one
  /// run of all that fits in memory. `options`, `context` and `meter` outlive it.
  RunMaker(const SortOptions& options, const Schema& input, int sharers, ChannelContext& context,
           MemoryMeter& meter);

  /// These two may be called once Work has returned false.
  void Push(Batch batch);
  void Finish() { has_ended_ = true; }
  /// Does a bounded piece of work; false if none is left.
  bool Work();

  /// In order of arrival, when the work after Finish is done. Their memory stays reserved.
  std::vector<SortedRun> TakeRuns() { return std::exchange(runs_, {}); }
  const BatchOrder& order() const { return order_; }
  const SchemaPtr& output_schema() const { return output_; }
  /// Rows of a run as the sort emits them.
  Batch Narrow(Batch wide) const;

 private:
  // Neighbouring runs on their way into one on disk, which takes their place: so ties keep their
  // order.
  struct Rewrite {
    size_t place;
    RunMerger merger;
    RunWriter writer;
    size_t next_range = 0;
    PendingInput merged;
  };

  Batch Widen(Batch batch);
  void Hold(Batch batch);
  Batch SortHeld();
  void SealRun();
  void Spill();
  size_t RunsThatFit() const;
  size_t MostDiskRuns() const;
  void ReduceRuns();
  void StartRewrite(size_t first, size_t count);
  void ContinueRewrite();

  const SortOptions& options_;
  size_t limit_;
  size_t sharers_;
  bool is_shared_;
  ChannelContext& context_;
  Reservation reservation_;
  SchemaPtr output_;
  std::optional<Evaluator> evaluator_;
  BatchOrder order_;

  PendingInput input_;
  int64_t origin_ = 0;
  bool has_ended_ = false;
  std::optional<BatchBuilder> held_;
  std::vector<Column> threshold_;    // The keys of a row that has `limit_` - 1 rows before it.
  std::shared_ptr<TopBound> bound_;  // May be null.

  std::vector<SortedRun> runs_;  // Those on disk come first.
  size_t disk_runs_ = 0;
  size_t most_row_bytes_ = 1;
  size_t bytes_of_memory_runs_ = 0;
  std::shared_ptr<SpillFile> file_;
  std::unique_ptr<Rewrite> rewrite_;
  size_t next_to_reduce_ = SIZE_MAX;
};

}  // namespace tammar::internal
