#include <arrow/table.h>
#include <gtest/gtest.h>

#include <random>

#include "core/arrow_bridge.h"
#include "core/builder.h"
#include "core/hash.h"
#include "core/memory_budget.h"
#include "core/spill_file.h"
#include "support/mixed_rows.h"
#include "support/simd.h"

namespace tammar::internal {
namespace {

std::vector<uint64_t> HashesOf(const Column& column) {
  std::vector<uint64_t> hashes(column.size());
  HashRows({&column, 1}, column.size(), hashes.data());
  return hashes;
}

TEST(Batch, KeepsItsRowsInEveryForm) {
  const Batch rows = MixedRows(300, 20);
  std::atomic<size_t> spilled = 0;
  SpillFile file(testing::TempDir(), spilled);
  for (const Batch& batch : {rows, AsDictionaries(rows)}) {
    EXPECT_EQ(RowsOf({batch.Compact()}), RowsOf({rows}));
    EXPECT_EQ(RowsOf({Concatenate(Split(batch, 7))}), RowsOf({rows}));
    EXPECT_EQ(RowsOf({file.Read(file.Write(batch))}), RowsOf({rows}));
    const auto table = ExportTable(batch);
    EXPECT_TRUE(table->ValidateFull().ok());
    EXPECT_EQ(RowsOf(ImportTable(*table, 64)), RowsOf({rows}));
    EXPECT_EQ(batch.Bytes(), rows.Bytes());
  }
  EXPECT_GT(spilled, 0U);
}

TEST(Batch, SelectionsCompose) {
  const Batch rows = BatchFrom({{"a", TypeId::kString, R"(["w", null, "y", "z"])"}});
  const std::vector<uint32_t> first = {3, 1, 1, 0};
  const std::vector<uint32_t> second = {3, 0, 2};
  const Batch selected = rows.Select(Indices::Copy(first)).Select(Indices::Copy(second));
  EXPECT_EQ(RowsOf({selected}), (Strings{"w", "z", "null"}));
  EXPECT_EQ(RowsOf({selected.Slice(1, 2)}), (Strings{"z", "null"}));
}

TEST(Hash, IgnoresWidthAndEncoding) {
  const std::vector<uint64_t> expected = HashesOf(ColumnFrom(TypeId::kInt64, "[0, 7, null]"));
  for (const Type& type : {Type(TypeId::kInt8), Type(TypeId::kUInt64), Type(TypeId::kFloat32)}) {
    EXPECT_EQ(HashesOf(ColumnFrom(type, "[0, 7, null]")), expected) << type.ToString();
  }
  EXPECT_EQ(HashesOf(ColumnFrom(TypeId::kFloat64, "[-0.0, 7, null]")), expected);
  EXPECT_NE(expected[0], expected[2]);

  const Batch rows = MixedRows(100, 10);
  const Batch encoded = AsDictionaries(rows);
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    EXPECT_EQ(HashesOf(encoded.columns[i]), HashesOf(rows.columns[i])) << (*rows.schema)[i].name;
  }
}

TEST(StringView, OrdersAsUnsignedBytesDo) {
  std::vector<std::string> texts;
  for (size_t size = 0; size < 16; ++size) {
    for (const char fill : {'\0', 'a'}) {
      texts.emplace_back(size, fill);
      for (const char last : {'\0', 'b', '\xFF'}) texts.push_back(std::string(size, fill) + last);
    }
  }
  for (const std::string& a : texts) {
    for (const std::string& b : texts) EXPECT_TRUE((StringView(a) <=> StringView(b)) == (a <=> b));
  }
}

TEST(Indices, VectorAndPortablePathsListTheSameRows) {
  std::mt19937 random(1);
  for (size_t size = 0; size < 200; ++size) {
    Buffer mask(size);
    std::vector<uint32_t> expected;
    for (uint32_t row = 0; row < size; ++row) {
      mask.as<uint8_t>()[row] = random() % 8 <= size % 8 ? 1 : 0;
      if (mask.as<uint8_t>()[row] == 1) expected.push_back(row);
    }
    for (const Simd level : kSimdLevels) {
      const SimdLimit limit(level);
      const auto rows = Indices::FromMask(mask.as<uint8_t>(), size);
      EXPECT_EQ(std::vector(rows->begin(), rows->end()), expected);
    }
  }
}

TEST(MemoryBudget, IsSharedAndReturned) {
  MemoryBudget budget(100);
  MemoryMeter meter;
  Reservation first(budget, meter);
  EXPECT_TRUE(first.Resize(60));
  {
    Reservation second(budget, meter);
    EXPECT_FALSE(second.Resize(60));
  }
  EXPECT_EQ(budget.used(), 60U);
  EXPECT_EQ(meter.peak, 120U);
}

TEST(MemoryBudget, AsksTheLargerRunToSpill) {
  MemoryBudget large_run(800);
  MemoryBudget small_run(800);
  MemoryMeter meter;
  Reservation large(large_run, meter);
  Reservation small(small_run, meter);
  EXPECT_TRUE(large.Resize(790));
  EXPECT_TRUE(small.Resize(100));
  EXPECT_FALSE(large.Resize(790));
  // The large run has not spilled, so the small one must spill too.
  EXPECT_FALSE(small.Resize(200));
  EXPECT_TRUE(large.Resize(0));
  EXPECT_TRUE(small.Resize(700));
}

}  // namespace
}  // namespace tammar::internal
