#pragma once

#include <cstddef>
#include <string>

namespace tammar::internal {

/// The least memory limit of this process's control group and of those above it, or SIZE_MAX.
/// `root` is the folder that has proc/ and sys/.
size_t ContainerMemory(const std::string& root);

/// The same for its quota of CPU time, as a number of cores that is rounded up.
size_t ContainerCores(const std::string& root);

}  // namespace tammar::internal
