// INSERT.
#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/constants.h"
#include "sql/definitions.h"
#include "sql/query_binder.h"

namespace tammar::internal::sql {
namespace {

class InsertBinder {
 public:
  InsertBinder(const Environment& env, const ast::Insert& insert, const Target& table)
      : env_(env), insert_(insert), table_(table), schema_(table.schema()) {}

  // The rows, under the table's own schema.
  PlanPtr Bind(ast::Span span) {
    Relation source = NoTable();
    if (insert_.query) {
      ast::Names names = insert_.columns;
      if (!insert_.by_name) targets_ = table_.ColumnsNamed(names, "INSERT");
      source = BindSource();
      if (insert_.by_name) {
        for (const Attribute& column : source.columns) names.push_back({column.name, true, span});
        targets_ = table_.ColumnsNamed(names, "INSERT");
      }
      CheckWidth(source.columns.size(), span);
    }
    std::vector<ExprPtr> values = table_.Defaults();
    for (size_t i = 0; i < targets_.size(); ++i) {
      values[targets_[i]] = ColumnRef(source.columns[i].id);
    }
    return Projected(source.plan, table_.AsStored(values));
  }

 private:
  void CheckWidth(size_t width, ast::Span span) const {
    if (width != targets_.size()) {
      env_.Fail(span, "INSERT has ", width, " values for ", targets_.size(), " columns");
    }
  }

  // Each cell of a plain VALUES takes its column's type, and need have none in common with the
  // others.
  Relation BindSource() const {
    const ast::Query& query = *insert_.query;
    const auto* values = std::get_if<ast::Values>(&query.body);
    if (values == nullptr || insert_.by_name) return BindQuery(env_, query);
    const Environment inner = WithCtes(env_, query);
    const std::vector<ExprPtr> defaults = table_.Defaults();
    const auto cell = [&](QueryBinder& binder, const ast::Expr& node, size_t position) {
      if (position >= targets_.size()) CheckWidth(values->rows[0].size(), node.span);
      const size_t target = targets_[position];
      return env_.Cast(node.is(ast::Expr::Kind::kDefault) ? defaults[target] : binder.Bind(node),
                       schema_[target].type, node.span);
    };
    return ApplyOrderAndLimit(inner, BindValues(inner, *values, cell), query);
  }

  const Environment& env_;
  const ast::Insert& insert_;
  const Target& table_;
  const Schema& schema_;
  // For each value of a row, its column in the table.
  std::vector<size_t> targets_;
};

}  // namespace

WriteResult BindInsert(const Environment& env, const ast::Insert& insert, ast::Span span) {
  const std::unique_ptr<Target> table = Target::Find(env, insert.path, "INSERT");
  return table->Append(InsertBinder(env, insert, *table).Bind(span));
}

}  // namespace tammar::internal::sql
