// Finds sequences of events with any rows between them, for pattern_recognize and CEPExecutor.
#pragma once

#include "graph/operator.h"
#include "ops/pattern/formula.h"

namespace tammar::internal::pattern {

struct SequenceOptions {
  static constexpr size_t kMaxEvents = 64;

  std::vector<std::string> keys;
  std::string time;
  /// The longest time from a sequence's first event to its last. It is in nanoseconds if
  /// `is_duration`, and else in the units of the time column.
  int64_t max_span = 0;
  bool is_duration = false;
  /// The events are the variables. Each term reads the candidate row or that of an earlier event.
  Variables events;
  std::vector<Formula> conditions;
  /// Whether input and output end with the hidden columns of graph/order.h. If not, the operator
  /// checks the order itself.
  bool is_marked = false;
};

inline const std::string kLastEventColumn = "last_event_timestamp";

/// The output's columns: event_number, the times of the first and the last event, and the keys.
/// Throws a query error for wrong names or types.
std::vector<Field> SequenceFields(const SequenceOptions& options, const Schema& input);

/// The input columns that the operator needs.
std::vector<std::string> SequenceInputs(const SequenceOptions& options);

/// For each row that starts a match, emits the match that ends first. Matches come out in the order
/// of their last events' times, and then of their first rows. A channel must get all rows of its
/// keys.
OperatorSpecPtr EventSequenceSpec(SequenceOptions options);

}  // namespace tammar::internal::pattern
