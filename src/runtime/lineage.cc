#include "runtime/lineage.h"

#include <algorithm>

namespace tammar::internal {

void ChannelLineage::Append(ChannelLineage later) {
  constexpr ptrdiff_t kKeptCheckpoints = 3;
  std::ranges::copy(later.steps, std::back_inserter(steps));
  std::ranges::copy(later.decisions, std::back_inserter(decisions));
  std::ranges::copy(later.checksums, std::back_inserter(checksums));
  std::ranges::move(later.checkpoints, std::back_inserter(checkpoints));
  checkpoints.erase(checkpoints.begin(),
                    checkpoints.end() - std::min(kKeptCheckpoints, std::ssize(checkpoints)));
  decisions_asked = std::max(decisions_asked, later.decisions_asked);
  is_finished |= later.is_finished;
}

size_t ChannelLineage::Bytes() const {
  return steps.size() * sizeof(StepInput) +
         (decisions.size() + checksums.size()) * sizeof(uint64_t);
}

}  // namespace tammar::internal
