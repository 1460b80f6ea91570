// Plans of MATCH_RECOGNIZE, for SQL and for ordered streams.
#pragma once

#include "plan/plan.h"
#include "tammar/row_pattern.h"

namespace tammar::internal {

/// As RowPattern, in the engine's expressions and with exact names.
struct PatternClauses {
  Names partition_by;
  std::vector<SortKey> order_by;
  std::vector<NamedExpr> measures;
  RowsPerMatch rows = RowsPerMatch::kOne;
  AfterMatch skip = AfterMatch::kPastLastRow;
  std::string skip_variable;
  std::string pattern;
  std::map<std::string, Names> subsets;
  std::map<std::string, ExprPtr> define;
  /// May be null.
  ExprPtr within;
};

/// Sorts `input` unless it has the order already.
PlanPtr MatchRecognizePlan(const PlanPtr& input, const PatternClauses& clauses);

/// See tammar::Of.
ExprPtr OfVariable(const std::string& variable, const ExprPtr& value);

/// Compiles the condition of a pattern variable. A null `condition` holds for any row. No rule
/// looks into a pattern's operator, so the caller reads the clock and passes `now`, which all
/// channels then share.
pattern::Formula ConditionFormula(const ExprPtr& condition, uint32_t variable,
                                  const pattern::Variables& variables, const Value& now);

}  // namespace tammar::internal
