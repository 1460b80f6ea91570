#include "api/table_builder.h"

namespace tammar::internal {

void TableBuilder::Add(const Batch& batch) {
  open_.Append(batch);
  rows_ += batch.rows;
  if (open_.rows() >= kUserBatchRows || open_.bytes() >= kBatchBytes) Seal();
}

void TableBuilder::Add(const StoredTablePtr& table) {
  const bool is_small = table->rows() < kUserBatchRows / 4 && table->bytes() < kBatchBytes / 4;
  if (is_small || (execution_.is_on_cluster() && table->bytes_here() > 0)) {
    table->ForEachBatch([this](const Batch& batch) { Add(batch); });
    return;
  }
  Seal();
  sealed_.push_back(table);
  rows_ += table->rows();
}

StoredTablePtr TableBuilder::Table() {
  std::vector<StoredTablePtr> tables = sealed_;
  if (open_.rows() > 0) {
    const Batch last = open_.Finish();
    open_.Append(last);
    tables.push_back(Hold(last));
  }
  return StoredTable::Concatenate(open_.schema(), tables);
}

StoredTablePtr TableBuilder::Hold(Batch batch) const {
  const auto held = std::make_shared<const HeldBatch>(std::move(batch), execution_.memory(),
                                                      execution_.settings().spill_dir);
  if (held->is_spilled()) execution_.NoteSpill(held->bytes());
  return StoredTable::Here(open_.schema(), {held});
}

void TableBuilder::Seal() {
  if (open_.rows() == 0) return;
  const StoredTablePtr here = Hold(open_.Finish());
  sealed_.push_back(execution_.is_on_cluster() ? execution_.Store(ScanPlan(here)) : here);
}

StoredTablePtr Placed(const StoredTablePtr& table, Execution& execution) {
  if (!execution.is_on_cluster() || table->bytes_here() <= kBatchBytes) return table;
  TableBuilder builder(table->schema(), execution);
  builder.Add(table);
  return builder.Table();
}

}  // namespace tammar::internal
