#include "cluster/reachability.h"

#include <algorithm>

namespace tammar::internal {

void Reachability::NoteUnreachable(const std::string& from, const std::string& to, double now) {
  if (cut_from_.empty()) first_noted_at_ = now;
  cut_from_[from].insert(to);
  cut_from_[to].insert(from);
}

std::optional<std::string> Reachability::TakeWorkerToDrop(double now) {
  constexpr double kGatheringSeconds = 2;
  if (cut_from_.empty() || now - first_noted_at_ < kGatheringSeconds) return std::nullopt;
  const auto cuts = [](const auto& entry) { return entry.second.size(); };
  std::string worker = std::ranges::max_element(cut_from_, {}, cuts)->first;
  cut_from_.clear();
  return worker;
}

}  // namespace tammar::internal
