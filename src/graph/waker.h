#pragma once

#include <mutex>

#include "graph/context.h"

namespace tammar::internal {

/// Lets another thread wake a source's channel, which may have ended by then. The source must call
/// Disconnect before it is destroyed. Thread-safe.
class Waker {
 public:
  explicit Waker(ChannelContext& context) : context_(&context) {}

  void Wake() {
    const std::scoped_lock lock(mutex_);
    if (context_ != nullptr) context_->WakePeers();
  }
  void Disconnect() {
    const std::scoped_lock lock(mutex_);
    context_ = nullptr;
  }

 private:
  std::mutex mutex_;
  ChannelContext* context_;
};

}  // namespace tammar::internal
