#include "core/memory_budget.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "core/container.h"
#include "core/process_memory.h"

namespace tammar::internal {

bool Reservation::Resize(size_t bytes) {
  // Threads would contend for the counters, and most batches change nothing.
  if (bytes == bytes_) return !IsOverdrawn(budget_);
  // Unsigned wrap-around makes this a subtraction when the reservation shrinks.
  const size_t change = bytes - bytes_;
  bytes_ = bytes;
  const size_t held = meter_.held.fetch_add(change) + change;
  size_t peak = meter_.peak;
  while (held > peak && !meter_.peak.compare_exchange_weak(peak, held)) {
  }
  const size_t before = budget_.used_.fetch_add(change);
  NoteUsage(before, before + change, budget_.limit_);
  return !IsOverdrawn(budget_);
}

size_t MachineMemory() {
  const auto memory = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  // Threads' stacks and the allocators' reserves take address space that they never fill.
  constexpr size_t kAddressesPerByte = 2;
  size_t least = std::min(memory, ContainerMemory("/"));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    if (limit.rlim_cur == RLIM_INFINITY) continue;
    least = std::min(least, limit.rlim_cur / kAddressesPerByte);
  }
  return least;
}

}  // namespace tammar::internal
