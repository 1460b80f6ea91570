#pragma once

#include "graph/context.h"
#include "graph/order.h"
#include "graph/spillable_rows.h"

namespace tammar::internal {

/// Of a row of an ordered stream.
inline Mark MarkOfRow(const Batch& batch, size_t row) {
  return {batch.columns.end()[-2].At<int64_t>(row), batch.columns.back().At<int64_t>(row)};
}

/// Finished rows of an ordered stream, which wait until no earlier one can come. They go to disk
/// when memory is short, which changes no output. Not thread-safe.
class HeldRows {
 public:
  HeldRows(RunContext& run, MemoryMeter& meter) : run_(run), reservation_(*run.memory, meter) {}

  /// Takes rows in any order. Those up to `bound` are about to leave, and so are not copied.
  void Add(const Batch& rows, Mark bound);
  /// Gives some of the first rows, in order, unless all come after `bound`.
  bool Take(Mark bound, Batch& out);

 private:
  // Rows in order: in `leaving` if that has a schema, and else in `stored`.
  struct Piece {
    Mark first;
    Mark last;
    Batch leaving;
    SpillableRows stored;
  };

  void Store(Piece& piece);
  Batch TakeFirstPiece();
  Mark Limit(Mark bound) const;

  RunContext& run_;
  Reservation reservation_;
  std::vector<Piece> pieces_;      // A heap, with the earliest first row on top.
  std::weak_ptr<SpillFile> file_;  // It goes with the last piece that is in it.
};

}  // namespace tammar::internal
