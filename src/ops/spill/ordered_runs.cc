#include "ops/spill/ordered_runs.h"

#include "graph/pending_input.h"

namespace tammar::internal {

void OrderedRuns::Add(const Batch& batch) {
  // The merge holds one batch of each run in memory, so the batches are kept small.
  constexpr size_t kBytesOfRead = size_t{128} << 10;
  const size_t step = kBytesOfRead / (RowBytes(batch) + 1) + 1;
  for (size_t first = 0; first < batch.rows; first += step) {
    runs_.back().Write(batch.Slice(first, std::min(step, batch.rows - first)), file_);
  }
}

Poll OrderedRuns::Pull(Batch& out) {
  if (!merger_) merger_.emplace(runs_.size());
  if (merger_->Next(run_.settings.batch_rows, out)) return Poll::kOutput;
  const std::optional<size_t> run = merger_->lagging();
  if (!run) return Poll::kFinished;
  if (runs_[*run].batches() > 0) {
    merger_->Add(*run, runs_[*run].TakeFirst());
  } else {
    merger_->AdvanceWatermark(*run, Mark::End());
  }
  return Poll::kYield;
}

}  // namespace tammar::internal
