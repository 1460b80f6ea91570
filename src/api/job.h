// Jobs: writes that a later run can resume. docs/jobs.md describes them.
#pragma once

#include "api/session.h"
#include "io/write/draft_output.h"

namespace tammar::internal {

/// Writes the rows of `plan` through `output`, which must not have begun. If `options` name a job,
/// the write runs as that job. A job that is already finished only returns its files.
std::vector<WrittenFile> WriteThrough(Session& session, const PlanPtr& plan, DraftOutput& output,
                                      const WriteOptions& options);

}  // namespace tammar::internal
