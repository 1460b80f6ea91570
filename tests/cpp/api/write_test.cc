#include <arrow/table.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>

#include "core/arrow_bridge.h"
#include "support/data.h"
#include "tammar/tammar.h"

namespace tammar {
namespace {

TEST(Write, PartitionsComeBackAsFilesAndAsASnapshot) {
  using internal::TypeId;
  const auto rows_of = [](const DataStream& stream) {
    return internal::SortedRowsOf(internal::ImportTable(*stream.Collect(), 64));
  };
  const std::string folder = internal::Cat(testing::TempDir(), "tammar-write-", getpid());
  const Context context;
  const DataStream rows = context.FromArrow(internal::ExportTable(internal::BatchFrom(
      {{"n", TypeId::kInt64, "[1, 2, 3]"}, {"p", TypeId::kInt8, "[7, 7, 8]"}})));

  const std::vector<WrittenFile> files = rows.WriteParquet(folder, {.partition_by = {"p"}});
  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files[0].rows, 2);
  EXPECT_EQ(rows_of(context.ReadParquet({folder})), rows_of(rows));
  EXPECT_THROW(rows.WriteCsv(folder), Error);

  const DataStream wanted = rows.Filter(Col("n") == 2).Select({"n"}).Rename({{"n", "renamed"}});
  const auto size = static_cast<int64_t>(std::filesystem::file_size(files[0].path));
  const DataStream snapshot = context.ReadSnapshot({.schema = wanted.schema(),
                                                    .columns = {{.names = {"n"}}},
                                                    .files = {{files[0].path, size, {0}}}});
  EXPECT_EQ(rows_of(snapshot), rows_of(wanted));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace tammar
