// The first phase of an external sort: cutting the input into sorted runs.
#pragma once

#include "expr/evaluator.h"
#include "graph/operator.h"
#include "graph/pending_input.h"
#include "ops/sort/run_merger.h"
#include "ops/sort/sort.h"

namespace tammar::internal {

/// Turns one channel's input into sorted runs, which go to disk when memory is refused. If there
/// are more runs on disk than one merge can read at once, it merges some of them first.
///
/// The rows of a run are *wide*: the input's columns, then the keys that are not among them, then
/// the origin, which breaks ties.
///
/// With a limit, it keeps the keys of the last row that is within the limit so far, and drops each
/// new row that does not sort before them.
///
/// Not thread-safe, except for its const members once the runs are taken.
class RunMaker {
 public:
  /// `sharers` is the number of channels whose runs will be merged together. With only one, all
  /// rows that fit in memory become one run. `options`, `context` and `meter` must outlive it.
  RunMaker(const SortOptions& options, const Schema& input, int sharers, ChannelContext& context,
           MemoryMeter& meter);

  /// These two may be called only after Work has returned false.
  void Push(Batch batch);
  void Finish() { has_ended_ = true; }
  /// Does a bounded amount of work. Returns false if there was none to do.
  bool Work();

  /// Returns the runs in order of arrival. Call it after Finish, once Work has returned false. The
  /// runs' memory stays reserved until this object is destroyed.
  std::vector<SortedRun> TakeRuns() { return std::exchange(runs_, {}); }
  const BatchOrder& order() const { return order_; }
  const SchemaPtr& output_schema() const { return output_; }
  /// Drops the columns that were added to the rows of a run, which leaves what the sort emits.
  Batch Narrow(Batch wide) const;

 private:
  // A merge of neighbouring runs into one on disk. The new run takes their place in `runs_`, so
  // ties keep their order.
  struct Rewrite {
    size_t position;
    RunMerger merger;
    RunWriter writer;
    size_t next_range = 0;
    PendingInput merged;
  };

  Batch Widen(Batch batch);
  void Hold(Batch batch);
  bool IsRunFull() const;
  Batch SortHeld();
  void SealRun();
  void Spill();
  size_t RunsThatFit() const;
  size_t MaxDiskRuns() const;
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
  // The keys of row number `limit_` in the order so far. Empty until there is such a row.
  std::vector<Column> threshold_;
  std::shared_ptr<TopBound> bound_;  // Tells the scan about the threshold. May be null.

  std::vector<SortedRun> runs_;  // Those on disk come first.
  size_t disk_runs_ = 0;
  size_t max_row_bytes_ = 1;
  size_t bytes_of_memory_runs_ = 0;
  std::shared_ptr<SpillFile> file_;
  std::unique_ptr<Rewrite> rewrite_;
  size_t next_to_reduce_ = SIZE_MAX;
};

}  // namespace tammar::internal
