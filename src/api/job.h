// A write that a later run can go on with. docs/jobs.md describes it.
#pragma once

#include "api/session.h"
#include "io/write/folder_output.h"

namespace tammar::internal {

/// Writes the rows of `plan` through `output`, which has not begun, as the job `options.job`.
/// `scanned` is as for FolderOutput::Commit. If the job is finished, this only returns its files.
std::vector<WrittenFile> RunJob(Session& session, const PlanPtr& plan, FolderOutput& output,
                                const WriteOptions& options,
                                const std::vector<const TableFiles*>& scanned);

/// The plan that writes the rows of `plan` as drafts.
PlanPtr DraftsPlan(const PlanPtr& plan, const DraftOptions& drafts);

}  // namespace tammar::internal
