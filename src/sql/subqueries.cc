#include "sql/subqueries.h"

#include <algorithm>

#include "expr/nested.h"
#include "plan/rewrite.h"
#include "plan/subquery.h"
#include "sql/binder.h"
#include "sql/naming.h"
#include "sql/query_binder.h"

namespace tammar::internal::sql {
namespace {

void CheckWidth(const Environment& env, const ast::Expr& node, const Relation& rows, size_t width) {
  if (rows.columns.size() == width) return;
  env.Fail(node.span, "the subquery gives ", rows.columns.size(), " columns instead of ", width);
}

// One row with the list of the query's values, in the query's order.
Relation AggregateIntoList(const Environment& env, const Relation& query) {
  const Attribute& column = query.columns[0];
  AggregateCall call{"list", {ColumnRef(column.id)}};
  PlanPtr input = query.plan;
  // The sort keys that are no outputs are beneath the last projection.
  PlanPtr sorted = input->as<ProjectNode>() != nullptr ? input->inputs[0] : input;
  const PlanPtr limited = sorted;
  if (sorted->as<LimitNode>() != nullptr) sorted = sorted->inputs[0];
  if (sorted->as<SortNode>() != nullptr && sorted->schema->Find(column.id)) {
    call.order = sorted->as<SortNode>()->keys;
    input = limited == sorted ? sorted->inputs[0] : limited;
  }
  const std::string id = env.statement->NewId("array");
  const ExprPtr none = CastTo(Call("list_value", {}), ListType(query.TypeOf(column)));
  return {AggregatePlan(input, {}, {{id, Call("coalesce", {AggregateRef(call), none})}}),
          {{"", id}}};
}

}  // namespace

void Subqueries::SetTest(QueryBinder& rows, const ast::Expr& node, Subquery& subquery) {
  const std::string negation = NegatedComparison(node.text);
  const std::string comparison = node.is(ast::Expr::Kind::kAll) ? negation : node.text;
  const ExprPtr left = rows.Bind(*node.args[0]);
  const std::vector<Attribute>& columns = subquery.rows.columns;
  // A row is compared column by column, unless the query gives rows too.
  const bool is_spread = left->is_call("row") &&
                         (columns.size() > 1 || !StructFields(subquery.rows.TypeOf(columns[0])));
  subquery.operands = is_spread ? left->args : std::vector{left};
  CheckWidth(rows.env(), node, subquery.rows, subquery.operands.size());

  Collations& collations = rows.statement().collations;
  std::vector<ExprPtr> others;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string collation = collations.Of(
        std::array{subquery.operands[i],
                   collations.WithCollation(ColumnRef(columns[i].id), columns[i].collation)});
    subquery.operands[i] = Collations::KeyUnder(subquery.operands[i], collation);
    others.push_back(Collations::KeyUnder(ColumnRef(columns[i].id), collation));
    rows.statement().Declare(columns[i].id, subquery.rows.TypeOf(columns[i]));
  }
  subquery.test = [comparison, others](const std::vector<ExprPtr>& operands) {
    if (operands.size() == 1) return Call(comparison, {operands[0], others[0]});
    if (comparison != "=" && comparison != "<>") {
      return Call(comparison, {Call("row", operands), Call("row", others)});
    }
    std::vector<ExprPtr> pairs;
    for (size_t i = 0; i < operands.size(); ++i) {
      pairs.push_back(Call(comparison, {operands[i], others[i]}));
    }
    return Call(comparison == "=" ? "and" : "or", std::move(pairs));
  };
  rows.statement().TypeOf(subquery.test(subquery.operands));
}

