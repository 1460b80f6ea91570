// How the runs of a process share its memory. Each run has a MemoryBudget of its own, whose limit
// is compared with what all of them use.
#pragma once

#include "core/memory_budget.h"

namespace tammar::internal {

/// Whether the holders of this run should give memory back. Once the process is past the limit,
/// that falls to the runs that hold more than an equal share, so a large run spills for a small
/// one. The others spill too if that does not help.
bool IsOverdrawn(const MemoryBudget& run);

/// Follows each change of a reservation. The run used `before` and now uses `after`.
void NoteUsage(size_t before, size_t after, size_t limit);

/// Looks at the size of the process, and lets the allocator give back what is free if that is past
/// `limit`. Growing reservations do this by themselves.
void MeasureProcess(size_t limit);
/// The same, if it has not been done just now and the runs have grown by much.
void PollProcess(size_t limit);

/// Exists while a run does. What the process grows by from the first of these on counts towards the
/// limit, up to half of it, although nothing has reserved it: decoding, batches on their way,
/// writers' buffers and results. Thread-safe.
class GrowthWatch {
 public:
  GrowthWatch();
  GrowthWatch(const GrowthWatch&) = delete;
  GrowthWatch& operator=(const GrowthWatch&) = delete;
  ~GrowthWatch();
};

}  // namespace tammar::internal
