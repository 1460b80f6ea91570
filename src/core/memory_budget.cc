#include "core/memory_budget.h"

#include <arrow/memory_pool.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "core/buffer_pool.h"
#include "core/container.h"

namespace tammar::internal {
namespace {

std::atomic<size_t> used_by_process = 0;
std::atomic<size_t> growth_since_check = 0;

size_t ResidentBytes() {
  size_t mapped = 0;
  size_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

// The allocator keeps what is freed for a while. That saves page faults, so it is left alone until
// the process is larger than the limit.
void ReturnFreedMemory(size_t growth, size_t limit) {
  constexpr size_t kLeastInterval = size_t{8} << 20;
  const size_t grown = growth_since_check += growth;
  if (grown < std::max(limit / 32, kLeastInterval)) return;
  growth_since_check = 0;
  if (ResidentBytes() > limit) BufferPool().ReleaseUnused();
}

}  // namespace

bool Reservation::Resize(size_t bytes) {
  // Threads would contend for the counters, and most batches change nothing.
  if (bytes == bytes_) return used_by_process <= budget_.limit_;
  if (bytes > bytes_) ReturnFreedMemory(bytes - bytes_, budget_.limit_);
  // Unsigned wrap-around makes this a subtraction when the reservation shrinks.
  const size_t change = bytes - std::exchange(bytes_, bytes);
  const size_t held = meter_.held += change;
  size_t peak = meter_.peak;
  while (held > peak && !meter_.peak.compare_exchange_weak(peak, held)) {
  }
  budget_.used_ += change;
  // What other contexts hold counts too: the limit is the process's.
  return (used_by_process += change) <= budget_.limit_;
}

size_t MachineMemory() {
  const auto memory = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  // Threads' stacks and the allocators' reserves take address space that they never fill.
  constexpr size_t kAddressesPerByte = 2;
  size_t least = std::min(memory, ContainerMemory("/"));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    if (limit.rlim_cur != RLIM_INFINITY)
      least = std::min(least, limit.rlim_cur / kAddressesPerByte);
  }
  return least;
}

}  // namespace tammar::internal
