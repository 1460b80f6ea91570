// Binds one SELECT. Its plan has the clauses in SQL's order of evaluation: FROM, WHERE, GROUP BY,
// HAVING, windows, QUALIFY, UNNEST, the select list, DISTINCT, ORDER BY and LIMIT.
#include "core/ascii.h"
#include "sql/binder.h"
#include "sql/constants.h"
#include "sql/naming.h"
#include "sql/outputs.h"
#include "sql/select_list.h"

namespace tammar::internal::sql {
namespace {

// A sort key of a set operation can repeat an entry of any operand's select list. Returns that
// entry's position.
std::optional<size_t> PositionInOperands(const Environment& env, const ast::Query& query,
                                         const ast::Expr& key) {
  if (const auto* inner = std::get_if<ast::QueryPtr>(&query.body)) {
    return PositionInOperands(env, **inner, key);
  }
  if (const auto* operation = std::get_if<ast::SetOperation>(&query.body)) {
    if (operation->by_name) return std::nullopt;
    for (const ast::QueryPtr& operand : operation->operands) {
      if (const std::optional<size_t> found = PositionInOperands(env, *operand, key)) return found;
    }
  }
  const auto* select = std::get_if<ast::Select>(&query.body);
  if (select == nullptr) return std::nullopt;
  const std::string text = AsciiLower(DefaultName(key, env.source));
  for (size_t i = 0; i < select->items.size(); ++i) {
    const auto& [value, alias] = select->items[i];
    if (value->is(ast::Expr::Kind::kStar) || HasColumns(*value)) break;
    const bool is_alias =
        key.is(ast::Expr::Kind::kName) && AsciiLower(PathText(key.path)) == AsciiLower(alias.text);
    if (is_alias || AsciiLower(DefaultName(*value, env.source)) == text) return i;
  }
  return std::nullopt;
}

// Turns a sort key that uses the tables, aliases or expressions of an operand of `query` into a
// position in the result.
ast::ExprPtr OverResult(const QueryBinder& rows, const ast::Query& query, const ast::ExprPtr& key) {
  using enum ast::Expr::Kind;
  if (!key || key->is(kNumber) || key->is(kPosition)) return key;
  const bool is_known = key->is(kName) && !rows.scope().Find(key->path).columns.empty();
  if (is_known) return key;
  std::optional<size_t> position = PositionInOperands(rows.env(), query, *key);
  const std::vector<Attribute>& columns = rows.relation().columns;
  for (size_t i = 0; i < columns.size() && !position && key->is(kName); ++i) {
    const std::string name = AsciiLower(key->path.back().text);
    if (AsciiLower(columns[i].name) == name || std::ranges::count(columns[i].synonyms, name) > 0) {
      position = i;
    }
  }
  if (!position) return key;
  return std::make_shared<const ast::Expr>(ast::Expr{kPosition, key->span, Cat(*position + 1)});
}

}  // namespace

Relation BindSelect(const Environment& env, const ast::Select& select, const ast::Query& query) {
  Relation from = select.from ? BindTable(env, *select.from) : NoTable();
  if (select.sample) from = ApplySample(env, from, *select.sample);
  QueryBinder rows(env, std::move(from), kSelectList);
  std::vector<Item> items;
  for (const ast::Item& entry : select.items) {
    std::ranges::move(ExpandItem(rows, entry), std::back_inserter(items));
  }
  if (items.empty()) env.Fail(query.span, "the select list is empty");
  rows.SetItems(std::move(items));
  for (const auto& [name, window] : select.windows) rows.windows().Define(env, name, window);

  if (select.where) {
    const auto inside = rows.EnterScoped({"WHERE"});
    rows.Filter(rows.BindConditions(select.where));
  }
  rows.grouping().BindKeys(rows, select);
  Outputs outputs(rows);
  std::vector<ExprPtr> having;
  if (select.having) {
    const auto inside = rows.EnterScoped({.name = "HAVING", .has_aggregates = true});
    rows.grouping().Force();
    having = rows.BindConditions(select.having);
  }
  outputs.BindOrder(query.order);
  outputs.BindDistinct(select);
  rows.Enter({.name = "QUALIFY", .has_aggregates = true, .has_windows = true});
  const std::vector<ExprPtr> qualify =
      select.qualify ? rows.BindConditions(select.qualify) : std::vector<ExprPtr>();

  rows.grouping().Build(rows);
  rows.Filter(having);
  rows.windows().Build(rows);
  rows.Filter(qualify);
  rows.unnests().Build(rows);
  return outputs.Build(query.limit);
}

Relation ApplyOrderAndLimit(const Environment& env, const Relation& rows, const ast::Query& query) {
  if (query.order.empty() && !query.limit.count && !query.limit.offset) return rows;
  QueryBinder binder(env, WithColumnNames(env, rows, {}), {"this ORDER BY"});
  std::vector<Item> items;
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    const Attribute& column = binder.relation().columns[i];
    items.push_back({.name = column.name, .value = binder.Reference(column, query.span)});
  }
  binder.SetItems(std::move(items));
  std::vector<ast::OrderKey> keys = query.order;
  for (ast::OrderKey& key : keys) key.value = OverResult(binder, query, key.value);
  Outputs outputs(binder);
  outputs.BindOrder(keys);
  return outputs.Build(query.limit);
}

}  // namespace tammar::internal::sql
