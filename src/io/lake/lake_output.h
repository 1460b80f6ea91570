// Writes a lake table's files. Readers see none of them until the log names them.
#pragma once

#include "io/lake/lake_table.h"
#include "io/write/draft_output.h"

namespace tammar::internal {

/// The rows must have the layout's columns, under any names, followed by a column for each
/// partition field.
class LakeOutput final : public DraftOutput {
 public:
  /// `options.partition_by` names those last columns. See DraftOptions for `gather_by`.
  LakeOutput(LakeTablePtr table, LakeLayout layout, LakeChange change, const WriteOptions& options,
             std::string gather_by);

  void Begin() override;
  /// Throws a WriteConflict if another writer's commit is in the way.
  std::vector<WrittenFile> Commit(FinishedDrafts drafts, const SchemaPtr& schema,
                                  const std::vector<const TableFiles*>& scanned) override;
  bool HasCommitted(const std::string& first_file) const override;
  std::string TableId() const override { return table_->info().table_id; }

 private:
  LakeTablePtr table_;
  LakeLayout layout_;
  LakeChange change_;
  bool is_job_;
};

}  // namespace tammar::internal
