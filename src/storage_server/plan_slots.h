// Admission control for a storage server.
#pragma once

#include <atomic>
#include <memory>

#include "storage/protocol.h"

namespace tammar::internal::storage {

/// Limits how many plans run at once. Thread-safe.
class PlanSlots {
 public:
  explicit PlanSlots(int count) : count_(count) {}

  int taken() const { return taken_; }

  /// Takes a slot until the result is destroyed, which must happen before this object is. Throws
  /// Declined if none is free.
  std::shared_ptr<void> Take() {
    const int taken_before = taken_.fetch_add(1);
    std::shared_ptr<void> slot(this, [](PlanSlots* slots) { --slots->taken_; });
    if (taken_before >= count_) throw Declined();
    return slot;
  }

 private:
  int count_;
  std::atomic<int> taken_ = 0;
};

}  // namespace tammar::internal::storage
