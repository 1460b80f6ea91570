#include "storage/packed_rows.h"

#include <arrow/buffer.h>
#include <gtest/gtest.h>

#include <random>

#include "ops/join/key_sets.h"

namespace tammar::internal::storage {
namespace {

template <class T>
size_t BytesOfRoundTrip(const std::vector<T>& values) {
  Packer packer;
  packer.PutIntegers<T>(values);
  const std::string bytes = packer.Finish()->ToString();
  Unpacker unpacker(bytes);
  std::vector<T> back(values.size());
  unpacker.TakeIntegers<T>(back);
  EXPECT_EQ(back, values);
  EXPECT_TRUE(unpacker.is_at_end());
  return bytes.size();
}

TEST(Packing, KeepsIntegersOfEveryWidthAndCount) {
  std::mt19937_64 random(1);
  for (int bits = 0; bits <= 64; ++bits) {
    for (const size_t count : {1, 2, 7, 8, 9, 63, 64, 65, 300}) {
      const uint64_t base = random();
      std::vector<int64_t> scattered;
      std::vector<int64_t> walk;
      uint64_t position = base;
      for (size_t i = 0; i < count; ++i) {
        const uint64_t offset = bits == 0 ? 0 : random() >> (64 - bits);
        position += offset;
        scattered.push_back(static_cast<int64_t>(base + offset));
        walk.push_back(static_cast<int64_t>(position));
      }
      BytesOfRoundTrip(scattered);
      BytesOfRoundTrip(walk);
      BytesOfRoundTrip<int32_t>({walk.begin(), walk.end()});
      BytesOfRoundTrip<uint32_t>({scattered.begin(), scattered.end()});
    }
  }
}

TEST(Packing, TakesTheBitsOfTheRangeOrOfTheDeltas) {
  std::vector<int64_t> near;
  std::vector<int64_t> ascending;
  for (int64_t i = 0; i < 8000; ++i) {
    near.push_back(-1'000'000'000'000 + i * 37 % 16);
    ascending.push_back(1000 * i + i % 2);
  }
  EXPECT_LT(BytesOfRoundTrip(near), 4000 + 20);
  EXPECT_LT(BytesOfRoundTrip(ascending), 2000 + 20);
}

Batch VariedRows() {
  const SchemaPtr schema = MakeSchema({{"text", TypeId::kString},
                                       {"huge", TypeId::kHugeInt},
                                       {"flag", TypeId::kBool},
                                       {"same", TypeId::kFloat64}});
  constexpr size_t kRows = 200;
  const auto entries = Vector::Make(TypeId::kString, 2);
  entries->mutable_values<StringView>()[0] = StringView("a text that is not inline");
  entries->mutable_values<StringView>()[1] = StringView("");
  entries->MarkDictionary();
  const auto codes = Indices::Make(kRows);
  const auto huge = Vector::Make(TypeId::kHugeInt, kRows);
  const auto flags = Vector::Make(TypeId::kBool, kRows);
  for (size_t i = 0; i < kRows; ++i) {
    codes->data()[i] = i % 2;
    huge->mutable_values<Int128>()[i] = (static_cast<Int128>(i) - 100) * (Int128{1} << i % 120);
    flags->mutable_values<uint8_t>()[i] = i % 2;
    flags->mutable_validity()[i] = i % 3 == 0 ? 0 : 1;
  }
  return {schema,
          {{entries, codes}, Column(huge), Column(flags), Value::Double(-0.0).Repeat(kRows)},
          kRows};
}

TEST(PackedRows, KeepsValuesAndRefusesOrSurvivesDamage) {
  const Batch rows = VariedRows();
  const std::string whole = Packed(StreamOf<Batch>({rows}))->Next().value()->ToString();
  const auto unpack = [&](const std::string& bytes) {
    const Batch back = Unpacked(arrow::Buffer::FromString(bytes), rows.schema)->Next().value();
    return back.Slice(0, std::min(back.rows, rows.rows)).Compact();
  };
  const Batch back = unpack(whole);
  for (size_t column = 0; column < rows.columns.size(); ++column) {
    for (size_t row = 0; row < rows.rows; ++row) {
      ASSERT_EQ(Value::At(back.columns[column], row), Value::At(rows.columns[column], row));
    }
  }
  size_t refused = 0;
  for (size_t i = 1; i < whole.size(); ++i) {
    EXPECT_THROW(unpack(whole.substr(0, i)), Error);
    std::string damaged = whole;
    damaged[i] = static_cast<char>(~damaged[i]);
    try {
      unpack(damaged);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 10);
}

TEST(SentKeys, AgreeWithTheWholeSetWithinTheirBounds) {
  constexpr int64_t kFirst = -130;
  constexpr size_t kCount = 600;
  const auto all = Vector::Make(TypeId::kInt64, kCount);
  const auto keys = Vector::Make(TypeId::kInt64, kCount / 6);
  for (size_t i = 0; i < kCount; ++i) {
    all->mutable_values<int64_t>()[i] = kFirst + static_cast<int64_t>(i);
    keys->mutable_values<int64_t>()[i / 6] = static_cast<int64_t>(i / 6) * 3 - 41;
  }
  KeyRange range;
  range.Add(*keys);
  KeyBitmap whole(TypeId::kInt64, range, keys->size());
  whole.Add(keys);
  std::vector<uint8_t> expected(kCount);
  std::vector<uint8_t> actual(kCount);
  whole.Test(*all, expected.data());
  for (size_t low = 0; low < kCount; low += 11) {
    for (size_t high = low; high < kCount; high += 29) {
      const auto fragment = whole.Within(all->values<int64_t>()[low], all->values<int64_t>()[high]);
      KeySet::Load(fragment->Save())->Test(*all, actual.data());
      ASSERT_TRUE(std::equal(&actual[low], &actual[high] + 1, &expected[low]))
          << low << " " << high;
    }
  }
}

}  // namespace
}  // namespace tammar::internal::storage
