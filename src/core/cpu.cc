#include "core/cpu.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <thread>

namespace tammar::internal {
namespace {

bool DetectAvx2() noexcept {
#ifdef __x86_64__
  const char* choice = std::getenv("TAMMAR_SIMD");
  if (choice != nullptr && std::string_view(choice) == "portable") return false;
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

}  // namespace

std::atomic<bool> avx2_enabled = DetectAvx2();

int AvailableCores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace tammar::internal
