// Reads the limits that Linux's control groups put on this process, as in a container.
#pragma once

#include <cstddef>
#include <string>

namespace tammar::internal {

/// Returns the smallest memory limit of this process's control group and its ancestors, or SIZE_MAX
/// if there is none. `root` is the folder that holds proc/ and sys/.
size_t ContainerMemory(const std::string& root);

/// Does the same for the quota of CPU time, as a number of cores, rounded up.
size_t ContainerCores(const std::string& root);

}  // namespace tammar::internal
