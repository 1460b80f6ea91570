#pragma once

#include <chrono>
#include <variant>

#include "tammar/data_stream.h"
#include "tammar/row_pattern.h"
#include "tammar/windows.h"

namespace tammar {

/// Which of the right rows with the same key an as-of join matches with a left row.
enum class AsofStrategy : uint8_t {
  kBackward,  ///< The last that is not later.
  kForward,   ///< The first that is not earlier.
  kNearest,   ///< The closer of these two; the backward one if they are equally close.
};

/// An as-of join emits each left row, then the columns of its match without its time and keys, or
/// nulls. Null times and keys match nothing.
struct AsofOn {
  /// The time columns. If empty, the left one is the stream's order column, and the right one has
  /// the left one's name.
  std::string left;
  std::string right;
  Names left_by;
  /// The same as `left_by` if empty.
  Names right_by;
  AsofStrategy strategy = AsofStrategy::kBackward;
  /// The greatest distance of a match. A number is in the unit of the times.
  std::variant<std::monostate, int64_t, double, std::chrono::nanoseconds> tolerance;
  /// Appended to the names of right columns that the left side has too.
  std::string suffix = "_2";
  /// If set, a right row with exactly the same time does not match. It cannot be used with
  /// kNearest.
  bool is_strict = false;
  /// If not empty, a last column of this name has the time of the match.
  std::string matched_time;
};

/// A window join takes the right rows from `before` a left row's time up to `after` it, both
/// included. One of these may be negative. The other members are as in AsofOn.
struct WindowOn {
  WindowLength before = 0;
  WindowLength after = 0;
  std::string left;
  std::string right;
  Names left_by;
  Names right_by;
};

/// A DataStream whose rows have an order, in which they are collected and reach stateful operators.
/// Ties go by the order of the source. Filter, Select, Project, Drop, Rename, WithColumns,
/// WithFunctionColumns, Transform, Join, Limit, and Union with a stream of the same order keep it.
class OrderedStream : public DataStream {
 public:
  /// Throws a query error unless `stream` has an order.
  explicit OrderedStream(const DataStream& stream);

  /// The column that the rows ascend by, with nulls last, if there is one.
  std::optional<std::string> sorted_by() const;

  /// A side that is not in order of its time column is sorted first.
  OrderedStream JoinAsof(const DataStream& right, const AsofOn& on) const;

  /// Gives each row, followed by `results`. These are expressions over count, sum, avg, min, max,
  /// stddev and variance of the right rows in that row's window.
  OrderedStream JoinWindow(const DataStream& right, const WindowOn& on,
                           const std::vector<Expression>& results) const;

  /// Gives each window's time, keys and results, in order of that time. A stream in another order
  /// is sorted first.
  OrderedStream WindowedTransform(const Window& window, Trigger trigger) const;

  /// In `columns`, each row takes the values from `n` rows earlier in its `by` group, or later if
  /// `n` is negative. By default those are all but `by` and the columns of the order. Gaps get the
  /// constant `fill_value`, or nulls.
  OrderedStream Shift(int64_t n, const Names& by = {},
                      const std::optional<Expression>& fill_value = {},
                      const Names& columns = {}) const;

  /// Feeds the rows to `executor` in order, as stream 0. All rows with the same values of `by`
  /// reach the same channel, which gets other keys too. Without `by` there is one channel. With
  /// `by` but no `placement`, there is one for each thread.
  ///
  /// The result has each key's output in order. With `by`, it is sorted by this stream's order
  /// column if it contains that column.
  DataStream StatefulTransformBy(const AnyExecutor& executor, const NewSchema& new_schema,
                                 const Names& required = {}, const Names& by = {},
                                 const std::optional<PlacementStrategy>& placement = {}) const;

  /// SQL's MATCH_RECOGNIZE. The result has no order.
  DataStream MatchRecognize(const RowPattern& clauses) const;
  /// For each row that starts the sequence, finds the match that ends first. The result has the
  /// columns event_number (from 0 within its key), first_event_timestamp, last_event_timestamp and
  /// the keys, and is ordered by last_event_timestamp.
  OrderedStream PatternRecognize(const EventSequence& sequence) const;
};

/// An as-of join of streams 0 (left) and 1 (right), which must each reach a channel in order. Both
/// time columns must be named.
AnyExecutor SortedAsofExecutor(const AsofOn& on);

}  // namespace tammar
