#include "core/process_memory.h"

#include <arrow/memory_pool.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "core/buffer_pool.h"

namespace tammar::internal {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<size_t> reserved_by_process = 0;
std::atomic<int> runs_with_reservations = 0;
std::atomic<size_t> growth_since_check = 0;

std::atomic<int> growth_watches = 0;
std::atomic<size_t> resident_before_runs = 0;
std::atomic<size_t> unreserved_growth = 0;
std::atomic<Clock::time_point> last_polled;

size_t ResidentBytes() {
  size_t mapped = 0;
  size_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

}  // namespace

void MeasureProcess(size_t limit) {
  // Any run touches this much code and working memory, however small its limit.
  constexpr size_t kUnavoidable = size_t{16} << 20;
  size_t resident = ResidentBytes();
  // The allocator keeps what is freed for a while. That saves page faults, so it is left alone
  // until the process is larger than the limit.
  if (resident > limit) {
    BufferPool().ReleaseUnused();
    resident = ResidentBytes();
  }
  const size_t explained = resident_before_runs + reserved_by_process + kUnavoidable;
  unreserved_growth = growth_watches > 0 && resident > explained ? resident - explained : 0;
}

void PollProcess(size_t limit) {
  constexpr std::chrono::milliseconds kMinPause{40};
  const Clock::time_point now = Clock::now();
  if (now - last_polled.load() < kMinPause) return;
  last_polled = now;
  if (ResidentBytes() > resident_before_runs + limit / 2) MeasureProcess(limit);
}

bool IsOverdrawn(const MemoryBudget& run) {
  const size_t limit = run.limit();
  const size_t used = reserved_by_process + std::min<size_t>(unreserved_growth, limit / 2);
  if (used <= limit) return false;
  const int runs = runs_with_reservations;
  const bool is_within_share = runs > 1 && run.used() <= reserved_by_process / runs;
  // A small run tolerates an excess of an eighth of the limit. The large run needs a few batches to
  // notice and spill, and never does so while it waits for its caller.
  return !is_within_share || used - limit > limit / 8;
}

void NoteUsage(size_t before, size_t after, size_t limit) {
  constexpr size_t kMinInterval = size_t{8} << 20;
  // Unsigned wrap-around makes this a subtraction when the run shrinks.
  reserved_by_process += after - before;
  if (before == 0) ++runs_with_reservations;
  if (after == 0) --runs_with_reservations;
  if (after <= before) return;
  growth_since_check += after - before;
  if (growth_since_check < std::max(limit / 32, kMinInterval)) return;
  growth_since_check = 0;
  MeasureProcess(limit);
}

GrowthWatch::GrowthWatch() {
  if (growth_watches == 0) {
    resident_before_runs = ResidentBytes();
    unreserved_growth = 0;
  }
  ++growth_watches;
}

GrowthWatch::~GrowthWatch() {
  const int watches_before = growth_watches.fetch_sub(1);
  if (watches_before == 1) unreserved_growth = 0;
}

}  // namespace tammar::internal
