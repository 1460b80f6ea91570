#include "support/drive.h"

namespace tammar::internal {

std::vector<Batch> TestChannel::Drive(const OperatorSpecPtr& spec,
                                      const std::vector<Batch>& input) {
  MemoryMeter meter;
  const auto op = spec->Open(*this, meter);
  std::vector<Batch> output;
  for (size_t next = 0;;) {
    Batch batch;
    const Poll poll = op->Pull(batch);
    if (poll == Poll::kFinished) return output;
    TAMMAR_CHECK(poll != Poll::kBlocked);
    if (poll == Poll::kOutput) output.push_back(std::move(batch));
    if (poll != Poll::kNeedsInput) continue;
    TAMMAR_CHECK(next <= input.size());
    next < input.size() ? op->Push(input[next], 0) : op->Finish(0);
    ++next;
  }
}

std::vector<Batch> TestChannel::Read(const SourceSpecPtr& spec) {
  const auto source = spec->Open(*this);
  std::vector<Batch> output;
  for (size_t item = 0; item < spec->items(); ++item) {
    source->Start(item);
    for (Batch batch; source->Next(batch);) output.push_back(std::exchange(batch, {}));
  }
  return output;
}

}  // namespace tammar::internal
