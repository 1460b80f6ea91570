#include <cmath>

#include "expr/evaluator.h"
#include "expr/print.h"
#include "parquet/fixtures.h"

namespace tammar::internal {
namespace {

using ParquetScan = ParquetTest;

// The multiples of `step` from `low` to `high`, for a column of INTEGER or BIGINT.
class Multiples : public RuntimeFilter {
 public:
  Multiples(Type type, int64_t low, int64_t high, int64_t step)
      : type_(std::move(type)), low_(low), high_(high), step_(step) {}

  bool is_empty() const override { return low_ > high_; }
  std::optional<std::pair<Value, Value>> Bounds() const override {
    return std::pair(Value::Integer(type_, low_), Value::Integer(type_, high_));
  }
  double Density(const Value&, const Value&) const override { return 1.0 / step_; }
  void Test(const Vector& keys, uint8_t* pass) const override {
    tested += keys.size();
    for (size_t i = 0; i < keys.size(); ++i) {
      const int64_t key =
          type_.is(TypeId::kInt32) ? keys.values<int32_t>()[i] : keys.values<int64_t>()[i];
      pass[i] = keys.IsValid(i) && key >= low_ && key <= high_ && key % step_ == 0;
    }
  }

  mutable size_t tested = 0;

 private:
  Type type_;
  int64_t low_, high_, step_;
};

struct KeyedRead {
  std::vector<Batch> batches;
  size_t bytes;
};

KeyedRead ReadWithKeys(const TablePtr& table, const std::string& column,
                       std::shared_ptr<const RuntimeFilter> keys) {
  const auto id = std::make_shared<RuntimeFilterName>();
  TestChannel channel;
  const auto slot = RuntimeFilterSlot::Of(id, channel.run());
  slot->filter = std::move(keys);
  auto batches = channel.Read(table->Scan({table->schema()->names(), {}, {{column, id}}}));
  return {std::move(batches), channel.run().bytes_read};
}

Batch Filtered(const Batch& rows, const std::vector<ExprPtr>& filters) {
  return Predicate(Conjunction(filters), *rows.schema).Filter(rows);
}

std::vector<std::vector<ExprPtr>> ManyFilters() {
  const auto column = ColumnRef;
  return {
      {Compare("percent", "<", Int(0))},
      {Compare("percent", "=", Int(3))},
      {Compare("percent", ">=", Int(10)), Compare("percent", "<", Int(40))},
      {Call("<", {Int(2), column("percent")})},
      {Compare("id", ">", Int(1500)), Compare("word", "<>", Text("word w")), column("flag")},
      {Call("is_null", {column("word")})},
      {Call("is_not_null", {column("d15")}), Compare("text", "like", Text("%7x%"))},
      {Compare("i8", "<", column("percent")), Compare("i8", ">", Int(0))},
      {Call("or", {Compare("id", "<", Int(5)), Compare("id", "=", Int(1400))})},
      {Call("in", {column("id"), Int(0), Int(699), Int(700), Int(1999)})},
      {Compare("f64", ">", Real(100)), Compare("u32", ">", Int(1LL << 31))},
      {Compare("f64", "=", Real(NAN))},
      {Compare("u64", "<", Int(1LL << 58)), Compare("d4", "<", Int(0))},
      {Compare("same", "<>", Int(7))},
  };
}

TEST_F(ParquetScan, ReadsEveryTypeAndFormatAsArrowDoes) {
  for (const double null_share : {0.0, 0.2, 1.0}) {
    const Batch rows = RandomRows(2000, null_share, 1);
    for (const FileStyle& format : ManyFormats()) {
      SCOPED_TRACE(testing::Message() << format.codec << format.page_bytes << ' ' << null_share);
      const std::string path = Write(rows, format);
      const Batch expected = ReadWithArrow(path);
      for (const size_t batch_rows : {1, 77, 4096}) {
        ExpectRows(Read(Open(path), {rows.schema->names()}, batch_rows), expected);
      }
    }
  }
}

TEST_F(ParquetScan, FiltersWhileDecodingAsAFilterAfterwardsWould) {
  for (const double null_share : {0.0, 0.3}) {
    const Batch rows = RandomRows(2000, null_share, 2);
    for (const FileStyle& format : ManyFormats()) {
      const TablePtr table = Open(Write(rows, format));
      size_t trial = format.page_bytes;
      for (const std::vector<ExprPtr>& filters : ManyFilters()) {
        SCOPED_TRACE(Cat(format.codec, format.page_bytes, ' ', ToSql(Conjunction(filters))));
        ++trial;
        const size_t batch_rows = std::array{1, 50, 4096}[trial % 3];
        ExpectRows(Read(table, {rows.schema->names(), filters}, batch_rows),
                   Filtered(rows, filters));
      }
    }
  }
}

TEST_F(ParquetScan, CountsRowsWithoutReadingAColumn) {
  TestChannel channel;
  size_t rows = 0;
  for (const Batch& batch : channel.Read(Open(Write(RandomRows(5000, 0, 3)))->Scan({}))) {
    rows += batch.rows;
  }
  EXPECT_EQ(rows, 5000);
  EXPECT_EQ(channel.run().bytes_read, 0);
}

TEST_F(ParquetScan, AFilterThatCanFailSeesOnlyRowsThatPassedEarlierOnes) {
  const TablePtr table =
      Open(Write(BatchFrom({{"kind", TypeId::kInt32, "[1, 2, 1, 1, 1]"},
                            {"s", TypeId::kString, R"(["7","x","8","7","7"])"}})));
  const ExprPtr is_seven = Call("=", {CastTo(ColumnRef("s"), TypeId::kInt64), Int(7)});
  EXPECT_EQ(RowsOf(Read(table, {{"kind"}, {Compare("kind", "=", Int(1)), is_seven}})),
            (Strings{"1", "1", "1"}));
  EXPECT_THROW(Read(table, {{"kind"}, {is_seven}}), Error);
}

TEST_F(ParquetScan, SmallDictionariesStayCoded) {
  for (const double null_share : {0.0, 0.5}) {
    const auto batches =
        Read(Open(Write(RandomRows(2000, null_share, 4))), {{"word", "percent"}}, 1000);
    ASSERT_EQ(batches.size(), 2);
    EXPECT_TRUE(batches[0].columns[0].is_dictionary());
    EXPECT_EQ(batches[0].columns[0].vector(), batches[1].columns[0].vector());
    EXPECT_EQ(batches[0].columns[0].vector()->size(), null_share > 0 ? 13 : 12);
    EXPECT_TRUE(batches[0].columns[1].is_dictionary());
  }
}

TEST_F(ParquetScan, ASelectiveFilterStillFillsBatches) {
  const auto batches =
      Read(Open(Write(RandomRows(20000, 0, 5))), {{"id"}, {Compare("percent", "<", Int(20))}}, 200);
  EXPECT_LT(batches.size(), 25);
  for (const Batch& batch : batches) EXPECT_LE(batch.rows, 300);
}

TEST_F(ParquetScan, SkipsPagesWithoutASelectedRow) {
  const TablePtr table =
      Open(Write(RandomRows(20000, 0, 6), {.dictionary = false, .page_bytes = 16000}));
  const auto bytes_read = [&](const ScanRequest& request) {
    TestChannel channel;
    channel.Read(table->Scan(request));
    return channel.run().bytes_read.load();
  };
  const ExprPtr one_row = Compare("id", "=", Int(15000));
  EXPECT_GT(bytes_read({{"i64"}}), 100000);
  EXPECT_LT(bytes_read({{"i64"}, {one_row}}) - bytes_read({{}, {one_row}}), 25000);
  const ExprPtr no_row = Compare("word", "=", Text("word a"));
  EXPECT_EQ(bytes_read({{"i64"}, {no_row}}), bytes_read({{}, {no_row}}));
}

TEST_F(ParquetScan, AnItemsBatchesDoNotDependOnEarlierItems) {
  const auto spec = Open(Write(RandomRows(3000, 0.1, 7), {.group_rows = 1000}))
                        ->Scan({{"id"}, {Compare("percent", "<", Int(30)), ColumnRef("flag")}});
  const auto last_item_after = [&](size_t first) {
    TestChannel channel({.batch_rows = 32});
    const auto source = spec->Open(channel);
    std::vector<Strings> batches;
    for (size_t item = first; item < 3; ++item) {
      batches.clear();
      source->Start(item);
      for (Batch batch; source->Next(batch);) batches.push_back(RowsOf({batch}));
    }
    return batches;
  };
  EXPECT_EQ(last_item_after(0), last_item_after(2));
}

TEST_F(ParquetScan, RuntimeFiltersDropRowsAndRowGroups) {
  const Batch rows = RandomRows(4000, 0.1, 8);
  const TablePtr table = Open(Write(rows, {.group_rows = 1000}));
  const auto is_multiple = [](const std::string& column) {
    return Call("=", {Compare(column, "%", Int(5)), Int(0)});
  };
  const KeyedRead all = ReadWithKeys(table, "id", nullptr);
  ExpectRows(all.batches, rows);

  const auto fifths = std::make_shared<Multiples>(TypeId::kInt32, 0, 99, 5);
  ExpectRows(ReadWithKeys(table, "percent", fifths).batches,
             Filtered(rows, {is_multiple("percent")}));
  EXPECT_LE(fifths->tested, 4 * 101) << "once for each dictionary entry";

  const auto early = std::make_shared<Multiples>(TypeId::kInt64, 0, 999, 5);
  const KeyedRead first_group = ReadWithKeys(table, "id", early);
  ExpectRows(first_group.batches, Filtered(rows.Slice(0, 1000), {is_multiple("id")}));
  EXPECT_EQ(early->tested, 1000);
  EXPECT_LT(first_group.bytes, all.bytes / 3);

  EXPECT_EQ(ReadWithKeys(table, "id", std::make_shared<Multiples>(TypeId::kInt64, 1, 0, 1)).bytes,
            0);
}

TEST_F(ParquetScan, GivesUpOnARuntimeFilterThatRejectsLittle) {
  const auto every = std::make_shared<Multiples>(TypeId::kInt64, 0, 20000, 1);
  ReadWithKeys(Open(Write(RandomRows(20000, 0, 9), {.dictionary = false})), "id", every);
  EXPECT_LT(every->tested, 10000);
}

}  // namespace
}  // namespace tammar::internal
