#include "core/container.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>

namespace tammar::internal {
namespace {

// A container may see its own group at the mount point, and none of the folders on its path.
size_t LeastLimitOnPath(const std::filesystem::path& mount, const std::string& group,
                        const char* file) {
  size_t least = SIZE_MAX;
  for (auto path = std::filesystem::path(group).relative_path();; path = path.parent_path()) {
    size_t limit = 0;
    if (std::ifstream(mount / path / file) >> limit) least = std::min(least, limit);
    if (path.empty()) return least;
  }
}

}  // namespace

size_t ContainerMemory(const std::string& root) {
  const std::filesystem::path mount = std::filesystem::path(root) / "sys/fs/cgroup";
  std::ifstream groups(std::filesystem::path(root) / "proc/self/cgroup");
  size_t least = SIZE_MAX;
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) {
      least = std::min(least, LeastLimitOnPath(mount, group, "memory.max"));
    } else if (controllers.find("memory") != std::string::npos) {
      least = std::min(least, LeastLimitOnPath(mount / "memory", group, "memory.limit_in_bytes"));
    }
  }
  return least;
}

}  // namespace tammar::internal
