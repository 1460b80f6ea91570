#include "plan/lakes.h"

#include <algorithm>

#include "core/arrow_bridge.h"
#include "core/ascii.h"
#include "io/file_table.h"
#include "io/lake/transforms.h"
#include "plan/ranges.h"
#include "plan/rewrite.h"

namespace tammar::internal {
namespace {

PlanPtr WithoutDeleted(const PlanPtr& rows, const EqualityDeletes& deletes) {
  // Only the newest delete of each key matters, so the anti join finds at most one for a row.
  AggregateNode newest;
  JoinNode join{JoinKind::kAnti};
  for (const Names& key : deletes.keys) {
    newest.keys.push_back({PrivateName("deleted"), FieldAt(key)});
    join.conditions.push_back(
        Call("is_not_distinct_from", {FieldAt(key), ColumnRef(newest.keys.back().name)}));
  }
  const ExprPtr sequence = ColumnRef(deletes.sequence);
  newest.aggregates.push_back({PrivateName("sequence"), {"max", {sequence}}});
  join.conditions.push_back(Call("<", {sequence, ColumnRef(newest.aggregates[0].name)}));
  return MakePlan(join, {rows, MakePlan(newest, {SnapshotPlan(deletes.rows)})});
}

}  // namespace

PlanPtr SnapshotPlan(const TableSnapshot& snapshot, const FileNumbers* numbers) {
  PlanPtr rows = ScanPlan(OpenSnapshot(snapshot, numbers));
  for (const EqualityDeletes& deletes : snapshot.equality_deletes) {
    rows = WithoutDeleted(rows, deletes);
  }
  Names visible = rows->schema->names();
  visible.resize(snapshot.columns.size() -
                 std::min(snapshot.hidden_columns, snapshot.columns.size()));
  if (numbers != nullptr) visible.push_back(kRowId);
  return Selected(rows, visible);
}

PlanPtr SnapshotPlan(const LakeTable& table, const FileNumbers* numbers) {
  const CloudScope scope(table.info().cloud);
  return SnapshotPlan(table.Snapshot(), numbers);
}

ExprPtr FileNumberOf(const ExprPtr& row_id) {
  return Call(">>", {row_id, BigintConstant(kRowIdBits)});
}

bool ReadsNewest(const PlanPtr& plan, const LakeTable& table) {
  const LakeTable::Info& info = table.info();
  bool reads = false;
  for (const PlanPtr& node : InputsFirst(plan)) {
    const auto* scan = node->as<ScanNode>();
    const TableFiles* files = scan != nullptr ? scan->table->ListedFiles() : nullptr;
    if (files == nullptr || files->table_id.empty() || files->table_id != info.table_id) continue;
    if (files->version != info.version) {
      Fail(Fault::kIo, "the ", info.description, " has changed since the query's input was read ",
           "from it, so nothing was written; read it again, or name the version that you mean");
    }
    reads = true;
  }
  return reads;
}

PlanPtr ConformedTo(const LakeTable& table, const PlanPtr& rows) {
  const SchemaPtr schema = ImportSchema(*table.info().schema);
  std::map<std::string, size_t> by_lower_case;
  for (size_t i = 0; i < schema->size(); ++i) by_lower_case[AsciiLower((*schema)[i].name)] = i;
  std::vector<ExprPtr> values(schema->size());
  for (const std::string& name : rows->schema->names()) {
    const auto found = by_lower_case.find(AsciiLower(name));
    if (found == by_lower_case.end()) {
      Fail(Fault::kQuery, "the ", table.info().description, " has no column '", name,
           "'; drop it, or add it with schema_mode=\"merge\"");
    }
    const size_t place = schema->Find(name).value_or(found->second);
    if (values[place]) Fail(Fault::kQuery, "two columns stand for the table's '", name, "'");
    values[place] = ColumnRef(name);
  }
  std::vector<NamedExpr> columns;
  for (size_t i = 0; i < values.size(); ++i) {
    const ExprPtr null = CastTo(Literal(Value()), (*schema)[i].type);
    columns.push_back(
        {(*schema)[i].name, values[i] ? Call("lossless_cast_to_type", {values[i], null}) : null});
  }
  return Projected(rows, std::move(columns));
}

ExprPtr NeverNull(const ExprPtr& value, const Field& column) {
  const Value message = Value::String(Cat("the column '", column.name, "' is NOT NULL"));
  return Call("coalesce", {value, CastTo(Call("error", {Literal(message)}), column.type)});
}

}  // namespace tammar::internal
