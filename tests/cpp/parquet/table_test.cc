#include <arrow/type.h>

#include "parquet/fixtures.h"

namespace tammar::internal {
namespace {

using ParquetTable = ParquetTest;

bool Contains(const std::string& text, const std::string& wanted) {
  return text.find(wanted) != std::string::npos;
}

TEST_F(ParquetTable, MatchesColumnsByNameAndWidensTheirTypes) {
  const std::string a = Write(
      BatchFrom({{"id", TypeId::kInt64, "[1]"}, {"v", TypeId::kInt32, "[10]"}}), {}, "a.parquet");
  const std::string b = Write(BatchFrom({{"w", TypeId::kString, R"(["x"])"},
                                         {"v", TypeId::kFloat64, "[2.5]"},
                                         {"id", TypeId::kInt32, "[2]"}}),
                              {}, "b.parquet");
  const Batch expected = BatchFrom({{"id", TypeId::kInt64, "[1, 2]"},
                                    {"v", TypeId::kFloat64, "[10, 2.5]"},
                                    {"w", TypeId::kString, R"([null, "x"])"},
                                    {"file", TypeId::kString, R"(["a", "b"])"}});
  const Strings names = expected.schema->names();
  const TablePtr table = OpenParquet({a, b}, {"file"});
  ExpectRows(Read(table, {names}), expected);
  EXPECT_EQ(SortedRowsOf(Read(OpenParquet({b, a}, {"file"}), {names})), SortedRowsOf({expected}));
  ExpectRows(Read(table, {names, {Call("is_null", {ColumnRef("w")})}}), expected.Slice(0, 1));
  ExpectRows(Read(table, {names, {Compare("v", "<", Int(3))}}), expected.Slice(1, 1));
  EXPECT_EQ(table->Scan({{}, {Compare("file", "=", Text("b"))}})->items(), 1);
}

TEST_F(ParquetTable, NamesFileAndColumnWhereTypesWouldLose) {
  const std::string big =
      Write(BatchFrom({{"v", TypeId::kInt64, "[9007199254740993]"}}), {}, "big");
  const std::string real = Write(BatchFrom({{"v", TypeId::kFloat64, "[0.5]"}}), {}, "real");
  const std::string text = Write(BatchFrom({{"v", TypeId::kString, R"(["1"])"}}), {}, "text");
  const std::string clash = ErrorOf([&] { OpenParquet({big, text}, {}); });
  EXPECT_TRUE(Contains(clash, "'v'") && Contains(clash, text)) << clash;
  const std::string loss = ErrorOf([&] { Read(OpenParquet({big, real}, {}), {{"v"}}); });
  EXPECT_TRUE(Contains(loss, "'v'") && Contains(loss, big)) << loss;
}

TEST_F(ParquetTable, ReadsNestedColumnsBesideFilteredFlatOnes) {
  const Type list = Type::FromArrow(arrow::list(arrow::int32()));
  const Type pair = Type::FromArrow(arrow::struct_({{"a", arrow::utf8()}, {"b", arrow::int8()}}));
  const Batch rows = BatchFrom({{"pair", pair, R"([["x", 1], null, [null, 3], ["z", 4], null])"},
                                {"list", list, "[[1, 2], [], null, [3, null], [4]]"},
                                {"id", TypeId::kInt64, "[0, 1, 2, 3, 4]"}});
  const TablePtr table = Open(Write(rows, {.group_rows = 4}));
  const ExprPtr filter = Call("in", {ColumnRef("id"), Int(1), Int(3), Int(4)});
  for (const size_t batch_rows : {1, 100}) {
    ExpectRows(Read(table, {rows.schema->names()}, batch_rows), rows);
    ExpectRows(Read(table, {rows.schema->names(), {filter}}, batch_rows),
               rows.Select(Indices::Copy(std::array{1U, 3U, 4U})));
  }
}

TEST_F(ParquetTable, PrunesRowGroupsByStatistics) {
  const TablePtr table = Open(
      Write(BatchFrom({{"n", TypeId::kInt32, "[1, 2, 3, null, 5, 5, null, null]"},
                       {"u", TypeId::kUInt32, "[1, 4000000000, 2, 3, 4, 5, 6, 7]"},
                       {"s", TypeId::kString, R"(["a", "é", "10", "9", "c", "d", "e", "f"])"}}),
            {.group_rows = 2}));
  const auto groups = [&](const ExprPtr& filter) { return table->Scan({{}, {filter}})->items(); };
  const ExprPtr n = ColumnRef("n");
  EXPECT_EQ(groups(Compare("n", "=", Int(2))), 1);
  EXPECT_EQ(groups(Compare("n", "=", Int(4))), 0);
  EXPECT_EQ(groups(Compare("n", "<>", Int(5))), 2);
  EXPECT_EQ(groups(Compare("n", ">", Real(2.5))), 2);
  EXPECT_EQ(groups(Call(">=", {Int(3), n})), 2);
  EXPECT_EQ(groups(Call("in", {n, Int(0), Int(5)})), 1);
  EXPECT_EQ(groups(Call("is_null", {n})), 2);
  EXPECT_EQ(groups(Call("is_not_null", {n})), 3);
  EXPECT_EQ(groups(Call("or", {Compare("n", "<", Int(2)), Compare("u", "=", Int(7))})), 2);
  EXPECT_EQ(groups(Compare("u", ">", Int(1LL << 31))), 1);
  EXPECT_EQ(groups(Compare("s", ">", Text("z"))), 1);
  EXPECT_EQ(groups(Compare("n", "<", ColumnRef("u"))), 4);
}

TEST_F(ParquetTable, StatisticsLeaveOutNaN) {
  const TablePtr table = Open(Write(BatchFrom({{"x", TypeId::kFloat64, "[4, NaN, 4]"}})));
  const auto count = [&](const std::string& function, double value) {
    return RowsOf(Read(table, {{"x"}, {Compare("x", function, Real(value))}})).size();
  };
  EXPECT_EQ(count("<>", 4), 1);
  EXPECT_EQ(count("=", 4), 2);
  EXPECT_EQ(count(">", 9), 1);
}

TEST_F(ParquetTable, AMissingNullCountIsNotZero) {
  const TablePtr table =
      Open(Write(BatchFrom({{"x", TypeId::kInt32, "[8, null, 8]"}}), {.statistics = false}));
  EXPECT_EQ(RowsOf(Read(table, {{"x"}, {Call("is_null", {ColumnRef("x")})}})), Strings{"null"});
  EXPECT_EQ(RowsOf(Read(table, {{"x"}, {Compare("x", "=", Int(8))}})), (Strings{"8", "8"}));
}

TEST_F(ParquetTable, EstimatesFromAllFooters) {
  const TablePtr table = Open(Write(RandomRows(8000, 0.25, 1), {.group_rows = 4000}));
  const auto of = [&](const char* name) {
    return table->Statistics(table->schema()->IndexOf(name));
  };
  EXPECT_EQ(table->EstimateRows(), 8000);
  EXPECT_TRUE(of("id").max == Value::Integer(TypeId::kInt64, 7999));
  EXPECT_EQ(of("id").distinct, 8000);
  EXPECT_EQ(of("percent").distinct, 100);
  EXPECT_NEAR(of("percent").null_share, 0.25, 0.05);
  EXPECT_NEAR(of("word").distinct.value_or(0), 12, 8);
}

TEST_F(ParquetTable, SplitsALargeRowGroupUnlessItsPagesAreCostlyToSkip) {
  const Batch rows{
      MakeSchema({{"f64", TypeId::kFloat64}}), {Value::Double(1).Repeat(800000)}, 800000};
  const auto items = [&](const FileStyle& format) {
    return Open(Write(rows, format))->Scan({{"f64"}})->items();
  };
  EXPECT_EQ(items({}), 3);
  EXPECT_EQ(items({.dictionary = false, .rare_encodings = true}), 1);
}

TEST_F(ParquetTable, AFileWithoutRowsKeepsItsSchema) {
  const Batch none = RandomRows(0, 0, 1);
  ExpectRows(Read(Open(Write(none)), {none.schema->names(), {ColumnRef("flag")}}), none);
}

TEST_F(ParquetTable, DamageIsAnErrorThatNamesTheFile) {
  std::mt19937 random(1);
  const Batch rows = RandomRows(250, 0.2, 2);
  int failures = 0;
  for (const FileStyle& format : ManyFormats()) {
    const std::string bytes = BytesOf(Write(rows, format));
    for (int trial = 0; trial < 100; ++trial) {
      std::string damaged = bytes;
      Mutate(damaged, random);
      const std::string path = WriteBytes(damaged, "damaged.parquet");
      const std::string error = ErrorOf([&] {
        const TablePtr table = Open(path);
        ScanRequest request{table->schema()->names()};
        for (size_t column = 0; column < request.columns.size(); ++column) {
          table->Statistics(column);
        }
        if (trial % 2 == 0) {
          request.filters = {
              Call("is_null", {ColumnRef(request.columns[trial % request.columns.size()])})};
        }
        for (const Batch& batch : Read(table, request, 100)) batch.Compact();
      });
      if (error == "no error") continue;
      ++failures;
      ASSERT_TRUE(Contains(error, path)) << error;
    }
  }
  EXPECT_GT(failures, 50);
}

}  // namespace
}  // namespace tammar::internal
