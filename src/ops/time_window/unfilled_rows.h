// The rows that a backward fill without a limit is waiting to fill.
#pragma once

#include "ops/time_window/reorder_buffer.h"

namespace tammar::internal {

/// Holds rows of an ordered stream whose nulls wait for the next value of their key. That may take
/// until the stream ends, so the rows go to disk when memory is short. All the nulls that a key has
/// waiting in a column are one *gap*, and will get the same value, so only the gaps need to stay in
/// memory.
///
/// The rows are held until every gap is closed, and are then all released. Not thread-safe.
class UnfilledRows {
 public:
  /// `columns` are the positions in `schema` of the columns to fill. `run` and `meter` must outlive
  /// it.
  UnfilledRows(const SchemaPtr& schema, const std::vector<size_t>& columns, RunContext& run,
               MemoryMeter& meter);

  bool is_empty() const { return rows_.batches() == 0; }
  bool has_open_gaps() const { return open_gaps_ > 0; }
  /// No row that it holds precedes this.
  Mark bound() const { return bound_; }
  /// The size of the gaps. The rows have a reservation of their own.
  size_t bytes() const;

  // The next two take rows that follow all those that it holds, with the number of each one's key.

  /// Closes each gap for which `rows` have a value.
  void Close(const Batch& rows, std::span<const uint32_t> keys);
  void Add(Batch rows, std::span<const uint32_t> keys);

  /// Removes the first batch of rows, and returns it with the values of the closed gaps. Once it
  /// has been called, nothing else may be until all rows are released.
  Batch Release();

 private:
  struct Gaps {
    size_t column;
    ColumnBuilder found;
    // Set from `found` when the first rows are released.
    VectorPtr values;
    std::vector<uint32_t> open_gap_of_key;
    std::vector<uint32_t> value_of_gap;
  };

  Column GapsOfNulls(const Column& values, std::span<const uint32_t> keys, Gaps& gaps);

  SchemaPtr schema_;
  // It has one more column for each that is filled, which holds the gap of each null.
  SchemaPtr stored_schema_;
  RunContext& run_;
  Reservation reservation_;
  SpillableRows rows_;
  SpillFilePtr file_;
  std::vector<Gaps> gaps_;
  size_t open_gaps_ = 0;
  Mark bound_;
};

}  // namespace tammar::internal
