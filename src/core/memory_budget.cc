#include "core/memory_budget.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

namespace tammar::internal {

bool Reservation::Resize(size_t bytes) {
  // Unsigned wrap-around makes this a subtraction when the reservation shrinks.
  const size_t change = bytes - std::exchange(bytes_, bytes);
  const size_t held = meter_.held += change;
  size_t peak = meter_.peak;
  while (held > peak && !meter_.peak.compare_exchange_weak(peak, held)) {
  }
  return (budget_.used_ += change) <= budget_.limit_;
}

size_t MachineMemory() {
  auto memory = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    size_t limit = 0;
    if (std::ifstream(path) >> limit) memory = std::min(memory, limit);
  }
  return memory;
}

}  // namespace tammar::internal
