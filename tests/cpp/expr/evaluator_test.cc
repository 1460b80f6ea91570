#include "expr/evaluator.h"

#include <gtest/gtest.h>

#include "support/data.h"
#include "support/simd.h"

namespace tammar::internal {
namespace {

ExprPtr Int(int value) { return Literal(Value::Integer(TypeId::kInt32, value)); }
ExprPtr Text(const char* value) { return Literal(Value::String(value)); }

const ExprPtr a = ColumnRef("a");
const ExprPtr b = ColumnRef("b");
const ExprPtr s = ColumnRef("s");
const ExprPtr quotient = Call("//", {a, b});
const ExprPtr number = CastTo(s, TypeId::kInt32);

Batch Rows() {
  return BatchFrom({{"a", TypeId::kInt32, "[6, 7, null, 9]"},
                    {"b", TypeId::kInt32, "[2, 0, 0, null]"},
                    {"s", TypeId::kString, R"(["1", "x", null, "4"])"}});
}

Strings Evaluate(const ExprPtr& expr, const Batch& batch) {
  return ValuesOf(Evaluator({expr}, *batch.schema).Evaluate(batch)[0]);
}

std::vector<uint32_t> Select(const ExprPtr& condition, const Batch& batch) {
  const IndicesPtr rows = Predicate(condition, *batch.schema).Select(batch);
  return {rows->begin(), rows->end()};
}

Batch Dictionary(const std::string& entries, const std::vector<uint32_t>& codes) {
  const VectorPtr source = ColumnFrom(TypeId::kString, entries).Flat();
  const auto dictionary =
      Gather(source, Indices::Sequence(0, source->size())->data(), source->size());
  dictionary->MarkDictionary();
  return {MakeSchema({{"s", TypeId::kString}}),
          {Column(dictionary, Indices::Copy(codes))},
          codes.size()};
}

TEST(CanFail, IsTrueWheneverSomeRowCouldRaise) {
  const SchemaPtr schema = Rows().schema;
  for (const ExprPtr& expr :
       {quotient, number, Call("+", {a, b}), Call("neg", {a}), Call("abs", {a}),
        Call("//", {a, Int(-1)}), Call("//", {Int(1), Int(0)}), Call("like_escape", {s, s, s}),
        Call("regexp_matches", {s, s}), Call("json_extract", {s, Text("k")}),
        Call("is_null", {number})}) {
    EXPECT_TRUE(CanFail(expr, *schema)) << expr->name;
  }
}

TEST(CanFail, IsFalseForEverydayFilters) {
  const SchemaPtr schema = Rows().schema;
  for (const ExprPtr& expr :
       {Call("<", {a, b}), Call("/", {a, b}), Call("%", {a, Int(2)}),
        Call("in", {a, Int(1), Int(2)}), Call("like", {s, Text("a%b_")}),
        Call("regexp_matches", {s, Text("a+")}), Call("substring", {s, Int(2), Int(3)}),
        TryCastTo(s, TypeId::kInt32), CastTo(a, TypeId::kInt64)}) {
    EXPECT_FALSE(CanFail(expr, *schema)) << expr->name;
  }
}

TEST(Evaluator, RaisesOnlyForRowsThatSqlEvaluates) {
  const Batch batch = Rows();
  const ExprPtr is_safe = Call("<>", {b, Int(0)});
  const ExprPtr is_three = Call("=", {quotient, Int(3)});
  EXPECT_EQ(ErrorOf([&] { Evaluate(quotient, batch); }), "division by zero");
  EXPECT_EQ(Evaluate(quotient, batch.Slice(2, 2)), (Strings{"null", "null"}));
  EXPECT_EQ(Evaluate(Call("case", {is_safe, quotient, Int(0)}), batch),
            (Strings{"3", "0", "0", "0"}));
  EXPECT_EQ(Evaluate(Call("coalesce", {b, quotient}), batch), (Strings{"2", "0", "0", "null"}));
  EXPECT_EQ(Evaluate(Call("and", {is_safe, is_three}), batch),
            (Strings{"true", "false", "false", "null"}));
  EXPECT_EQ(Evaluate(Call("try", {quotient}), batch), (Strings{"3", "null", "null", "null"}));
  EXPECT_EQ(Select(Call("and", {is_safe, is_three}), batch), (std::vector<uint32_t>{0}));
  EXPECT_EQ(Select(Call("or", {Call("not", {is_safe}), is_three}), batch),
            (std::vector<uint32_t>{0, 1, 2}));
}

TEST(Evaluator, RaisesForAConstantOnlyIfARowReachesIt) {
  const ExprPtr broken = Call("//", {Int(1), Int(0)});
  const auto guarded = [&](int limit) {
    return Call("case", {Call(">", {a, Int(limit)}), broken, Int(5)});
  };
  EXPECT_EQ(Evaluate(guarded(9), Rows()), Strings(4, "5"));
  EXPECT_EQ(Evaluate(broken, Rows().Slice(0, 0)), Strings{});
  EXPECT_EQ(ErrorOf([&] { Evaluate(guarded(8), Rows()); }), "division by zero");
}

TEST(Evaluator, IgnoresEntriesThatNoRowUses) {
  const std::string entries = R"(["1", "x", "3"])";
  EXPECT_EQ(Evaluate(number, Dictionary(entries, {2, 0, 0, 2})), (Strings{"3", "1", "1", "3"}));
  EXPECT_EQ(ErrorOf([&] { Evaluate(number, Dictionary(entries, {0, 1})); }),
            "cannot convert the VARCHAR 'x' to INTEGER");
}

TEST(Evaluator, KeepsDictionariesEncodedAndNoticesANewOne) {
  Evaluator evaluator({Call("upper", {s})}, *MakeSchema({{"s", TypeId::kString}}));
  const Column first = evaluator.Evaluate(Dictionary(R"(["a", "b"])", {1, 0, 1}))[0];
  EXPECT_TRUE(first.is_dictionary());
  EXPECT_EQ(ValuesOf(first), ValuesOf(ColumnFrom(TypeId::kString, R"(["B", "A", "B"])")));
  EXPECT_EQ(ValuesOf(evaluator.Evaluate(Dictionary(R"(["c", null])", {1, 0}))[0]),
            ValuesOf(ColumnFrom(TypeId::kString, R"([null, "C"])")));
}

TEST(Evaluator, TakesConstantColumns) {
  Batch batch = Rows();
  batch.columns[1] = Value::Integer(TypeId::kInt32, 3).Repeat(batch.rows);
  EXPECT_EQ(Evaluate(quotient, batch), (Strings{"2", "2", "null", "3"}));
  EXPECT_EQ(Evaluate(Call("+", {b, b}), batch), Strings(4, "6"));
  EXPECT_EQ(Evaluate(Call("list_extract", {Call("list_value", {b, a}), Int(1)}), batch),
            Strings(4, "3"));
}

TEST(Evaluator, ComputesASharedSubtreeOnce) {
  ExprPtr doubled = CastTo(a, TypeId::kFloat64);
  for (int i = 0; i < 100; ++i) doubled = Call("+", {doubled, doubled});
  const ExprPtr halved = Call("/", {doubled, Literal(Value::Double(0x1p100))});
  EXPECT_EQ(Evaluate(halved, Rows()), (Strings{"6", "7", "null", "9"}));
}

TEST(Substitute, RewritesASharedSubtreeOnceAndNotItsReplacements) {
  ExprPtr doubled = a;
  for (int i = 0; i < 100; ++i) doubled = Call("+", {doubled, doubled});
  const ExprPtr swapped = Substitute(doubled, {{"a", b}, {"b", s}});
  EXPECT_EQ(swapped->args[0], swapped->args[1]);
  EXPECT_EQ(ColumnsOf(swapped), NameSet{"b"});
}

TEST(Cast, RoundsALargeIntegerToTheNearestDouble) {
  // This lies just above the midpoint of two doubles. Rounding it twice would give the lower one.
  const Int128 number = (Int128{1} << 100) + (Int128{1} << 47) + 1;
  const ExprPtr huge = Literal(Value::Integer(TypeId::kHugeInt, number));
  EXPECT_EQ(EvaluateConstant(CastTo(huge, TypeId::kFloat64)).real(), 0x1p100 + 0x1p48);
}

TEST(Evaluator, RefusesDeepTrees) {
  ExprPtr deep = a;
  while (deep->depth < Expr::kMaxDepth) deep = Call("+", {deep, Int(1)});
  EXPECT_EQ(Evaluate(deep, Rows())[0], "505");
  EXPECT_EQ(ErrorOf([&] { Call("neg", {deep}); }),
            "an expression is nested more than 500 levels deep");
}

TEST(TypeOf, IsUnknownOverAnUnknownColumnButChecksNames) {
  const SchemaPtr schema = MakeSchema({{"a", TypeId::kUnknown}});
  EXPECT_TRUE(TypeOf(Call("+", {a, Int(1)}), *schema).is(TypeId::kUnknown));
  EXPECT_TRUE(
      ErrorOf([&] { TypeOf(Call("uper", {a}), *schema); }).starts_with("unknown function 'uper'"));
  EXPECT_TRUE(
      ErrorOf([&] { TypeOf(Call("+", {a, b}), *schema); }).starts_with("unknown column 'b'"));
}

TEST(Predicate, SelectsTheSameRowsWithAndWithoutVectorInstructions) {
  std::vector<int> values;
  std::vector<uint32_t> expected;
  for (int row = 0; row < 1000; ++row) {
    const int value = row * 7919 % 1009;
    values.push_back(value);
    if (value * 3 > 900 && value <= 800) expected.push_back(row);
  }
  const Batch batch = BatchFrom({{"a", TypeId::kInt32, Cat('[', JoinText(values), ']')}});
  const ExprPtr condition =
      Call("and", {Call(">", {Call("*", {a, Int(3)}), Int(900)}), Call("<=", {a, Int(800)})});
  for (const Simd level : kSimdLevels) {
    const SimdLimit limit(level);
    EXPECT_EQ(Select(condition, batch), expected);
  }
}

}  // namespace
}  // namespace tammar::internal
