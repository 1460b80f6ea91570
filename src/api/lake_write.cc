#include "api/lake_write.h"

#include <arrow/type.h>

#include "api/job.h"
#include "core/arrow_bridge.h"
#include "io/lake/lake_output.h"
#include "io/lake/transforms.h"
#include "plan/lakes.h"
#include "plan/rewrite.h"

namespace tammar::internal {
namespace {

PlanPtr WithNullsRefused(const PlanPtr& rows, const arrow::Schema& schema) {
  std::vector<NamedExpr> columns = ColumnRefs(rows->schema->names());
  const SchemaPtr typed = ImportSchema(schema);
  for (int i = 0; i < schema.num_fields(); ++i) {
    if (!schema.field(i)->nullable()) columns[i].expr = NeverNull(columns[i].expr, (*typed)[i]);
  }
  return Projected(rows, std::move(columns));
}

}  // namespace

std::vector<WrittenFile> WriteLake(Session& session, const PlanPtr& rows, const LakeTablePtr& table,
                                   LakeChange change, WriteOptions options) {
  const CloudScope scope(table->info().cloud);
  const InterruptScope interrupts(session.IdlePoll());
  const bool reads_table = ReadsNewest(rows, *table);
  if (reads_table && change.reads == LakeChange::Reads::kNothing) {
    change.reads = LakeChange::Reads::kAll;
  }
  LakeLayout layout = table->LayoutFor(change);
  // The stored columns get a prefix, since a partition field may have the same name as one.
  std::vector<NamedExpr> columns;
  for (const std::string& name : layout.columns) {
    columns.push_back({Cat('#', name), ColumnRef(name)});
  }
  for (const PartitionField& field : layout.partitions) {
    columns.push_back({field.name, Transformed(field, FieldAt(field.source))});
    options.partition_by.push_back(field.name);
  }
  const std::string gather_by = rows->schema->Find(kRowId) ? PrivateName("file") : "";
  if (!gather_by.empty()) columns.push_back({gather_by, FileNumberOf(ColumnRef(kRowId))});
  options.mode = change.mode;
  const PlanPtr stored = Projected(WithNullsRefused(rows, *table->info().schema), columns);
  LakeOutput output(table, std::move(layout), std::move(change), options, gather_by);
  return WriteThrough(session, stored, output, options);
}

}  // namespace tammar::internal
