// Patterns over the rows of an ordered stream. See docs/patterns.md.
#pragma once

#include <chrono>
#include <map>
#include <variant>

#include "tammar/expression.h"
#include "tammar/user_code.h"

namespace tammar {

/// `value`, with its columns read from the rows of a pattern variable or an event: SQL's A.price is
/// Of("A", Col("price")), and A.* is Of("A", true).
Expression Of(const std::string& variable, const Expression& value);

enum class RowsPerMatch : uint8_t { kOne, kAll, kAllOmitEmpty, kAllWithUnmatched };
enum class AfterMatch : uint8_t { kPastLastRow, kToNextRow, kToFirst, kToLast };

/// The clauses of SQL's MATCH_RECOGNIZE. Conditions and measures may hold Of, aggregates, and the
/// Functions prev, next, first, last, running, final, classifier and match_number. Names of
/// variables are case-sensitive.
struct RowPattern {
  Names partition_by;
  /// If empty, the stream's own order.
  std::vector<OrderBy> order_by;
  /// Each gives a column, under its name().
  std::vector<Expression> measures;
  RowsPerMatch rows = RowsPerMatch::kOne;
  AfterMatch skip = AfterMatch::kPastLastRow;
  /// The variable that kToFirst and kToLast skip to.
  std::string skip_variable;
  /// The pattern, such as "A (B | C)+? D{2,}".
  std::string pattern;
  std::map<std::string, Names> subsets;
  /// A variable without a condition matches any row.
  std::map<std::string, Expression> define;
  /// Limits how much the first key of `order_by` may grow within a match.
  std::optional<Expression> within;
};

/// One step of a sequence of events.
struct PatternEvent {
  std::string name;
  /// A condition on the candidate row, which can refer to the rows of earlier events through Of.
  /// Only the first event may lack one.
  std::optional<Expression> condition;
};

/// Events that follow each other within a key, with any rows between them.
struct EventSequence {
  /// A column of integers, dates, times or timestamps. Rows with a null in it match nothing.
  std::string time_column;
  std::vector<PatternEvent> events;
  /// The last event is later than the first, by at most this. A number counts the column's units.
  std::variant<int64_t, std::chrono::nanoseconds> max_span;
  Names by;
};

/// Does what OrderedStream::PatternRecognize does, within one channel. Rows out of order are a data
/// error.
AnyExecutor CEPExecutor(const EventSequence& sequence);

}  // namespace tammar
