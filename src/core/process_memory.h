// How the runs of a process share its memory. Each run has a MemoryBudget of its own, whose limit
// is compared with what all of them use.
#pragma once

#include "core/memory_budget.h"

namespace tammar::internal {

/// Whether this run's operators should spill. Once the process is past the limit, the runs that
/// hold more than an equal share spill first, so that a large run makes room for a small one. The
/// others spill too if that does not help.
bool IsOverdrawn(const MemoryBudget& run);

/// Must be called for each change of a reservation. The run used `before` bytes and now uses
/// `after`.
void NoteUsage(size_t before, size_t after, size_t limit);

/// Measures the resident size of the process. If that is past `limit`, it makes the allocators
/// return free memory to the system. Growing reservations call this by themselves.
void MeasureProcess(size_t limit);
/// Calls MeasureProcess if the process has grown by half the limit since its runs began. It is
/// cheap to call often, since it looks at most once in 40 ms.
void PollProcess(size_t limit);

/// Each run holds one of these. While any exists, growth of the process that nothing has reserved
/// counts towards the limit, up to half of it. Such growth comes from decoding, batches in flight,
/// writers' buffers and results. Thread-safe.
class GrowthWatch {
 public:
  GrowthWatch();
  GrowthWatch(const GrowthWatch&) = delete;
  GrowthWatch& operator=(const GrowthWatch&) = delete;
  ~GrowthWatch();
};

}  // namespace tammar::internal
