// SQL's MATCH_RECOGNIZE, as a streaming operator.
//
// The pattern's text is parsed (syntax.h) and compiled into instructions (program.h). Rows are
// copied into a store (row_store.h), and each partition lists its own. From each starting row, a
// backtracking search (matcher.h) looks for the preferred match, and pauses when it needs rows that
// have not arrived. A finished match goes to match_output.h. Rows that no match can need any more
// are dropped from the store now and then.
#pragma once

#include "graph/operator.h"
#include "ops/pattern/formula.h"
#include "ops/pattern/program.h"
#include "tammar/row_pattern.h"

namespace tammar::internal::pattern {

struct MatchOptions {
  std::vector<std::string> keys;
  Program program;
  Variables variables;
  /// One for each variable of the pattern.
  std::vector<Formula> conditions;
  Formula measures;
  std::vector<std::string> measure_names;
  /// The input columns that are emitted before the measures, and after them.
  std::vector<std::string> leading;
  std::vector<std::string> trailing;
  RowsPerMatch rows = RowsPerMatch::kOne;
  AfterMatch skip = AfterMatch::kPastLastRow;
  /// The set that AFTER MATCH SKIP TO names.
  uint32_t skip_set = 0;
};

/// The output's columns. Throws a query error for wrong names or types.
std::vector<Field> MatchFields(const MatchOptions& options, const Schema& input);

/// The input columns that the operator needs.
std::vector<std::string> MatchInputs(const MatchOptions& options);

/// A channel must get all rows of its keys, and each key's rows in order. It emits each key's
/// matches in order.
OperatorSpecPtr MatchRecognizeSpec(MatchOptions options);

}  // namespace tammar::internal::pattern
