// Tumbling, hopping, sliding and session windows, and shifts, for rows that arrive in order of
// time.
//
// All of them stream: a result comes out once a later row or a watermark shows that it is final.
// See sweeping_operator.h for how they do that, whole_windows.cc for the windows that give one row
// each, and row_windows.cc for those that give a row for each input row.
#pragma once

#include "expr/expr.h"
#include "graph/operator.h"

namespace tammar::internal {

/// A length of time, in nanoseconds or else in the units of the time column.
struct TimeSpan {
  int64_t count = 0;
  bool is_nanos = false;

  friend bool operator==(const TimeSpan&, const TimeSpan&) = default;
};

struct TimeWindowOptions {
  /// A tumbling window is a hopping one whose hop is its size.
  enum class Kind : uint8_t { kHopping, kSliding, kSession };

  Kind kind = Kind::kHopping;
  std::string time;
  std::vector<std::string> keys;
  /// The size of a window, or the timeout of a session.
  TimeSpan size;
  TimeSpan hop;
  /// Whether there is an output row for each input row, rather than for each window. It is always
  /// set for sliding windows, and can be for hopping ones only if they tumble.
  bool per_row = false;
  std::vector<NamedAggregate> aggregates;

  std::vector<AggregateCall> Calls() const;
  /// The columns that the aggregates read.
  std::vector<std::string> Arguments() const;
};

/// The output's columns: the time, the keys and the aggregates. Throws a query error if the options
/// do not suit `input`.
std::vector<Field> OutputsOf(const TimeWindowOptions& options, const Schema& input);

/// Takes and emits an ordered stream (graph/order.h). A channel must get all rows of its keys.
OperatorSpecPtr TimeWindowSpec(const TimeWindowOptions& options);

/// Gives marks to a channel's rows, and throws a data error if `time` ever falls.
OperatorSpecPtr NumberInOrderSpec(std::string time);

struct ShiftOptions {
  /// A row takes its values from this many rows earlier in its key, or later if negative. It is not
  /// 0.
  int64_t rows = 1;
  std::vector<std::string> keys;
  /// The columns that are shifted.
  std::vector<std::string> columns;
  /// The value for rows that have no source: a constant, or a null pointer for nulls.
  ExprPtr fill;
  /// If set, `rows` is negative and only nulls change. Each takes the next value of its column, if
  /// that is at most so many rows later.
  bool fills_nulls = false;
};

/// The output's columns, which are those of `input`, except that a column of the null type takes
/// the fill's type. Throws a query error if the fill does not fit a shifted column.
std::vector<Field> ShiftedFields(const ShiftOptions& options, const Schema& input);

/// Takes and emits an ordered stream with the same columns. A channel must get all rows of its
/// keys.
OperatorSpecPtr ShiftSpec(const ShiftOptions& options);

// The two implementations of TimeWindowSpec, with and without `per_row`.
OperatorSpecPtr RowWindowsSpec(std::string description, const TimeWindowOptions& options);
OperatorSpecPtr WholeWindowsSpec(std::string description, const TimeWindowOptions& options);

}  // namespace tammar::internal
