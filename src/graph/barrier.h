#pragma once

#include <atomic>

#include "graph/context.h"

namespace tammar::internal {

/// A point that all peers must reach before any goes on. Nothing waits on a thread:
/// a channel that finds it closed answers Poll::kBlocked. Used once. Thread-safe.
class Barrier {
 public:
  /// Once a channel. The last to arrive runs `complete` alone, and then opens the barrier.
  template <class Completion>
  void Arrive(ChannelContext& context, Completion complete) {
    if (++arrived_ < context.peers()) return;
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
