#include "core/container.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

namespace tammar::internal {
namespace {

size_t LimitWith(const std::map<std::string, std::string>& files) {
  std::string root = testing::TempDir() + "tammar-cgroup-XXXXXX";
  EXPECT_NE(mkdtemp(root.data()), nullptr);
  for (const auto& [name, text] : files) {
    const auto path = std::filesystem::path(root) / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
  const size_t limit = ContainerMemory(root);
  std::filesystem::remove_all(root);
  return limit;
}

TEST(ContainerMemory, IsTheLeastLimitOnTheGroupsPath) {
  EXPECT_EQ(LimitWith({{"proc/self/cgroup", "0::/slice/job/step"},
                       {"sys/fs/cgroup/slice/memory.max", "900"},
                       {"sys/fs/cgroup/slice/job/memory.max", "500"},
                       {"sys/fs/cgroup/slice/job/step/memory.max", "max"},
                       {"sys/fs/cgroup/slice/other/memory.max", "100"}}),
            500U);
}

TEST(ContainerMemory, ReadsTheFirstVersionWhereOnlyTheOwnGroupIsMounted) {
  EXPECT_EQ(LimitWith({{"proc/self/cgroup", "5:cpu:/\n4:memory:/docker/abc\n0::/"},
                       {"sys/fs/cgroup/memory/memory.limit_in_bytes", "700"}}),
            700U);
}

TEST(ContainerMemory, IsUnlimitedWithoutGroups) { EXPECT_EQ(LimitWith({}), SIZE_MAX); }

}  // namespace
}  // namespace tammar::internal
