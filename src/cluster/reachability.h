#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

namespace tammar::internal {

/// Picks a worker to do without when some workers cannot reach each other, though all reach the
/// driver. Neither end of a broken link is to blame by itself, so it gathers reports for a moment
/// and picks the worker with the most broken links. Times are in seconds. Not thread-safe.
class Reachability {
 public:
  void NoteUnreachable(const std::string& from, const std::string& to, double now);
  /// Returns that worker once the reports have had time to come, and then forgets them all. Workers
  /// repeat the reports that still hold.
  std::optional<std::string> TakeWorkerToDrop(double now);

 private:
  std::map<std::string, std::set<std::string>> cut_from_;
  double first_noted_at_ = 0;
};

}  // namespace tammar::internal
