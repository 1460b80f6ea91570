#include "cluster/faults/fault_hook.h"

#include <unistd.h>

#include <csignal>

namespace tammar::internal {

#ifdef TAMMAR_FAULT_HOOK

bool HasFaultHook() { return true; }

void PlanFault(const PlannedFault& fault, QueryScope& scope) {
  scope.note_step = [fault, steps = std::make_shared<std::atomic<uint64_t>>()](
                        bool is_replayed, const std::function<void()>& commit) {
    if (fault.counts_only_replays && !is_replayed) return;
    const uint64_t step = steps->fetch_add(1) + 1;
    if (step != fault.step) return;
    if (fault.commits_first) commit();
    kill(getpid(), fault.signal);
  };
}

#else

bool HasFaultHook() { return false; }

void PlanFault(const PlannedFault& /*fault*/, QueryScope& /*scope*/) {}

#endif

}  // namespace tammar::internal
