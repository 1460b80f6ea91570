#include "ops/time_window/sweeping_operator.h"

#include "graph/pending_input.h"
#include "ops/common/row_order.h"

namespace tammar::internal {

SweepingOperator::SweepingOperator(const std::vector<std::string>& keys, ChannelContext& context,
                                   MemoryMeter& meter)
    : run_(context.run()), key_names_(keys), held_(context.run(), meter) {}

void SweepingOperator::Push(Batch batch, int stream) {
  if (!output_) {
    keys_.emplace(*batch.schema, key_names_, run_.settings);
    output_ = Bind(batch.schema);
  }
  if (batch.rows == 0) return;
  Gather(batch);
  rows_ += batch.rows;
  bytes_ += batch.rows * RowBytes(batch);
  AdvanceWatermark(MarkOfRow(batch, batch.rows - 1), stream);
}

void SweepingOperator::AdvanceWatermark(Mark mark, int /*stream*/) {
  frontier_ = std::max(frontier_, mark);
  ++calls_;
}

void SweepingOperator::Finish(int /*stream*/) {
  has_ended_ = true;
  swept_.has_more = true;
}

// It gathers as much again as the last sweep left, and the next sweep copies both, which makes four
// times as much.
size_t SweepingOperator::state_bytes() const { return 4 * swept_.bytes; }

// A channel that gets few rows must sweep too, since whatever merges the channels waits for it.
bool SweepingOperator::IsSweepDue() const {
  constexpr size_t kMinCalls = 64;
  constexpr size_t kUnitsPerCall = 256;
  return swept_.has_more || rows_ >= std::max(chunk_rows(), swept_.units) ||
         bytes_ >= std::max(2 * kBatchBytes, swept_.bytes) ||
         calls_ >= kMinCalls + swept_.units / kUnitsPerCall;
}

Poll SweepingOperator::Pull(Batch& out) {
  if (!output_) return has_ended_ ? Poll::kFinished : Poll::kNeedsInput;
  if (held_.Take(swept_.bound, out)) {
    has_emitted_ = true;
    return Poll::kOutput;
  }
  if (IsSweepDue()) {
    swept_ = Sweep(frontier_, has_ended_);
    if (has_ended_ && !swept_.has_more) swept_.bound = Mark::End();
    rows_ = 0;
    bytes_ = 0;
    calls_ = 0;
    for (const Batch& batch : std::exchange(swept_.finished, {})) held_.Add(batch, swept_.bound);
    return Poll::kYield;
  }
  if (!has_emitted_) {
    has_emitted_ = true;
    out = Batch::Empty(output_);
    return Poll::kOutput;
  }
  return has_ended_ ? Poll::kFinished : Poll::kNeedsInput;
}

}  // namespace tammar::internal
