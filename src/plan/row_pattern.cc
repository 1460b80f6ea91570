#include "plan/row_pattern.h"

#include <algorithm>

#include "expr/clock.h"
#include "plan/order.h"

namespace tammar::internal {
namespace {

void SetPattern(const PatternClauses& clauses, pattern::MatchOptions& options) {
  Names primaries;
  options.program = pattern::Compile(pattern::ParsePattern(clauses.pattern, primaries));
  if (options.program.has_exclusions && clauses.rows == RowsPerMatch::kAllWithUnmatched) {
    Fail(Fault::kQuery, "a pattern with {- -} cannot be used WITH UNMATCHED ROWS");
  }
  for (const std::string& name : primaries) options.variables.AddPrimary(name);
  for (const auto& [name, condition] : clauses.define) {
    if (std::ranges::count(primaries, name) > 0) continue;
    Fail(Fault::kQuery, "the variable '", name, "' is defined, but is not in the pattern");
  }
  for (const auto& [name, members] : clauses.subsets) options.variables.AddSubset(name, members);
  options.rows = clauses.rows;
  options.skip = clauses.skip;
  if (clauses.skip == AfterMatch::kToFirst || clauses.skip == AfterMatch::kToLast) {
    options.skip_set = options.variables.Find(clauses.skip_variable);
  }
}

// The condition that WITHIN stands for: `time <= first(time) + within`.
ExprPtr SpanCondition(const PatternClauses& clauses) {
  if (clauses.order_by.empty() || clauses.order_by[0].descending) {
    Fail(Fault::kQuery, "WITHIN needs an ORDER BY that ascends by the time");
  }
  if (!ColumnsOf(clauses.within).empty()) Fail(Fault::kQuery, "WITHIN takes a constant");
  const ExprPtr& time = clauses.order_by[0].expr;
  return Call("<=", {time, Call("+", {Call("first", {time}), clauses.within})});
}

void SetFormulas(const PatternClauses& clauses, pattern::MatchOptions& options) {
  const Value now = ReadClock();
  const pattern::Variables& variables = options.variables;
  for (uint32_t i = 0; i < variables.sets_of.size(); ++i) {
    const auto found = clauses.define.find(variables.names[i]);
    std::vector<ExprPtr> tests;
    if (clauses.within) tests.push_back(SpanCondition(clauses));
    if (found != clauses.define.end()) tests.push_back(found->second);
    options.conditions.push_back(ConditionFormula(Conjunction(tests), i, variables, now));
  }
  std::vector<ExprPtr> measures;
  for (const auto& [name, expr] : clauses.measures) {
    options.measure_names.push_back(name);
    measures.push_back(PinClock(expr, now));
  }
  options.measures = pattern::MakeFormula(measures, variables, std::nullopt);
}

void SetColumns(const PatternClauses& clauses, const Schema& input,
                pattern::MatchOptions& options) {
  const auto add = [&](const std::string& name, Names& list) {
    if (std::ranges::count(options.leading, name) == 0) list.push_back(name);
  };
  for (const std::string& key : clauses.partition_by) add(key, options.leading);
  options.keys = options.leading;
  if (clauses.rows == RowsPerMatch::kOne) {
    if (!options.keys.empty() || !clauses.measures.empty()) return;
    Fail(Fault::kQuery, "ONE ROW PER MATCH needs a measure or PARTITION BY, to have a column");
  }
  for (const SortKey& key : clauses.order_by) {
    if (key.expr->is(Expr::Kind::kColumn)) add(key.expr->name, options.leading);
  }
  for (const Field& field : input.fields()) add(field.name, options.trailing);
}

// Sorts `input` by `order`, unless each key's rows are in that order already. They are if the input
// is sorted by some of the keys and then by `order`.
PlanPtr OrderedWithinKeys(const PlanPtr& input, const Names& keys, std::vector<SortKey> order) {
  if (order.empty()) {
    return OrderOf(*input) ? input : InOrder(input, {{Literal(Value::Bool(true))}});
  }
  std::vector<SortKey> longer = order;
  for (size_t i = 0; i < keys.size(); ++i) {
    longer.insert(longer.begin() + static_cast<ptrdiff_t>(i), {ColumnRef(keys[i])});
    if (InOrder(input, longer) == input) return input;
  }
  return InOrder(input, std::move(order));
}

}  // namespace

ExprPtr OfVariable(const std::string& variable, const ExprPtr& value) {
  return Call(pattern::kVariableCall, {Literal(Value::String(variable)), value});
}

pattern::Formula ConditionFormula(const ExprPtr& condition, uint32_t variable,
                                  const pattern::Variables& variables, const Value& now) {
  const ExprPtr expr = condition ? PinClock(condition, now) : Literal(Value::Bool(true));
  return pattern::MakeFormula({expr}, variables, variable);
}

PlanPtr MatchRecognizePlan(const PlanPtr& input, const PatternClauses& clauses) {
  pattern::MatchOptions options;
  SetPattern(clauses, options);
  SetFormulas(clauses, options);
  SetColumns(clauses, *input->schema, options);
  const PlanPtr ordered = OrderedWithinKeys(input, options.keys, clauses.order_by);
  return MakePlan(MatchRecognizeNode{std::move(options)}, {ordered});
}

}  // namespace tammar::internal
