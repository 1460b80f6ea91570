// WITH RECURSIVE. The last operand of a UNION is the step, and the others are the anchor.
#include <algorithm>

#include "core/ascii.h"
#include "plan/recursion.h"
#include "sql/binder.h"
#include "sql/cell_binder.h"

namespace tammar::internal::sql {
namespace {

// The column that an aggregate of USING KEY gives: the one that it names, or its first argument.
std::string TargetOf(const Environment& env, const Relation& anchor, const ast::Item& item,
                     const AggregateCall& call) {
  if (item.alias) {
    const std::vector<const Attribute*> named = Scope(anchor).Find(item.alias.text);
    if (named.empty()) env.FailUnknown(item.alias.span, "column", item.alias.text, anchor.names());
    return named[0]->id;
  }
  if (call.args.empty() || !call.args[0]->is(Expr::Kind::kColumn)) {
    env.Fail(item.value->span, "say with AS which column this aggregate gives");
  }
  return call.args[0]->name;
}

RecursionKeys BindRecursionKeys(const Environment& env, const Relation& anchor,
                                const ast::Cte& cte) {
  RecursionKeys bound;
  if (cte.key.empty()) return bound;
  CellBinder binder(env, anchor, {"USING KEY", /*has_aggregates=*/true});
  NameSet aggregated;
  for (const ast::Item& item : cte.key) {
    const ExprPtr value = binder.Bind(*item.value);
    if (binder.subqueries().AnyIn(value)) env.Refuse(item.value->span, "a subquery in USING KEY");
    if (value->is(Expr::Kind::kColumn) && !item.alias) {
      bound.keys.push_back(value->name);
      continue;
    }
    if (!value->aggregate) env.Fail(item.value->span, "USING KEY takes columns and aggregates");
    const std::string target = TargetOf(env, anchor, item, *value->aggregate);
    if (aggregated.contains(target)) env.Fail(item.value->span, "two aggregates give one column");
    aggregated.insert(target);
    bound.aggregates.push_back({target, *value->aggregate});
  }
  const ast::Span span = cte.key[0].value->span;
  if (bound.keys.empty()) env.Fail(span, "USING KEY needs at least one key column");
  if (std::ranges::any_of(bound.keys, [&](const auto& key) { return aggregated.contains(key); })) {
    env.Fail(span, "a column cannot be both a key and an aggregate");
  }
  return bound;
}

// `inner` is `env` with the CTEs of the CTE's own query. Those may read the recursion too, in which
// case they could not be bound before.
Environment EnvironmentOfStep(const Environment& env, const Environment& inner, const ast::Cte& cte,
                              const RecursionBuilder& recursion, const Relation& anchor) {
  const auto has_failed = [](const auto& entry) {
    return std::holds_alternative<Error>(entry.second);
  };
  const bool binds_again =
      !cte.query->ctes.empty() && std::ranges::any_of(inner.ctes->own, has_failed);
  Environment step = binds_again ? env : inner;
  const auto tables = std::make_shared<Ctes>(Ctes{.enclosing = step.ctes});
  const std::string name = AsciiLower(cte.alias.name.text);
  tables->own.emplace(name, Relation{recursion.Working(), anchor.columns});
  tables->own.emplace("recurring." + name, Relation{recursion.Recurring(), anchor.columns});
  step.ctes = tables;
  if (!binds_again) return step;
  // Each level of such nesting doubles the work.
  constexpr int kMaxTimes = 1000;
  ++env.statement->ctes_bound_again;
  if (env.statement->ctes_bound_again > kMaxTimes) {
    env.Fail(cte.alias.name.span, "recursive CTEs are nested too deeply");
  }
  return WithCtes(step, *cte.query);
}

Relation BindRecursiveUnion(const Environment& env, const ast::Cte& cte,
                            const ast::SetOperation& operation) {
  const ast::Query& query = *cte.query;
  const Environment inner = WithCtes(env, query);
  std::vector<Relation> operands;
  for (size_t i = 0; i + 1 < operation.operands.size(); ++i) {
    operands.push_back(BindQuery(inner, *operation.operands[i]));
  }
  const Relation first =
      operands.size() == 1 ? operands[0] : CombineOperands(inner, operation, operands, query.span);
  const Relation anchor = env.Instance(WithCteNames(env, first, cte));
  const RecursionBuilder recursion(cte.alias.name.text, anchor.plan, !operation.all,
                                   BindRecursionKeys(env, anchor, cte));
  const Relation step =
      BindQuery(EnvironmentOfStep(env, inner, cte, recursion, anchor), *operation.operands.back());
  if (!recursion.IsReadBy(step.plan)) {
    operands.push_back(step);
    return ApplyOrderAndLimit(
        inner, CombineOperands(inner, operation, std::move(operands), query.span), query);
  }
  if (!query.order.empty() || query.limit.count || query.limit.offset) {
    env.Fail(query.span, "a recursive CTE cannot have ORDER BY, LIMIT or OFFSET");
  }
  if (step.columns.size() != anchor.columns.size()) {
    env.Fail(query.span, "the sides of UNION have ", anchor.columns.size(), " and ",
             step.columns.size(), " columns");
  }
  const auto is_collated = [](const Attribute& column) { return !column.collation.empty(); };
  if ((!operation.all || !cte.key.empty()) && std::ranges::any_of(anchor.columns, is_collated)) {
    env.Refuse(query.span, "a collation in a recursive UNION without ALL, or with USING KEY,");
  }
  return {recursion.Finish(step.plan), anchor.columns};
}

}  // namespace

Relation BindRecursiveCte(const Environment& env, const ast::Cte& cte) {
  const auto* operation = std::get_if<ast::SetOperation>(&cte.query->body);
  if (operation == nullptr || operation->kind != ast::SetOperation::Kind::kUnion ||
      operation->by_name) {
    return BindQuery(env, *cte.query);
  }
  return env.WithErrorPosition(cte.query->span,
                               [&] { return BindRecursiveUnion(env, cte, *operation); });
}

}  // namespace tammar::internal::sql