ExprPtr Subqueries::Bind(QueryBinder& rows, const ast::Expr& node, bool null_is_false) {
  using enum ast::Expr::Kind;
  const Environment env = rows.env();
  const bool is_key = rows.clause().name == kGroupBy;
  const bool needs_text = (is_key || !keys_by_text_.empty()) && !env.locals;
  const std::string text = needs_text ? DefaultName(node, env.source) : "";
  if (const auto key = keys_by_text_.find(text); key != keys_by_text_.end()) return key->second;

  Subquery subquery{.rows = BindQuery(env.Within(rows), *node.query),
                    .null_is_false = null_is_false};
  Type type = TypeId::kBool;
  std::string collation;
  if (node.is(kExists)) {
    subquery.kind = Subquery::Kind::kExists;
  } else if (node.is(kAny) || node.is(kAll)) {
    subquery.kind = Subquery::Kind::kAny;
    SetTest(rows, node, subquery);
  } else {
    subquery.kind = Subquery::Kind::kScalar;
    CheckWidth(env, node, subquery.rows, 1);
    if (node.is(kArrayQuery)) subquery.rows = AggregateIntoList(env, subquery.rows);
    type = subquery.rows.TypeOf(subquery.rows.columns[0]);
    collation = subquery.rows.columns[0].collation;
  }
  for (const std::string& id : rows.statement().OuterColumns(subquery.rows.plan)) {
    if (rows.Owns(id)) subquery.correlated.insert(id);
  }
  subquery.id = rows.NewColumn("subquery", type, /*is_after_grouping=*/false);
  positions_[subquery.id] = all_.size();
  ExprPtr value = rows.statement().collations.WithCollation(ColumnRef(subquery.id), collation);
  all_.push_back(std::move(subquery));
  if (node.is(kAll)) value = Call("not", {value});
  if (is_key && needs_text) keys_by_text_[text] = value;
  return value;
}

bool Subqueries::AnyIn(const ExprPtr& value) const {
  return !all_.empty() && AnyNode(value, [&](const Expr& node) {
    return node.is(Expr::Kind::kColumn) && Has(node.name);
  });
}

NameSet Subqueries::InputsOf(const ExprPtr& value) const {
  NameSet inputs;
  for (const std::string& id : ColumnsOf(value)) {
    if (!Has(id)) {
      inputs.insert(id);
      continue;
    }
    const Subquery& subquery = all_[positions_.at(id)];
    inputs.insert(subquery.correlated.begin(), subquery.correlated.end());
    for (const ExprPtr& operand : subquery.operands) inputs.merge(InputsOf(operand));
  }
  return inputs;
}

ExprPtr Subqueries::Resolve(PlanPtr& plan, const ExprPtr& value, const Rewrite& rewrite) {
  ExprPtr rewritten = rewrite(value);
  if (all_.empty()) return rewritten;
  std::set<size_t> due;
  for (const std::string& id : ColumnsOf(rewritten)) {
    // A subquery that is a grouping key is already a column of the plan.
    if (Has(id) && !plan->schema->Find(id)) due.insert(positions_.at(id));
  }
  Replacements values;
  for (const size_t position : due) {
    Subquery& subquery = all_[position];
    if (!subquery.value) Join(plan, subquery, rewrite);
    values[subquery.id] = subquery.value;
  }
  return values.empty() ? rewritten : Substitute(rewritten, values);
}

void Subqueries::Join(PlanPtr& plan, Subquery& subquery, const Rewrite& rewrite) {
  // This refuses a column that the plan no longer has.
  for (const std::string& id : subquery.correlated) rewrite(ColumnRef(id));
  std::vector<ExprPtr> operands;
  for (const ExprPtr& operand : subquery.operands) {
    operands.push_back(Resolve(plan, operand, rewrite));
  }
  const PlanPtr& inner = subquery.rows.plan;
  JoinedSubquery joined;
  switch (subquery.kind) {
    case Subquery::Kind::kScalar:
      joined = JoinScalarSubquery(plan, inner);
      break;
    case Subquery::Kind::kExists:
      joined = JoinExists(plan, inner);
      break;
    case Subquery::Kind::kAny:
      joined = JoinAny(plan, inner, subquery.test(operands), subquery.null_is_false);
      break;
  }
  plan = joined.plan;
  subquery.value = joined.value;
}

void Subqueries::ForgetJoins() {
  for (Subquery& subquery : all_) subquery.value = nullptr;
}

}  // namespace tammar::internal::sql
