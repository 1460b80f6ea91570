#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

namespace tammar::internal {

/// Picks the worker to do without, when some cannot reach each other though all reach the driver.
/// Times are in seconds. Not thread-safe.
class Reachability {
 public:
  void NoteCut(const std::string& from, const std::string& to, double now);
  /// The worker that is in the most cuts, once other complaints have had time to come. All
  /// complaints are then forgotten: those that still hold are made again.
  std::optional<std::string> TakeCulprit(double now);

 private:
  std::map<std::string, std::set<std::string>> cut_from_;
  double first_noted_at_ = 0;
};

}  // namespace tammar::internal
