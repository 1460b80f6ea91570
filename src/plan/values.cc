// Tables that a query spells out.
#include "plan/values.h"

#include <algorithm>

#include "core/builder.h"
#include "expr/cast.h"
#include "expr/evaluator.h"
#include "io/plain_scan.h"
#include "plan/rewrite.h"

namespace tammar::internal {
namespace {

using Rows = std::vector<std::vector<ExprPtr>>;

class ValuesSource : public Source {
 public:
  ValuesSource(const Rows& rows, const Schema& table, SchemaPtr columns)
      : rows_(rows), positions_(table.IndicesOf(columns->names())), schema_(std::move(columns)) {}

  void Start(size_t /*item*/) override {}

  bool Next(Batch& out) override {
    constexpr size_t kRowsAtOnce = 1024;
    const size_t end = std::min(rows_.size(), next_row_ + kRowsAtOnce);
    if (next_row_ == end) return false;
    const Batch one_row{MakeSchema({}), {}, 1};
    BatchBuilder builder(schema_);
    for (; next_row_ < end; ++next_row_) {
      std::vector<ExprPtr> cells;
      for (const size_t position : positions_) cells.push_back(rows_[next_row_][position]);
      builder.Append({schema_, Evaluator(cells, *one_row.schema).Evaluate(one_row), 1});
    }
    out = builder.Finish();
    return true;
  }

 private:
  const Rows& rows_;
  std::vector<size_t> positions_;
  SchemaPtr schema_;
  size_t next_row_ = 0;
};

TablePtr MakeValuesTable(SchemaPtr schema, Rows rows);

class ValuesTable : public Table {
 public:
  ValuesTable(SchemaPtr schema, Rows rows) : schema_(std::move(schema)), rows_(std::move(rows)) {}

  std::string Describe() const override { return Cat("values (", rows_.size(), " rows)"); }
  SchemaPtr schema() const override { return schema_; }
  const Rows& rows() const { return rows_; }
  double EstimateRows() const override { return static_cast<double>(rows_.size()); }
  SourceSpecPtr Scan(ScanRequest request) const override {
    return PlainScan(shared_from_this(), std::move(request), 1,
                     [this](const SchemaPtr& columns, ChannelContext& /*context*/) {
                       return std::make_unique<ValuesSource>(rows_, *schema_, columns);
                     });
  }
  void Save(Archive& archive) const override { archive.SaveCall<&MakeValuesTable>(schema_, rows_); }

 private:
  SchemaPtr schema_;
  Rows rows_;
};

TablePtr MakeValuesTable(SchemaPtr schema, Rows rows) {
  return std::make_shared<ValuesTable>(std::move(schema), std::move(rows));
}

// The type that SQL gives a column: literals adapt to the other values, as they do in coalesce.
Type ColumnType(const Rows& rows, size_t column) {
  std::vector<ExprPtr> cells;
  for (const std::vector<ExprPtr>& row : rows) cells.push_back(row[column]);
  return TypeOf(Call("coalesce", std::move(cells)), *MakeSchema({}));
}

}  // namespace

const Rows* RowsOfValuesTable(const Table& table) {
  const auto* values = dynamic_cast<const ValuesTable*>(&table);
  return values != nullptr ? &values->rows() : nullptr;
}

PlanPtr SingleRowPlan() { return ScanPlan(MakeValuesTable(MakeSchema({}), Rows(1))); }

PlanPtr EmptyPlan(SchemaPtr schema) { return ScanPlan(MakeValuesTable(std::move(schema), Rows())); }

PlanPtr ValuesPlan(const std::vector<std::string>& names, const Rows& rows) {
  if (rows.empty()) Fail(Fault::kQuery, "VALUES needs at least one row");
  for (const std::vector<ExprPtr>& row : rows) {
    if (row.size() == names.size()) continue;
    Fail(Fault::kQuery, "a row of VALUES has ", row.size(), " values instead of ", names.size());
  }
  Rows cast = rows;
  std::vector<Field> fields;
  bool is_correlated = false;
  for (size_t column = 0; column < names.size(); ++column) {
    fields.push_back({names[column], ColumnType(rows, column)});
    for (std::vector<ExprPtr>& row : cast) {
      row[column] = CastTo(row[column], fields.back().type);
      is_correlated |=
          AnyNode(row[column], [](const Expr& node) { return node.is(Expr::Kind::kOuterColumn); });
    }
  }
  if (!is_correlated) {
    return ScanPlan(MakeValuesTable(MakeSchema(std::move(fields)), std::move(cast)));
  }
  // A scan cannot refer to an outer query, so each row becomes a projection.
  std::vector<PlanPtr> branches;
  for (const std::vector<ExprPtr>& row : cast) {
    ProjectNode project;
    for (size_t i = 0; i < names.size(); ++i) project.columns.push_back({names[i], row[i]});
    branches.push_back(MakePlan(std::move(project), {SingleRowPlan()}));
  }
  return branches.size() == 1 ? branches[0] : MakePlan(UnionNode{}, std::move(branches));
}

}  // namespace tammar::internal
