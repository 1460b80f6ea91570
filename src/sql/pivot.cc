// PIVOT becomes one aggregation, with a filtered aggregate for each value:
//
//   PIVOT t ON year USING sum(x) GROUP BY k
//     =>  Aggregate sum(x) FILTER (year = 2000), sum(x) FILTER (year = 2001), ... by k
#include <algorithm>

#include "core/categories.h"
#include "expr/cast.h"
#include "plan/order.h"
#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/cell_binder.h"
#include "sql/constants.h"
#include "sql/naming.h"
#include "sql/select_list.h"

namespace tammar::internal::sql {
namespace {

constexpr size_t kMaxPivotColumns = 10'000;

// One of the values that become columns.
struct PivotValue {
  std::vector<std::string> name;
  std::vector<ExprPtr> conditions;
};

ExprPtr WithAggregateFilter(const ExprPtr& cell, std::vector<ExprPtr> conditions) {
  if (conditions.empty()) return cell;
  if (!cell->aggregate) {
    return MapChildren(cell,
                       [&](const ExprPtr& it) { return WithAggregateFilter(it, conditions); });
  }
  AggregateCall call = *cell->aggregate;
  if (call.filter) conditions.push_back(call.filter);
  call.filter = Conjunction(std::move(conditions));
  return AggregateRef(std::move(call));
}

std::vector<PivotValue> PivotValuesOfTexts(const std::vector<std::string>& texts,
                                           const ExprPtr& key) {
  std::vector<PivotValue> pivot_values;
  NameSet seen;
  for (const std::string& text : texts) {
    const bool is_new = seen.insert(text).second;
    if (is_new) {
      pivot_values.push_back(
          {{text}, {Call("=", {CastTo(key, TypeId::kString), TextLiteral(text)})}});
    }
  }
  return pivot_values;
}

// Runs a query for the values, since they decide the result's columns. They are sorted here unless
// the query has an order of its own.
std::vector<std::string> QueryDistinctTexts(const Environment& env, PlanPtr plan,
                                            const ExprPtr& value, bool is_sorted) {
  if (!env.statement->OuterColumns(plan).empty()) {
    Fail(Fault::kQuery, "a PIVOT that reads an enclosing query needs a list of its values");
  }
  const ExprPtr text = ColumnRef(env.statement->NewId("value"));
  plan = Projected(plan, {{text->name, CastTo(value, TypeId::kString)}});
  if (!is_sorted) {
    plan = MakePlan(SortNode{{{text}}}, {MakePlan(AggregateNode{{{text->name, text}}}, {plan})});
    plan = MakePlan(LimitNode{0, kMaxPivotColumns + 1}, {plan});
  }
  const Batch found = env.statement->host->Run(plan);
  std::vector<std::string> texts;
  for (size_t row = 0; row < found.rows; ++row) {
    if (found.columns[0].IsValid(row)) texts.push_back(Value::At(found.columns[0], row).text());
  }
  return texts;
}

PivotValue BindPivotValue(QueryBinder& rows, const ast::Item& entry,
                          const std::vector<ExprPtr>& keys) {
  const Environment& env = rows.env();
  const ast::Exprs parts =
      keys.size() > 1 && entry.value->is_call("row") ? entry.value->args : ast::Exprs{entry.value};
  if (parts.size() != keys.size()) {
    env.Fail(entry.value->span, "PIVOT needs ", keys.size(), " values at a time here");
  }
  PivotValue pivot_value;
  for (size_t i = 0; i < keys.size(); ++i) {
    // A bare word stands for its text.
    const ast::Expr& part = *parts[i];
    const bool is_word = part.is(ast::Expr::Kind::kName) && part.path.size() == 1 && !env.locals;
    const ExprPtr value = is_word ? TextLiteral(part.path[0].text) : rows.Bind(part);
    const Value text =
        is_word ? value->value : Value::At(ConstantColumn(env, part, TypeId::kString), 0);
    pivot_value.name.push_back(text.is_null() ? "NULL" : text.text());
    pivot_value.conditions.push_back(rows.Apply("is_not_distinct_from", {keys[i], value}));
  }
  if (entry.alias) pivot_value.name = {entry.alias.text};
  return pivot_value;
}

std::vector<PivotValue> BindPivotValues(QueryBinder& rows, const ast::PivotField& field,
                                        const std::vector<ExprPtr>& keys) {
  const Environment& env = rows.env();
  if (!field.entries.empty()) {
    std::vector<PivotValue> pivot_values;
    for (const ast::Item& entry : field.entries) {
      pivot_values.push_back(BindPivotValue(rows, entry, keys));
      const auto is_same = [&](const PivotValue& other) {
        return *Conjunction(other.conditions) == *Conjunction(pivot_values.back().conditions);
      };
      if (std::ranges::count_if(pivot_values, is_same) > 1) {
        env.Fail(entry.value->span, "PIVOT lists the value twice");
      }
    }
    return pivot_values;
  }
  if (keys.size() != 1) {
    env.Fail(field.keys[0]->span, "several keys of a PIVOT need a list of their values");
  }
  if (field.enum_name) {
    const Type type = env.Resolve({.name = field.enum_name.text, .span = field.enum_name.span});
    if (!type.is(TypeId::kEnum)) {
      env.Fail(field.enum_name.span, "PIVOT needs an ENUM here, not ", type);
    }
    return PivotValuesOfTexts(type.categories().names(), keys[0]);
  }
  if (!field.query) {
    const ExprPtr key = rows.Evaluable(keys[0]);
    return PivotValuesOfTexts(QueryDistinctTexts(env, rows.plan(), key, /*is_sorted=*/false),
                              keys[0]);
  }
  const Relation values = BindQuery(env, *field.query);
  if (values.columns.size() != 1) {
    env.Fail(field.query->span, "the values of a PIVOT come from one column");
  }
  const bool is_sorted = OrderOf(*values.plan).has_value();
  return PivotValuesOfTexts(
      QueryDistinctTexts(env, values.plan, ColumnRef(values.columns[0].id), is_sorted), keys[0]);
}

std::vector<PivotValue> CrossProduct(const std::vector<PivotValue>& left,
                                     const std::vector<PivotValue>& right) {
  std::vector<PivotValue> pivot_values;
  for (const PivotValue& one : left) {
    for (const PivotValue& other : right) {
      PivotValue& both = pivot_values.emplace_back(one);
      both.name.insert(both.name.end(), other.name.begin(), other.name.end());
      both.conditions.insert(both.conditions.end(), other.conditions.begin(),
                             other.conditions.end());
    }
  }
  return pivot_values;
}

std::vector<Item> CellsOf(QueryBinder& rows, const ast::Pivot& pivot) {
  const auto inside = rows.EnterScoped({.name = "PIVOT", .has_aggregates = true});
  std::vector<Item> cells;
  for (const ast::Item& entry : pivot.aggregates) {
    for (Item& cell : ExpandItem(rows, entry)) {
      cell.value = rows.ValueOf(cell);
      if (!AnyNode(cell.value, [](const Expr& node) { return node.aggregate != nullptr; })) {
        rows.env().Fail(entry.value->span, "each value of a PIVOT needs an aggregate function");
      }
      cells.push_back(std::move(cell));
    }
  }
  if (cells.empty() && !pivot.fields.empty()) {
    cells.push_back({.name = "count_star()", .value = AggregateRef({"count"})});
  }
  return cells;
}

std::vector<Attribute> RowKeys(QueryBinder& rows, const ast::Pivot& pivot, const NameSet& used) {
  std::vector<Attribute> keys;
  if (!pivot.group_by) {
    // Without ON, it is a plain aggregate.
    if (pivot.fields.empty()) return keys;
    for (const Attribute* column : rows.scope().ColumnsOf({})) {
      if (!used.contains(column->id)) keys.push_back({column->name, column->id});
    }
    return keys;
  }
  for (const ast::Name& name : *pivot.group_by) {
    const std::vector<const Attribute*> found = rows.scope().Find(name.text);
    if (found.size() != 1) {
      rows.env().FailUnknown(name.span, "column", name.text, rows.relation().names());
    }
    keys.push_back({found[0]->name, found[0]->id});
  }
  return keys;
}

}  // namespace

Relation BindPivot(const Environment& env, const ast::Pivot& pivot, ast::Span span) {
  CellBinder rows(env, BindTable(env, *pivot.source), {"the keys of a PIVOT"});
  const std::vector<Item> cells = CellsOf(rows, pivot);
  if (cells.empty() && !pivot.group_by) env.Fail(span, "PIVOT needs ON, USING or GROUP BY");
  NameSet used;
  for (const Item& cell : cells) CollectColumns(cell.value, used);
  std::vector<PivotValue> pivot_values(1);
  for (const ast::PivotField& field : pivot.fields) {
    const std::vector<ExprPtr> keys = rows.BindAll(field.keys);
    for (size_t i = 0; i < keys.size(); ++i) {
      if (ColumnsOf(keys[i]).empty()) env.Fail(span, "a key of a PIVOT must read a column");
      CollectColumns(keys[i], used);
    }
    const std::vector<PivotValue> own = BindPivotValues(rows, field, keys);
    if (pivot_values.size() * own.size() * cells.size() > kMaxPivotColumns) {
      env.Fail(span, "PIVOT can make at most ", kMaxPivotColumns, " columns");
    }
    pivot_values = CrossProduct(pivot_values, own);
  }

  Relation result{.columns = RowKeys(rows, pivot, used)};
  const std::vector<NamedExpr> keys = ColumnRefs(result.ids());
  std::vector<NamedExpr> outputs;
  for (const PivotValue& pivot_value : pivot_values) {
    for (const Item& cell : cells) {
      std::vector<std::string> parts = pivot_value.name;
      if (cell.is_aliased || cells.size() > 1 || parts.empty()) parts.push_back(cell.name);
      const std::string name = JoinText(parts, "_");
      result.columns.push_back({name, env.statement->NewId(name)});
      outputs.push_back({result.columns.back().id,
                         rows.Evaluable(WithAggregateFilter(cell.value, pivot_value.conditions))});
    }
  }
  if (result.columns.empty()) env.Fail(span, "PIVOT found no values, and so gives no columns");
  result.plan = AggregatePlan(rows.plan(), keys, outputs);
  return WithColumnNames(env, std::move(result), {});
}

}  // namespace tammar::internal::sql
