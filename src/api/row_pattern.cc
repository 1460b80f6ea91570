// Turns the public descriptions of patterns into plans and executors.
#include "plan/row_pattern.h"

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
    options.conditions.push_back(
        ConditionFormula(Access::Get(events[i].condition.value_or(true)), i, options.events, now));
    for (const pattern::Term& term : options.conditions.back().terms) {
      CheckEventTerm(term, i, options.events.names);
    }
  }
  return options;
}

PlanPtr EventSequencePlan(const PlanPtr& input, const EventSequence& sequence) {
  EventSequenceNode node{ToOptions(sequence, /*is_marked=*/true)};
  // This checks the columns, with better errors than the sort would give.
  SequenceFields(node, *input->schema);
  return MakePlan(std::move(node), {InOrder(input, {{ColumnRef(sequence.time_column)}})});
}

PatternClauses Resolved(const RowPattern& given, const ColumnNames& names) {
  PatternClauses clauses{.partition_by = names.Resolve(given.partition_by),
                         .order_by = ToSortKeys(names.Resolve(given.order_by)),
                         .measures = ToNamedExprs(names.Resolve(given.measures)),
                         .rows = given.rows,
                         .skip = given.skip,
                         .skip_variable = given.skip_variable,
                         .pattern = given.pattern,
                         .subsets = given.subsets};
  for (const auto& [variable, condition] : given.define) {
    clauses.define[variable] = names.Resolve(Access::Get(condition));
  }
  if (given.within) clauses.within = Access::Get(*given.within);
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

}  // namespace internal

using internal::Access;

Expression Of(const std::string& variable, const Expression& value) {
  return internal::Wrap(internal::OfVariable(variable, Access::Get(value)));
}

DataStream OrderedStream::MatchRecognize(const RowPattern& clauses) const {
  const internal::PatternClauses resolved =
      internal::Resolved(clauses, internal::ColumnNames(*this));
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
