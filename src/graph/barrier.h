#pragma once

#include <atomic>

#include "graph/context.h"

namespace tammar::internal {

/// A point that all of an actor's channels in one process must reach before any goes on. No thread
/// waits at it: a channel that finds it closed answers Poll::kBlocked. It can be used once.
/// Thread-safe.
class Barrier {
 public:
  /// Each channel calls this once. The last to arrive runs `complete` alone, and then opens the
  /// barrier.
  template <class Completion>
  void Arrive(ChannelContext& context, Completion complete) {
    const int arrived = arrived_.fetch_add(1) + 1;
    if (arrived < context.peers()) return;
    complete();
    open_ = true;
    context.WakePeers();
  }
  void Arrive(ChannelContext& context) {
    Arrive(context, [] {});
  }

  /// Once true, what any channel wrote before it arrived is visible.
  bool is_open() const { return open_; }

 private:
  std::atomic<int> arrived_ = 0;
  std::atomic<bool> open_ = false;
};

}  // namespace tammar::internal
