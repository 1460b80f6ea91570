#include "core/cpu.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "core/container.h"

namespace tammar::internal {
namespace {

Simd DetectSimd() noexcept {
#ifdef __x86_64__
  const char* setting = std::getenv("TAMMAR_SIMD");
  const std::string_view most = setting != nullptr ? setting : "";
  __builtin_cpu_init();
  if (most == "portable" || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) {
    return Simd::kPortable;
  }
  const bool has_avx512 =
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
      __builtin_cpu_supports("avx512vbmi2");
  return has_avx512 && most != "avx2" ? Simd::kAvx512 : Simd::kAvx2;
#else
  return Simd::kPortable;
#endif
}

}  // namespace

std::atomic<Simd> simd_level = DetectSimd();

int AvailableCores() {
  int cores = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  // A quota is read once, since scans ask for the cores often.
  static const size_t kQuota = ContainerCores("/");
  cores = static_cast<int>(std::min<size_t>(cores, kQuota));
#endif
  return cores;
}

}  // namespace tammar::internal
