// UNPIVOT becomes a union, with a projection of the input for each group of columns.
#include <algorithm>

#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/select_list.h"

namespace tammar::internal::sql {
namespace {

// The columns that make one of the rows that an input row becomes.
struct ColumnGroup {
  std::string label;
  std::vector<ExprPtr> values;
};

std::string NameOfOnlyColumn(QueryBinder& rows, const ExprPtr& value, ast::Span span) {
  const NameSet ids = ColumnsOf(value);
  const std::vector<Attribute>& columns = rows.relation().columns;
  const auto column =
      ids.size() == 1 ? std::ranges::find(columns, *ids.begin(), &Attribute::id) : columns.end();
  if (column == columns.end()) {
    rows.env().Fail(span, "each value of an UNPIVOT must read one column");
  }
  return column->name;
}

std::vector<ColumnGroup> ColumnGroupsOf(QueryBinder& rows, const ast::Item& entry, size_t width) {
  const ast::Span span = entry.value->span;
  const bool is_row = entry.value->is_call("row") && entry.value->is_syntax;
  std::vector<ExprPtr> values;
  for (const ast::ExprPtr& part : is_row ? entry.value->args : ast::Exprs{entry.value}) {
    // Text in quotes names a column here.
    ast::Expr name{
        .kind = ast::Expr::Kind::kName, .span = span, .path = {{part->text, true, span}}};
    const bool is_text = part->is(ast::Expr::Kind::kString);
    for (const Item& item :
         ExpandItem(rows, {is_text ? std::make_shared<const ast::Expr>(name) : part})) {
      values.push_back(rows.ValueOf(item));
    }
  }
  if ((is_row || width > 1) && values.size() != width) {
    rows.env().Fail(span, "UNPIVOT needs ", width, " columns at a time here");
  }
  std::vector<ColumnGroup> groups;
  for (size_t first = 0; first < values.size(); first += width) {
    ColumnGroup& group = groups.emplace_back();
    std::vector<std::string> names;
    for (const ExprPtr& value : std::span(values).subspan(first, width)) {
      names.push_back(NameOfOnlyColumn(rows, value, span));
      group.values.push_back(value);
    }
    group.label = entry.alias ? entry.alias.text : JoinText(names, "_");
  }
  return groups;
}

}  // namespace

Relation BindUnpivot(const Environment& env, const ast::Unpivot& unpivot, ast::Span span) {
  QueryBinder rows(env, BindTable(env, *unpivot.source), {"UNPIVOT"});
  std::vector<ColumnGroup> groups;
  for (const ast::Item& entry : unpivot.entries) {
    std::ranges::move(ColumnGroupsOf(rows, entry, unpivot.values.size()),
                      std::back_inserter(groups));
  }
  if (groups.empty()) env.Fail(span, "UNPIVOT needs a column");
  NameSet used;
  for (const ColumnGroup& group : groups) {
    for (const ExprPtr& value : group.values) CollectColumns(value, used);
  }
  Relation result;
  for (const Attribute* column : rows.scope().ColumnsOf({})) {
    if (!used.contains(column->id)) result.columns.push_back({column->name, column->id});
  }
  const std::vector<NamedExpr> kept = ColumnRefs(result.ids());
  result.columns.push_back({unpivot.label.text, env.statement->NewId(unpivot.label.text)});
  std::vector<ExprPtr> are_present;
  for (const ast::Name& name : unpivot.values) {
    result.columns.push_back({name.text, env.statement->NewId(name.text)});
    are_present.push_back(Call("is_not_null", {ColumnRef(result.columns.back().id)}));
  }
  std::vector<PlanPtr> branches;
  for (const ColumnGroup& group : groups) {
    std::vector<NamedExpr> columns = kept;
    columns.push_back({result.columns[columns.size()].id, TextLiteral(group.label)});
    for (const ExprPtr& value : group.values) {
      columns.push_back({result.columns[columns.size()].id, value});
    }
    branches.push_back(Projected(rows.plan(), std::move(columns)));
  }
  result.plan = MakePlan(UnionNode{}, std::move(branches));
  if (!unpivot.includes_nulls) result.plan = Filtered(result.plan, are_present);
  return WithColumnNames(env, std::move(result), {});
}

}  // namespace tammar::internal::sql
