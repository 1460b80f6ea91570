#include "core/container.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>

namespace tammar::internal {
namespace {

using Path = std::filesystem::path;
// Returns the limit that a group's folder states, or SIZE_MAX.
using ReadLimit = size_t (*)(const Path& folder);

size_t NumberIn(const Path& file) {
  int64_t number = 0;
  std::ifstream(file) >> number;
  return number > 0 ? number : SIZE_MAX;
}

size_t CoresOf(size_t quota, size_t period) {
  return quota == SIZE_MAX || period == SIZE_MAX ? SIZE_MAX : (quota + period - 1) / period;
}

// A container may see its own group at the mount point, and none of the folders on its path.
size_t LeastLimitOnPath(const Path& mount, const std::string& group, ReadLimit read) {
  size_t least = SIZE_MAX;
  for (Path path = Path(group).relative_path();; path = path.parent_path()) {
    least = std::min(least, read(mount / path));
    if (path.empty()) return least;
  }
}

// cgroup v2 has one tree for all controllers, and cgroup v1 has a tree for each.
size_t LeastLimit(const Path& root, const std::string& controller, ReadLimit read_v2,
                  ReadLimit read_v1) {
  const Path mount = root / "sys/fs/cgroup";
  std::ifstream groups(root / "proc/self/cgroup");
  size_t least = SIZE_MAX;
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) {
      least = std::min(least, LeastLimitOnPath(mount, group, read_v2));
    } else if (("," + controllers + ",").find("," + controller + ",") != std::string::npos) {
      least = std::min(least, LeastLimitOnPath(mount / controller, group, read_v1));
    }
  }
  return least;
}

}  // namespace

size_t ContainerMemory(const std::string& root) {
  return LeastLimit(
      root, "memory", [](const Path& folder) { return NumberIn(folder / "memory.max"); },
      [](const Path& folder) { return NumberIn(folder / "memory.limit_in_bytes"); });
}

size_t ContainerCores(const std::string& root) {
  const ReadLimit read_v2 = [](const Path& folder) {
    size_t quota = 0;
    size_t period = 0;
    std::ifstream(folder / "cpu.max") >> quota >> period;
    return quota > 0 && period > 0 ? CoresOf(quota, period) : SIZE_MAX;
  };
  return LeastLimit(root, "cpu", read_v2, [](const Path& folder) {
    return CoresOf(NumberIn(folder / "cpu.cfs_quota_us"), NumberIn(folder / "cpu.cfs_period_us"));
  });
}

}  // namespace tammar::internal
