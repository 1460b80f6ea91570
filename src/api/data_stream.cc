// DataStream's relational methods. Each adds nodes to the stream's logical plan.
#include <algorithm>

#include "api/access.h"
#include "api/column_names.h"
#include "api/session.h"
#include "expr/result_types.h"
#include "graph/user_output.h"
#include "plan/order.h"
#include "plan/window_calls.h"

namespace tammar {

using internal::Access;
using internal::ColumnNames;
using internal::ColumnRefs;
using internal::Fail;
using internal::MakePlan;
using internal::NamedExpr;
using internal::Overlay;
using internal::PlanPtr;
using internal::TransformNode;
using internal::UserNode;

namespace {

PlanPtr ProjectPlan(const PlanPtr& input, std::vector<NamedExpr> columns) {
  if (columns.empty()) Fail(Fault::kQuery, "a stream needs at least one column");
  return MakePlan(internal::ProjectNode{std::move(columns)}, {input});
}

// Passes each column on under its own name. It reuses the references of a projection below, so that
// a long chain of projections does not allocate each one again.
std::vector<NamedExpr> ColumnsPassedOn(const internal::Plan& plan) {
  const auto* project = plan.as<internal::ProjectNode>();
  if (project == nullptr) return ColumnRefs(plan.schema->names());
  std::vector<NamedExpr> columns = project->columns;
  for (auto& [name, expr] : columns) {
    if (!expr->is(internal::Expr::Kind::kColumn) || expr->name != name) {
      expr = internal::ColumnRef(name);
    }
  }
  return columns;
}

std::vector<internal::Field> OutputFields(const NewSchema& schema) {
  auto fields = schema.typed ? internal::ImportSchema(*schema.typed)->fields()
                             : internal::FieldsOfType(schema.names, internal::TypeId::kUnknown);
  if (fields.empty()) Fail(Fault::kQuery, "new_schema needs at least one column");
  return fields;
}

size_t RowCount(int64_t count, int64_t least, std::string_view what) {
  if (count < least) Fail(Fault::kQuery, what, " must be at least ", least, ", not ", count);
  return count;
}

PlanPtr SortPlan(const PlanPtr& input, const std::vector<OrderBy>& keys,
                 std::optional<size_t> limit) {
  if (keys.empty()) Fail(Fault::kQuery, "a sort needs at least one key");
  return MakePlan(
      internal::SortNode{internal::ToSortKeys(ColumnNames(*input->schema).Resolve(keys)), limit},
      {input});
}

}  // namespace

std::vector<NamedExpr> internal::Overlay(const internal::Plan& plan, std::vector<NamedExpr> added) {
  std::vector<NamedExpr> columns = ColumnsPassedOn(plan);
  const ColumnNames names(*plan.schema);
  internal::NameSet seen;
  for (NamedExpr& column : added) {
    const bool is_new = seen.insert(names.Resolve(column.name)).second;
    if (!is_new) Fail(Fault::kQuery, "column '", column.name, "' occurs twice");
    if (const std::optional<size_t> old = names.Find(column.name)) {
      columns[*old] = std::move(column);
    } else {
      columns.push_back(std::move(column));
    }
  }
  return columns;
}

Names internal::RequiredOrAll(const Plan& input, const Names& required) {
  const internal::Schema& schema = *input.schema;
  return required.empty() ? schema.names()
                          : schema.Select(ColumnNames(schema).Resolve(required))->names();
}

UserNode internal::TransformNode(const std::string& code,
                                 std::vector<internal::OperatorSpecPtr> operators,
                                 const NewSchema& new_schema, Names required) {
  UserNode node{.name = code, .required = std::move(required), .outputs = OutputFields(new_schema)};
  operators.push_back(internal::ConformSpec(code, node.outputs));
  node.spec = internal::ChainSpec(code, std::move(operators));
  return node;
}

Names DataStream::columns() const { return impl_->schema->names(); }

std::shared_ptr<arrow::Schema> DataStream::schema() const {
  return internal::ResultSchema(*impl_->schema);
}

Expression DataStream::operator[](const std::string& column) const {
  const std::string name = ColumnNames(*this).Resolve(column);
  impl_->schema->IndexOf(name);  // This throws for an unknown column.
  return Col(name);
}

DataStream DataStream::Filter(const Expression& predicate) const {
  std::vector<NamedExpr> condition = {{"", ColumnNames(*this).Resolve(Access::Get(predicate))}};
  const PlanPtr rows = internal::WithWindowColumns(impl_, condition);
  const PlanPtr kept = MakePlan(internal::FilterNode{condition[0].expr}, {rows});
  return With(rows == impl_ ? kept : internal::Selected(kept, columns()));
}

DataStream DataStream::Select(const Names& columns) const {
  return With(ProjectPlan(impl_, ColumnRefs(ColumnNames(*this).Resolve(columns))));
}

DataStream DataStream::Project(const std::vector<Expression>& columns) const {
  std::vector<NamedExpr> values = internal::ToNamedExprs(ColumnNames(*this).Resolve(columns));
  const auto has_aggregate = [](const NamedExpr& value) {
    return internal::AnyNode(value.expr,
                             [](const internal::Expr& node) { return node.aggregate != nullptr; });
  };
  if (std::ranges::any_of(values, has_aggregate) &&
      std::ranges::all_of(values, internal::IsSummary, &NamedExpr::expr)) {
    return Agg(columns);
  }
  const PlanPtr rows = internal::WithWindowColumns(impl_, values);
  return With(ProjectPlan(rows, std::move(values)));
}

DataStream DataStream::Drop(const Names& columns) const {
  std::vector<bool> is_dropped(impl_->schema->size());
  for (const size_t index : impl_->schema->IndicesOf(ColumnNames(*this).Resolve(columns))) {
    is_dropped[index] = true;
  }
  Names kept;
  for (size_t i = 0; i < is_dropped.size(); ++i) {
    if (!is_dropped[i]) kept.push_back((*impl_->schema)[i].name);
  }
  return Select(kept);
}

DataStream DataStream::Rename(const std::map<std::string, std::string>& old_to_new) const {
  std::vector<NamedExpr> renamed = ColumnRefs(columns());
  const ColumnNames names(*this);
  for (const auto& [from, to] : old_to_new) {
    renamed[impl_->schema->IndexOf(names.Resolve(from))].name = to;
  }
  return With(ProjectPlan(impl_, std::move(renamed)));
}

DataStream DataStream::WithColumns(const std::vector<Expression>& columns) const {
  if (columns.empty()) return *this;
  std::vector<NamedExpr> added = internal::ToNamedExprs(ColumnNames(*this).Resolve(columns));
  const PlanPtr rows = internal::WithWindowColumns(impl_, added);
  return With(ProjectPlan(rows, Overlay(*impl_, std::move(added))));
}

DataStream DataStream::Explode(const Names& columns, bool keep_empty) const {
  if (columns.empty()) Fail(Fault::kQuery, "explode needs at least one column");
  internal::UnnestNode node;
  node.keeps_empty = keep_empty;
  std::vector<NamedExpr> elements;
  for (const std::string& column : ColumnNames(*this).Resolve(columns)) {
    node.lists.push_back({internal::PrivateName(column), internal::ColumnRef(column)});
    elements.push_back({column, internal::ColumnRef(node.lists.back().name)});
  }
  return With(
      ProjectPlan(MakePlan(std::move(node), {impl_}), Overlay(*impl_, std::move(elements))));
}

DataStream DataStream::StatefulTransform(const AnyExecutor& executor, const NewSchema& new_schema,
                                         const Names& required, const Partitioner& partitioner,
                                         const PlacementStrategy& placement) const {
  const internal::ExecutorRecipe& recipe = *Access::Get(executor);
  const std::vector<internal::OperatorSpecPtr> operators = recipe.make({internal::UserStream{}});
  UserNode node = TransformNode(operators.front()->Describe(), operators, new_schema,
                                internal::RequiredOrAll(*impl_, required));
  node.foldable = false;
  node.partitioner = *Access::Get(partitioner);
  node.partitioner.keys = ColumnNames(*this).Resolve(node.partitioner.keys);
  node.channels = session_->TotalChannels(placement, NodeType::kExec);
  node.tag = placement.tag.value_or("");
  for (const std::string& key : node.partitioner.keys) {
    impl_->schema->IndexOf(key);  // This throws for an unknown column.
    if (std::ranges::count(node.required, key) == 0) {
      Fail(Fault::kQuery, "the partition key '", key, "' must be among the required columns");
    }
  }
  return With(MakePlan(std::move(node), {impl_}));
}

DataStream DataStream::Union(const DataStream& other) const {
  // Names that differ only in their letter case take this side's spelling.
  const Names own = columns();
  const Names others = other.columns();
  const bool needs_respelling = others != own && ColumnNames(*this).Resolve(others) == own;
  if (!needs_respelling) return With(internal::UnionInOrder(impl_, other.impl_));
  std::vector<NamedExpr> respelled = ColumnRefs(others);
  for (size_t i = 0; i < own.size(); ++i) respelled[i].name = own[i];
  return With(internal::UnionInOrder(impl_, ProjectPlan(other.impl_, std::move(respelled))));
}

GroupedDataStream DataStream::GroupBy(const Names& keys, const std::vector<OrderBy>& order) const {
  if (keys.empty()) Fail(Fault::kQuery, "groupby needs at least one key");
  const ColumnNames names(*this);
  const internal::SchemaPtr key_schema = impl_->schema->Select(names.Resolve(keys));
  for (const OrderBy& by : names.Resolve(order)) {
    for (const std::string& name : by.key.RequiredColumns()) {
      if (key_schema->Find(name)) continue;
      Fail(Fault::kQuery, "groupby can only order by its keys, and '", name,
           "' is none of them; sort the result instead, or give several keys as a list");
    }
  }
  return {*this, key_schema->names(), names.Resolve(order)};
}

DataStream DataStream::Agg(const std::vector<Expression>& results) const {
  return GroupedDataStream(*this, {}, {}).Agg(results);
}

DataStream DataStream::CountDistinct(const std::string& column) const {
  return GroupedDataStream(*this, {}, {}).CountDistinct(column);
}

DataStream DataStream::Distinct(const Names& keys) const {
  if (keys.empty()) Fail(Fault::kQuery, "distinct needs at least one key");
  return With(
      MakePlan(internal::AggregateNode{ColumnRefs(ColumnNames(*this).Resolve(keys)), {}}, {impl_}));
}

OrderedStream DataStream::Sort(const std::vector<OrderBy>& keys) const {
  return OrderedStream(With(SortPlan(impl_, keys, std::nullopt)));
}

OrderedStream DataStream::TopK(const std::vector<OrderBy>& keys, int64_t k) const {
  return OrderedStream(With(SortPlan(impl_, keys, RowCount(k, 1, "k"))));
}

DataStream DataStream::Limit(int64_t count, int64_t offset) const {
  const internal::LimitNode node{RowCount(offset, 0, "an offset"), RowCount(count, 0, "a limit")};
  return With(MakePlan(node, {impl_}));
}

ArrowTable DataStream::Collect() const { return internal::WholeResult(*session_->Collect(impl_)); }
Dataset DataStream::Compute() const { return session_->Compute(impl_); }
BatchStream DataStream::ToBatches() const { return session_->Stream(impl_); }
std::string DataStream::Explain(bool analyze) const { return session_->Explain(impl_, analyze); }
std::string DataStream::Draw() const { return session_->Draw(impl_); }

DataStream GroupedDataStream::Agg(const std::vector<Expression>& results) const {
  if (results.empty()) Fail(Fault::kQuery, "agg needs at least one aggregate");
  std::vector<NamedExpr> values = internal::ToNamedExprs(ColumnNames(input_).Resolve(results));
  const PlanPtr rows = internal::WithWindowColumnsOfGroups(input_.impl_, keys_, values);
  const DataStream groups = input_.With(internal::AggregatePlan(rows, ColumnRefs(keys_), values));
  return order_.empty() ? groups : groups.With(SortPlan(groups.impl_, order_, std::nullopt));
}

DataStream GroupedDataStream::CountDistinct(const std::string& column) const {
  return Agg({Aggregate("count", {Col(column)}, /*distinct=*/true).Alias(column)});
}

}  // namespace tammar
