#include "core/container.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>

namespace tammar::internal {
namespace {

using Path = std::filesystem::path;
// The limit that a group's folder holds, or SIZE_MAX.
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

// The second version of control groups has one tree. The first has one for each controller.
size_t LeastLimit(const Path& root, const std::string& controller, ReadLimit second_version,
                  ReadLimit first_version) {
  const Path mount = root / "sys/fs/cgroup";
  std::ifstream groups(root / "proc/self/cgroup");
  size_t least = SIZE_MAX;
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) {
      least = std::min(least, LeastLimitOnPath(mount, group, second_version));
    } else if (("," + controllers + ",").find("," + controller + ",") != std::string::npos) {
      least = std::min(least, LeastLimitOnPath(mount / controller, group, first_version));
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
  const ReadLimit second_version = [](const Path& folder) {
    size_t quota = 0;
    size_t period = 0;
    std::ifstream(folder / "cpu.max") >> quota >> period;
    return quota > 0 && period > 0 ? CoresOf(quota, period) : SIZE_MAX;
  };
  return LeastLimit(root, "cpu", second_version, [](const Path& folder) {
    return CoresOf(NumberIn(folder / "cpu.cfs_quota_us"), NumberIn(folder / "cpu.cfs_period_us"));
  });
}

}  // namespace tammar::internal
