// Puts the rows that an operator finishes out of order back into the order of their marks.
#pragma once

#include "graph/context.h"
#include "graph/order.h"
#include "graph/spillable_rows.h"

namespace tammar::internal {

/// Holds finished rows of an ordered stream until no earlier row can come. They go to disk when
/// memory is short, which does not change the output. Not thread-safe.
class ReorderBuffer {
 public:
  ReorderBuffer(RunContext& run, MemoryMeter& meter)
      : run_(run), reservation_(*run.memory, meter) {}

  /// Takes rows in any order. Those up to `bound` are about to be taken again, and so are not
  /// copied.
  void Add(const Batch& rows, Mark bound);
  /// Gives some of the first rows, in order. Returns false if all rows come after `bound`.
  bool Take(Mark bound, Batch& out);

 private:
  // Some rows in order. They are in `leaving` if that has a schema, and else in `stored`.
  struct SortedBatch {
    Mark first;
    Mark last;
    Batch leaving;
    SpillableRows stored;
  };

  void Store(SortedBatch& entry);
  Batch TakeFirstBatch();
  Mark Limit(Mark bound) const;

  RunContext& run_;
  Reservation reservation_;
  std::vector<SortedBatch> batches_;  // A heap, with the earliest first row on top.
  std::weak_ptr<SpillFile> file_;     // The file is deleted with the last batch that is in it.
};

}  // namespace tammar::internal
