#include "core/archive.h"

#include <gtest/gtest.h>

#include <random>

#include "core/portable_function.h"
#include "core/value.h"
#include "support/mixed_rows.h"

namespace tammar::internal {
namespace {

struct Tree {
  std::map<std::string, std::optional<int>> labels;
  std::variant<bool, Value> payload;
  std::vector<std::shared_ptr<const Tree>> children;
};

struct AddTo {
  int addend = 0;
  int operator()(int value) const { return value + addend; }
};

TEST(Archive, KeepsFieldsAndSharing) {
  const Value money = Value::Integer(Type::Decimal(38, 2), -PowerOfTen(30));
  const auto leaf = std::make_shared<const Tree>(Tree{{{"a", 1}, {"b", {}}}, money, {}});
  const Tree copy = FromBytes<Tree>(ToBytes(Tree{{}, true, {leaf, nullptr, leaf}}));
  ASSERT_EQ(copy.children.size(), 3U);
  EXPECT_EQ(copy.children[0], copy.children[2]);
  EXPECT_EQ(copy.children[1], nullptr);
  EXPECT_EQ(copy.children[0]->labels, leaf->labels);
  EXPECT_EQ(copy.children[0]->payload, leaf->payload);
}

TEST(Archive, SendsOnlyPortableFunctions) {
  using Function = std::function<int(int)>;
  EXPECT_EQ(FromBytes<Function>(ToBytes(MakePortable(AddTo{2})))(40), 42);
  EXPECT_THROW(ToBytes(Function(AddTo{2})), Error);
}

TEST(Archive, KeepsEveryKindOfBatch) {
  const Batch rows = MixedRows(200, 20);
  for (const Batch& batch : {AsDictionaries(rows), rows.Slice(3, 50), Batch::Empty(rows.schema)}) {
    const auto copy = FromBytes<Batch>(ToBytes(batch));
    EXPECT_EQ(*copy.schema, *batch.schema);
    EXPECT_EQ(RowsOf({copy}), RowsOf({batch}));
  }
  EXPECT_EQ(FromBytes<Batch>(ToBytes(Batch{MakeSchema({}), {}, 7})).rows, 7U);
}

TEST(Archive, ADamagedBatchIsRefusedOrSafeToRead) {
  const std::string whole = ToBytes(MixedRows(20, 5));
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    EXPECT_THROW(FromBytes<Batch>(whole.substr(0, random() % whole.size())), Error);
    std::string damaged = whole;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      EXPECT_EQ(FromBytes<Batch>(damaged).Compact().rows, 20U);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace tammar::internal
