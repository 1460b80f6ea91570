// Aggregates of small inputs with known answers. Each row goes through a Partial of its own.
#include <gtest/gtest.h>

#include "aggregate/aggregation.h"

namespace tammar::internal {
namespace {

Strings Answer(const Aggregation& aggregation, const Type& type, const std::string& values) {
  TestChannel channel;
  return aggregation.InThreeModes(channel, Split(BatchFrom({{"v", type, values}}), 1));
}

const Aggregation kTotal{{}, {Of("sum", {"v"})}};
const Type kWidest = Type::Decimal(38, 0);

TEST(Answers, NoRowsGiveOneRowOnlyWithoutKeys) {
  const std::vector calls = {Of("count"), Of("sum", {"v"}), Of("list", {"v"})};
  TestChannel channel;
  EXPECT_EQ(Answer({{}, calls}, TypeId::kInt32, "[]"), Strings{"0|null|null"});
  EXPECT_EQ(Answer({{"v"}, calls}, TypeId::kInt32, "[]"), Strings{});
  EXPECT_EQ((Aggregation{{}, calls}.InThreeModes(channel, {})), Strings{"0|null|null"});
  EXPECT_EQ((Aggregation{{"v"}, calls}.InThreeModes(channel, {})), Strings{});
}

TEST(Answers, ASumOverflowsOnlyByItsTotal) {
  const auto error = [](const char* values) {
    return ErrorOf([&] { Answer(kTotal, kWidest, values); });
  };
  const std::string overflow = "overflow in sum(v): the total does not fit DECIMAL(38,0)";
  EXPECT_EQ(error(R"(["9e37", "9e37"])"), overflow);
  EXPECT_EQ(error(R"(["6e37", "6e37"])"), overflow);
  EXPECT_EQ(error(R"(["9e37", "9e37", "9e37", "9e37"])"), overflow);
  EXPECT_EQ(Answer(kTotal, kWidest, R"(["9e37", "9e37", "-9e37", "-9e37", "5"])"), Strings{"5"});
}

TEST(Answers, ASumIsWiderThanItsInput) {
  EXPECT_EQ(Answer(kTotal, Type::Decimal(4, 2), R"(["99.99", "0.02"])"), Strings{"100.01"});
  EXPECT_EQ(Answer(kTotal, TypeId::kInt64, "[9223372036854775807, 9223372036854775807, 2]"),
            Strings{"18446744073709551616"});
}

TEST(Answers, NullsZerosAndNansAreOneGroupEach) {
  EXPECT_EQ(Answer({{"v"}, {Of("count")}}, TypeId::kFloat64, "[0.0, null, NaN, -0.0, NaN, null]"),
            (Strings{"0|2", "nan|2", "null|2"}));
}

TEST(Answers, VarianceSurvivesALargeOffset) {
  EXPECT_EQ(Answer({{}, {Of("var_samp", {"v"})}}, TypeId::kInt64,
                   "[1000000000000001, 1000000000000003, 1000000000000005]"),
            Strings{"4"});
}

}  // namespace
}  // namespace tammar::internal
