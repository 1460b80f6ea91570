#include "core/container.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

namespace tammar::internal {
namespace {

size_t LimitWith(const std::map<std::string, std::string>& files,
                 decltype(&ContainerMemory) read = ContainerMemory) {
  std::string root = testing::TempDir() + "tammar-cgroup-XXXXXX";
  EXPECT_NE(mkdtemp(root.data()), nullptr);
  for (const auto& [name, text] : files) {
    const auto path = std::filesystem::path(root) / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
  const size_t limit = read(root);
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

TEST(ContainerCores, AreTheLeastQuotaOnTheGroupsPathRoundedUp) {
  EXPECT_EQ(LimitWith({{"proc/self/cgroup", "0::/slice/job"},
                       {"sys/fs/cgroup/slice/cpu.max", "250000 100000"},
                       {"sys/fs/cgroup/slice/job/cpu.max", "max 100000"}},
                      ContainerCores),
            3U);
}

TEST(ContainerCores, ComeFromTheFirstVersionsControllerOfThatName) {
  EXPECT_EQ(LimitWith({{"proc/self/cgroup", "6:cpuset:/other\n5:cpu,cpuacct:/job"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"},
                       {"sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000"},
                       {"sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000"},
                       {"sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "400000"},
                       {"sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000"}},
                      ContainerCores),
            4U);
}

TEST(ContainerMemory, IsUnlimitedWithoutGroups) { EXPECT_EQ(LimitWith({}), SIZE_MAX); }

}  // namespace
}  // namespace tammar::internal
