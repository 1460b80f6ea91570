// Turns the public descriptions of patterns into plans and executors.
#include "api/row_pattern.h"

#include <algorithm>

#include "api/access.h"
#include "api/column_names.h"
#include "expr/clock.h"
#include "ops/pattern/event_sequence.h"
#include "ops/pattern/match_recognize.h"
#include "plan/order.h"

namespace tammar {
namespace internal {
namespace {

// No rule looks into the operator, so the clock is read here, once for all channels.
pattern::Formula ConditionFormula(const std::optional<Expression>& condition, uint32_t variable,
                                  const pattern::Variables& variables, const Value& now) {
  const ExprPtr expr = PinClock(Access::Get(condition.value_or(true)), now);
  return pattern::MakeFormula({expr}, variables, variable);
}

void SetPattern(const RowPattern& clauses, pattern::MatchOptions& options) {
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

void SetFormulas(const RowPattern& clauses, pattern::MatchOptions& options) {
  const Value now = ReadClock();
  const pattern::Variables& variables = options.variables;
  for (uint32_t i = 0; i < variables.sets_of.size(); ++i) {
    const auto found = clauses.define.find(variables.names[i]);
    options.conditions.push_back(
        ConditionFormula(found == clauses.define.end() ? true : found->second, i, variables, now));
  }
  std::vector<ExprPtr> measures;
  for (const auto& [name, expr] : ToNamedExprs(clauses.measures)) {
    options.measure_names.push_back(name);
    measures.push_back(PinClock(expr, now));
  }
  options.measures = pattern::MakeFormula(measures, variables, std::nullopt);
}

void SetColumns(const RowPattern& clauses, const Schema& input, pattern::MatchOptions& options) {
  const auto add = [&](const std::string& name, Names& list) {
    if (std::ranges::count(options.leading, name) == 0) list.push_back(name);
  };
  for (const std::string& key : clauses.partition_by) add(key, options.leading);
  options.keys = options.leading;
  if (clauses.rows == RowsPerMatch::kOne) {
    if (!options.keys.empty() || !clauses.measures.empty()) return;
    Fail(Fault::kQuery, "ONE ROW PER MATCH needs a measure or PARTITION BY, to have a column");
  }
  for (const SortKey& key : ToSortKeys(clauses.order_by)) {
    if (key.expr->is(Expr::Kind::kColumn)) add(key.expr->name, options.leading);
  }
  for (const Field& field : input.fields()) add(field.name, options.trailing);
}

// An order by some of the keys and then by `order` does as well as one by `order` alone.
PlanPtr OrderedWithinKeys(const PlanPtr& input, const Names& keys, std::vector<SortKey> order) {
  if (order.empty())
    return OrderOf(*input) ? input : InOrder(input, {{Literal(Value::Bool(true))}});
  std::vector<SortKey> longer = order;
  for (size_t i = 0; i < keys.size(); ++i) {
    longer.insert(longer.begin() + static_cast<ptrdiff_t>(i), {ColumnRef(keys[i])});
    if (InOrder(input, longer) == input) return input;
  }
  return InOrder(input, std::move(order));
}

void CheckEventTerm(const pattern::Term& term, uint32_t event, const Names& events) {
  const pattern::RowPointer plain{term.row.set};
  if (term.kind > pattern::Term::Kind::kExists || term.row != plain) {
    Fail(Fault::kQuery, "the condition of '", events[event], "' can read only columns of its own ",
         "row and of earlier events; aggregates and PREV, NEXT, FIRST, LAST need MATCH_RECOGNIZE");
  }
  if (!term.is_local() && term.row.set > event) {
    Fail(Fault::kQuery, "the condition of '", events[event], "' refers to '", events[term.row.set],
         "', which comes later");
  }
}

pattern::SequenceOptions ToOptions(const EventSequence& sequence, bool is_marked) {
  constexpr size_t kMost = pattern::SequenceOptions::kMaxEvents;
  const std::vector<PatternEvent>& events = sequence.events;
  if (events.size() < 2 || events.size() > kMost) {
    Fail(Fault::kQuery, "a sequence needs from 2 to ", kMost, " events, not ", events.size());
  }
  const auto* duration = std::get_if<std::chrono::nanoseconds>(&sequence.max_span);
  pattern::SequenceOptions options{
      .keys = sequence.by,
      .time = sequence.time_column,
      .max_span = duration != nullptr ? duration->count() : std::get<int64_t>(sequence.max_span),
      .is_duration = duration != nullptr,
      .is_marked = is_marked};
  if (options.max_span <= 0) Fail(Fault::kQuery, "the span of a sequence must be more than 0");
  for (const auto& [name, condition] : events) {
    if (std::ranges::count(options.events.names, name) > 0) {
      Fail(Fault::kQuery, "two events have the name '", name, "'");
    }
    if (!condition && !options.events.names.empty()) {
      Fail(Fault::kQuery, "the event '", name, "' needs a condition; only the first may lack one");
    }
    options.events.AddPrimary(name);
  }
  const Value now = ReadClock();
  for (uint32_t i = 0; i < events.size(); ++i) {
    options.conditions.push_back(ConditionFormula(events[i].condition, i, options.events, now));
    for (const pattern::Term& term : options.conditions.back().terms) {
      CheckEventTerm(term, i, options.events.names);
    }
  }
  return options;
}

PlanPtr EventSequencePlan(const PlanPtr& input, const EventSequence& sequence) {
  EventSequenceNode node{ToOptions(sequence, /*is_marked=*/true)};
  SequenceFields(node, *input->schema);  // Its messages are better than the sort's.
  return MakePlan(std::move(node), {InOrder(input, {{ColumnRef(sequence.time_column)}})});
}

RowPattern Resolved(RowPattern clauses, const ColumnNames& names) {
  clauses.partition_by = names.Resolve(clauses.partition_by);
  clauses.order_by = names.Resolve(clauses.order_by);
  clauses.measures = names.Resolve(clauses.measures);
  for (auto& [variable, condition] : clauses.define) condition = names.Resolve(condition);
  return clauses;
}

EventSequence Resolved(EventSequence sequence, const ColumnNames& names) {
  sequence.time_column = names.Resolve(sequence.time_column);
  sequence.by = names.Resolve(sequence.by);
  for (PatternEvent& event : sequence.events) {
    if (event.condition) event.condition = names.Resolve(*event.condition);
  }
  return sequence;
}

}  // namespace

PlanPtr MatchRecognizePlan(const PlanPtr& input, const RowPattern& clauses) {
  pattern::MatchOptions options;
  SetPattern(clauses, options);
  SetFormulas(clauses, options);
  SetColumns(clauses, *input->schema, options);
  const PlanPtr ordered = OrderedWithinKeys(input, options.keys, ToSortKeys(clauses.order_by));
  return MakePlan(MatchRecognizeNode{std::move(options)}, {ordered});
}

}  // namespace internal

using internal::Access;

Expression Of(const std::string& variable, const Expression& value) {
  return Function(internal::pattern::kVariableCall, {variable, value});
}

DataStream OrderedStream::MatchRecognize(const RowPattern& clauses) const {
  const RowPattern resolved = internal::Resolved(clauses, internal::ColumnNames(*this));
  return Access::With(*this,
                      internal::MatchRecognizePlan(Access::Get<DataStream>(*this), resolved));
}

OrderedStream OrderedStream::PatternRecognize(const EventSequence& sequence) const {
  const internal::PlanPtr& input = Access::Get<DataStream>(*this);
  const EventSequence resolved = internal::Resolved(sequence, internal::ColumnNames(*this));
  return OrderedStream(Access::With(*this, internal::EventSequencePlan(input, resolved)));
}

AnyExecutor CEPExecutor(const EventSequence& sequence) {
  const internal::OperatorSpecPtr spec =
      EventSequenceSpec(internal::ToOptions(sequence, /*is_marked=*/false));
  const auto make = [spec](const std::vector<internal::UserStream>& streams) {
    if (streams.size() != 1) internal::Fail(Fault::kQuery, "CEPExecutor takes exactly one stream");
    return std::vector{spec};
  };
  return Access::Make<AnyExecutor>(internal::ExecutorRecipe{make});
}

}  // namespace tammar
