// Queries of any kind, and VALUES.
#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/constants.h"
#include "sql/query_binder.h"

namespace tammar::internal::sql {
namespace {

Relation BindBody(const Environment& env, const ast::Query& query) {
  if (const auto* operation = std::get_if<ast::SetOperation>(&query.body)) {
    return BindSetOperation(env, *operation, query.span);
  }
  if (const auto* values = std::get_if<ast::Values>(&query.body)) return BindValues(env, *values);
  if (const auto* describe = std::get_if<ast::Describe>(&query.body)) {
    return BindDescribe(env, *describe);
  }
  if (const auto* show = std::get_if<ast::Show>(&query.body)) {
    return BindShow(env, *show, query.span);
  }
  return BindQuery(env, *std::get<ast::QueryPtr>(query.body));
}

}  // namespace

Relation BindQuery(const Environment& env, const ast::Query& query) {
  return env.WithErrorPosition(query.span, [&] {
    const Environment inner = WithCtes(env, query);
    if (const auto* select = std::get_if<ast::Select>(&query.body)) {
      return BindSelect(inner, *select, query);
    }
    return ApplyOrderAndLimit(inner, BindBody(inner, query), query);
  });
}

Relation BindValues(const Environment& env, const ast::Values& values, const CellBinding& bind) {
  QueryBinder binder(env, NoTable(), {"VALUES"});
  std::vector<std::vector<ExprPtr>> rows;
  for (const ast::Exprs& row : values.rows) {
    std::vector<ExprPtr>& cells = rows.emplace_back();
    for (const ast::ExprPtr& cell : row) {
      cells.push_back(bind ? bind(binder, *cell, cells.size()) : binder.Bind(*cell));
    }
  }
  Relation result;
  for (size_t i = 0; i < rows[0].size(); ++i) {
    const std::string name = Cat("col", i);
    result.columns.push_back({.name = name,
                              .id = env.statement->NewId(name),
                              .collation = env.statement->collations.Of(rows[0][i])});
  }
  const std::vector<std::string> ids = result.ids();
  const auto has_subquery = [&](const std::vector<ExprPtr>& row) {
    return std::ranges::any_of(row,
                               [&](const ExprPtr& it) { return binder.subqueries().AnyIn(it); });
  };
  if (std::ranges::none_of(rows, has_subquery)) {
    result.plan = ValuesPlan(ids, rows);
    return result;
  }
  std::vector<Relation> branches;
  for (const std::vector<ExprPtr>& row : rows) {
    binder.SetPlan(binder.relation().plan);
    std::vector<NamedExpr> columns;
    for (size_t i = 0; i < row.size(); ++i) columns.push_back({ids[i], binder.Evaluable(row[i])});
    branches.push_back({Projected(binder.plan(), std::move(columns)), result.columns});
  }
  result.plan =
      branches.size() == 1 ? branches[0].plan : MakePlan(UnionNode{}, InCommonTypes(branches, ids));
  return result;
}

}  // namespace tammar::internal::sql
