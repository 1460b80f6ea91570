#include "plan/row_sample.h"

#include "io/computed_table.h"
#include "plan/job_phases.h"
#include "plan/rewrite.h"

namespace tammar::internal {
namespace {

// A plan with the input's columns and perhaps more, and an expression over it.
struct KeyedRows {
  PlanPtr plan;
  ExprPtr key;
};

ExprPtr DoubleLiteral(double value) { return Literal(Value::Double(value)); }

// Whether each row has the same place in the same work item, however the plan is run.
bool HasFixedPositions(const PlanPtr& plan) {
  return IsRowWise(*plan) && !RunsUserCode(*plan) &&
         dynamic_cast<const ComputedTable*>(ScanOfRowWise(*plan).table.get()) == nullptr;
}

// Gives each row a key that no other has. Where positions are not fixed, a row is known by its
// values, and equal rows are counted: it does not matter which of them gets which number.
KeyedRows WithIdentity(const PlanPtr& plan) {
  const std::string number = PrivateName("number");
  if (HasFixedPositions(plan)) {
    return {MakePlan(RowNumberNode{number, /*by_item=*/true}, {plan}), ColumnRef(number)};
  }
  Exprs values = {Literal(Value::Bool(true))};
  for (const Field& field : plan->schema->fields()) values.push_back(ColumnRef(field.name));
  const std::string hash = PrivateName("hash");
  WindowNode window;
  window.partition = {ColumnRef(hash)};
  window.functions = {{.name = number, .call = {.function = "row_number"}}};
  return {MakePlan(std::move(window), {Extended(plan, {{hash, Call("hash", std::move(values))}})}),
          Call("hash", {ColumnRef(hash), ColumnRef(number)})};
}

// The keys are spread evenly from 0 to 1.
KeyedRows WithRandomKeys(const PlanPtr& plan, SampleSeed seed) {
  if (!seed) return {plan, Call("random", {})};
  const auto [rows, identity] = WithIdentity(plan);
  // After one hash, the keys of two seeds would differ only in a fixed set of bits.
  const ExprPtr salted = Call("hash", {Literal(Value::Integer(TypeId::kInt64, *seed)), identity});
  return {rows,
          Call("*", {CastTo(Call("hash", {salted}), TypeId::kFloat64), DoubleLiteral(0x1p-64)})};
}

// As WithRandomKeys, but the key is computed once, into a column.
KeyedRows WithKeyColumn(const PlanPtr& plan, SampleSeed seed) {
  const auto [rows, key] = WithRandomKeys(plan, seed);
  const std::string name = PrivateName("key");
  return {Extended(rows, {{name, key}}), ColumnRef(name)};
}

}  // namespace

PlanPtr SampleRows(const PlanPtr& plan, size_t count, SampleSeed seed) {
  if (count == 0) return MakePlan(LimitNode{0, 0}, {plan});
  const auto [rows, key] = WithKeyColumn(plan, seed);
  return Selected(MakePlan(SortNode{{{key}}, count}, {rows}), plan->schema->names());
}

PlanPtr SampleEachRow(const PlanPtr& plan, double share, SampleSeed seed) {
  if (share >= 1) return plan;
  const auto [rows, key] = WithRandomKeys(plan, seed);
  return Selected(MakePlan(FilterNode{Call("<", {key, DoubleLiteral(share)})}, {rows}),
                  plan->schema->names());
}

PlanPtr SampleShare(const PlanPtr& plan, double share, SampleSeed seed) {
  if (share >= 1) return plan;
  const auto [rows, key] = WithKeyColumn(plan, seed);
  const std::string rank = PrivateName("rank");
  const std::string total = PrivateName("total");
  WindowNode window;
  window.order = {{key}};
  window.functions = {{.name = rank, .call = {.function = "row_number"}},
                      {.name = total,
                       .call = {.function = "count"},
                       .frame = {.end = {FrameBound::Kind::kUnbounded}}}};
  const ExprPtr wanted = Call("round", {Call("*", {ColumnRef(total), DoubleLiteral(share)})});
  const FilterNode filter{Call("<=", {ColumnRef(rank), wanted})};
  return Selected(MakePlan(filter, {MakePlan(std::move(window), {rows})}), plan->schema->names());
}

}  // namespace tammar::internal
