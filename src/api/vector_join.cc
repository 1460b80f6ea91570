// DataStream::VectorNnJoin. It finds the nearest pairs of a row and a probe's position, and then
// joins the probes' columns by that position.
#include <arrow/table.h>

#include <numeric>

#include "api/access.h"
#include "api/column_names.h"
#include "core/arrow_bridge.h"
#include "graph/user_output.h"
#include "io/memory_table.h"
#include "ops/linear/nearest.h"

namespace tammar::internal {
namespace {

PlanPtr NumberedProbes(Batch probes, const std::string& name) {
  const auto positions = Vector::Make(TypeId::kInt64, probes.rows);
  auto* values = positions->mutable_values<int64_t>();
  std::iota(values, values + probes.rows, 0);
  std::vector<Field> fields = probes.schema->fields();
  fields.push_back({name, TypeId::kInt64});
  probes.schema = MakeSchema(std::move(fields));
  probes.columns.emplace_back(positions);
  return ScanPlan(MemoryTable(ExportTable(probes)));
}

PlanPtr NearestPairs(const PlanPtr& input, const NearestOptions& options) {
  PlanPtr pairs = MakePlan(NearestNode{options}, {input});
  if (options.is_for_each_row) return pairs;

  const std::string rank = PrivateName("rank");
  WindowNode ranking;
  ranking.partition = {ColumnRef(options.probe_name)};
  ranking.order = {{ColumnRef(options.cosine_name), /*descending=*/true}};
  ranking.functions = {{rank, {"row_number"}}};
  const ExprPtr k = Literal(Value::Integer(TypeId::kInt64, options.k));
  return MakePlan(FilterNode{Call("<=", {ColumnRef(rank), k})},
                  {MakePlan(std::move(ranking), {pairs})});
}

}  // namespace
}  // namespace tammar::internal

namespace tammar {

DataStream DataStream::VectorNnJoin(const ArrowTable& probes, const VectorJoinOn& on) const {
  using internal::Fail;
  if (!probes) Fail(Fault::kQuery, "the table of probes is a null pointer");
  if (on.k < 1) Fail(Fault::kQuery, "k must be at least 1, not ", on.k);
  const internal::Batch table = internal::ImportUserTable(*probes, "the probes");
  const Names probe_column = {
      internal::ColumnNames(*table.schema).Resolve(on.probe_column.value_or(on.column))};
  const internal::NearestOptions options{
      .column = internal::ColumnNames(*this).Resolve(on.column),
      .probes =
          table.Project(table.schema->IndicesOf(probe_column), table.schema->Select(probe_column)),
      .k = static_cast<size_t>(on.k),
      .is_for_each_row = on.is_for_each_row,
      .probe_name = internal::PrivateName("probe"),
      .cosine_name = internal::PrivateName("cosine")};
  internal::CheckHoldsVectors({options.column, impl_->schema->TypeOf(options.column)});
  internal::CheckHoldsVectors((*options.probes.schema)[0]);
  Names kept = columns();
  kept.push_back(options.probe_name);
  return With(internal::NearestPairs(impl_, options))
      .Select(kept)
      .Join(With(internal::NumberedProbes(table, options.probe_name)),
            {.left = {options.probe_name}, .suffix = on.suffix})
      .Drop({options.probe_name});
}

}  // namespace tammar
