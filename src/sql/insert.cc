// INSERT. The new rows are stored as a further part of the table.
#include <algorithm>

#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/constants.h"
#include "sql/definitions.h"
#include "sql/query_binder.h"

namespace tammar::internal::sql {
namespace {

class InsertBinder {
 public:
  InsertBinder(const Environment& env, const ast::Insert& insert, const TableEntry& table)
      : env_(env), insert_(insert), schema_(*table.parts[0]->schema), rules_(*table.rules) {}

  // The rows, under the table's own schema.
  PlanPtr Bind(ast::Span span) {
    Relation source = NoTable();
    if (insert_.query) {
      ast::Names names = insert_.columns;
      if (!insert_.by_name) FindTargets(names);
      source = BindSource();
      if (insert_.by_name) {
        for (const Attribute& column : source.columns) names.push_back({column.name, true, span});
        FindTargets(names);
      }
      CheckWidth(source.columns.size(), span);
    }
    std::vector<NamedExpr> columns;
    for (size_t i = 0; i < schema_.size(); ++i) columns.push_back({schema_[i].name, DefaultOf(i)});
    for (size_t i = 0; i < targets_.size(); ++i)
      columns[targets_[i]].expr = ColumnRef(source.columns[i].id);
    for (size_t i = 0; i < schema_.size(); ++i)
      columns[i].expr = Checked(CastTo(columns[i].expr, schema_[i].type), i);
    return Projected(source.plan, std::move(columns));
  }

 private:
  void FindTargets(const ast::Names& names) {
    Relation table;
    for (const Field& field : schema_.fields()) table.columns.push_back({field.name, field.name});
    const Scope scope(table);
    for (const ast::Name& name : names) {
      const std::vector<const Attribute*> found = scope.Find(name.text);
      if (found.size() != 1) env_.FailUnknown(name.span, "column", name.text, schema_.names());
      const size_t target = found[0] - table.columns.data();
      if (std::ranges::count(targets_, target) > 0)
        env_.Fail(name.span, "INSERT names the column '", name.text, "' twice");
      targets_.push_back(target);
    }
    for (size_t i = 0; names.empty() && i < schema_.size(); ++i) targets_.push_back(i);
  }

  void CheckWidth(size_t width, ast::Span span) const {
    if (width != targets_.size())
      env_.Fail(span, "INSERT has ", width, " values for ", targets_.size(), " columns");
  }

  // Each cell of a plain VALUES takes its column's type, and need have none in common with the
  // others.
  Relation BindSource() const {
    const ast::Query& query = *insert_.query;
    const auto* values = std::get_if<ast::Values>(&query.body);
    if (values == nullptr || insert_.by_name) return BindQuery(env_, query);
    const Environment inner = WithCtes(env_, query);
    const auto cell = [&](QueryBinder& binder, const ast::Expr& node, size_t position) {
      if (position >= targets_.size()) CheckWidth(values->rows[0].size(), node.span);
      const size_t target = targets_[position];
      return CastTo(node.is(ast::Expr::Kind::kDefault) ? DefaultOf(target) : binder.Bind(node),
                    schema_[target].type);
    };
    return Ordered(inner, BindValues(inner, *values, cell), query);
  }

  ExprPtr DefaultOf(size_t column) const {
    return rules_[column].default_value ? rules_[column].default_value : Literal(Value());
  }

  ExprPtr Checked(const ExprPtr& value, size_t column) const {
    if (!rules_[column].is_not_null) return value;
    const ExprPtr refusal =
        Call("error", {TextLiteral(Cat("the column '", schema_[column].name, "' is NOT NULL"))});
    return Call("coalesce", {value, CastTo(refusal, schema_[column].type)});
  }

  const Environment& env_;
  const ast::Insert& insert_;
  const Schema& schema_;
  const std::vector<TableEntry::Rule>& rules_;
  // For each value of a row, its column in the table.
  std::vector<size_t> targets_;
};

}  // namespace

Inserted BindInsert(const Environment& env, const ast::Insert& insert, ast::Span span) {
  const ast::Span place{insert.path[0].span.begin, insert.path.back().span.end};
  const auto* entry = env.catalog().Find(env.catalog().relations, insert.path);
  if (entry == nullptr) env.FailUnknown(place, "table", PathText(insert.path), {});
  const auto* table = std::get_if<TableEntry>(&entry->definition);
  if (table == nullptr || !table->rules)
    env.Fail(place, "INSERT needs a table that CREATE TABLE made");
  const PlanPtr rows = env.statement->host->Store(InsertBinder(env, insert, *table).Bind(span));
  std::vector<PlanPtr> parts = table->parts;
  parts.push_back(rows);
  const PlanPtr whole = env.statement->host->Concatenate(parts);
  // If another thread has dropped the table since, it is as if these rows had come just before.
  const auto append = [rows, whole, seen = table->parts, name = entry->name,
                       rules = table->rules](Catalog& catalog) {
    const auto found = catalog.relations.find(name.Key());
    const auto* newest = found == catalog.relations.end()
                             ? nullptr
                             : std::get_if<TableEntry>(&found->second->definition);
    if (newest == nullptr || newest->rules != rules) return;
    TableEntry longer = *newest;
    if (longer.parts == seen) {
      longer.parts = {whole};
    } else {
      // Another thread has added rows meanwhile.
      longer.parts.push_back(rows);
    }
    Catalog::Put(catalog.relations, name, std::move(longer));
  };
  return {append, rows};
}

}  // namespace tammar::internal::sql
