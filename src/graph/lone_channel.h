#pragma once

#include "graph/context.h"

namespace tammar::internal {

/// A channel without peers, for a reader or operator that must share no state.
class LoneChannel : public ChannelContext {
 public:
  /// A channel outside any scheduler, which logs no lineage. `run` must outlive it.
  explicit LoneChannel(RunContext& run) : ChannelContext(run, 0, 1, {0, 1}) {}
  /// A channel that runs inside `real`, which logs its decisions and must outlive it.
  explicit LoneChannel(ChannelContext* real) : LoneChannel(real->run()) { real_ = real; }

  bool Decide(bool observed) override {
    return real_ != nullptr ? real_->Decide(observed) : observed;
  }
  void WakePeers() override {}
  size_t origin() const override { return real_ != nullptr ? real_->origin() : SIZE_MAX; }

 private:
  ChannelContext* real_ = nullptr;
};

}  // namespace tammar::internal
