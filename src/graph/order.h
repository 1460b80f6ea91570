// How rows keep their order across channels: each carries its *mark*, its place in the stream, in
// two hidden columns. Channels can then work on any share of the rows, and a merge by marks
// (graph/merger.h) restores the order.
#pragma once

#include <cstdint>
#include <string>

#include "core/batch.h"

namespace tammar::internal {

/// The ordinal of the stream's first sort key. BIGINT, never null.
inline const std::string kTimeColumn = "#0:time";
/// Breaks ties, and grows with the order of the source. BIGINT, never null.
inline const std::string kPositionColumn = "#0:position";

/// A place in an ordered stream, whose rows ascend strictly by it.
struct Mark {
  int64_t time = INT64_MIN;
  int64_t position = INT64_MIN;

  /// A mark that follows every row.
  static constexpr Mark End() { return {INT64_MAX, INT64_MAX}; }
  /// The mark of a row. `batch` must have the hidden columns.
  static Mark At(const Batch& batch, size_t row);
  friend auto operator<=>(const Mark&, const Mark&) = default;
};

/// Maps values to *ordinals*: BIGINTs that never descend where `column` is sorted as the arguments
/// say. Ascending integers, dates, times and timestamps are their own ordinals. A string's is made
/// of its first eight bytes. A null that sorts last is INT64_MAX.
VectorPtr Ordinals(const Column& column, bool descending = false, bool nulls_first = false);
/// Whether different values always have different ordinals.
bool HasExactOrdinals(const Type& type);
/// The float with this ascending ordinal.
double FloatOfOrdinal(int64_t ordinal);

/// Adds and removes the hidden columns, for batches of one schema. Not thread-safe.
class Marker {
 public:
  /// The positions are `first`, `first` + `step`, ...
  Batch Add(Batch batch, VectorPtr times, int64_t first, int64_t step);
  Batch Remove(const Batch& batch);

 private:
  SchemaPtr marked_;
  SchemaPtr bare_;
  std::vector<size_t> kept_;
};

}  // namespace tammar::internal
