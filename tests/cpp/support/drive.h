// Runs one operator or reader on the test's own thread, without the scheduler.
#pragma once

#include "graph/operator.h"
#include "graph/source.h"

namespace tammar::internal {

/// The only channel of a run.
class TestChannel : private RunContext, public ChannelContext {
 public:
  explicit TestChannel(Settings settings = {}, size_t memory_limit = SIZE_MAX)
      : RunContext(std::move(settings), std::make_shared<MemoryBudget>(memory_limit)),
        ChannelContext(*this, 0, 1, {0, 1}) {}

  bool Decide(bool observed) override { return observed; }
  void WakePeers() override {}
  size_t origin() const override { return SIZE_MAX; }

  /// Pushes `input` on stream 0, ends it, and returns all output.
  std::vector<Batch> Drive(const OperatorSpecPtr& spec, const std::vector<Batch>& input);
  /// Reads every work item in order.
  std::vector<Batch> Read(const SourceSpecPtr& spec);
};

}  // namespace tammar::internal
