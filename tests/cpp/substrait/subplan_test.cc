#include "substrait/subplan.h"

#include <gtest/gtest.h>

#include <random>

#include "expr/print.h"
#include "expr/scalar_code.h"
#include "substrait/fields.h"
#include "substrait/protobuf.h"
#include "substrait/refusal.h"
#include "support/subplans.h"

namespace tammar::internal::substrait {
namespace {

std::string Written(const Subplan& subplan) { return WriteSubplan("t", *SubplanSchema(), subplan); }

Subplan Projecting(const ExprPtr& expr) { return {.columns = {{"x", expr}}}; }

void ExpectEqual(const ExprPtr& a, const ExprPtr& b) {
  EXPECT_TRUE(*a == *b) << ToSql(a) << " is not " << ToSql(b);
}

void ExpectRoundTrip(const Subplan& given) {
  const Subplan read = ReadSubplan(Written(given)).subplan;
  EXPECT_EQ(read.is_grouped, given.is_grouped);
  EXPECT_EQ(read.limit, given.limit);
  EXPECT_EQ(ToSql(read.order), ToSql(given.order));
  ASSERT_EQ(read.filters.size(), given.filters.size());
  for (size_t i = 0; i < read.filters.size(); ++i) ExpectEqual(read.filters[i], given.filters[i]);
  ASSERT_EQ(read.columns.size(), given.columns.size());
  for (size_t i = 0; i < read.columns.size(); ++i) {
    EXPECT_EQ(read.columns[i].name, given.columns[i].name);
    ExpectEqual(read.columns[i].expr, given.columns[i].expr);
  }
  ASSERT_EQ(read.aggregates.size(), given.aggregates.size());
  for (size_t i = 0; i < read.aggregates.size(); ++i) {
    EXPECT_EQ(read.aggregates[i].name, given.aggregates[i].name);
    EXPECT_TRUE(read.aggregates[i].call == given.aggregates[i].call);
  }
}

// Empty if the bytes are accepted.
std::string RefusalOf(std::string_view bytes) {
  try {
    ReadSubplan(bytes);
    return "";
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), Fault::kQuery) << error.what();
    return error.what();
  }
}

void ExpectRefusal(std::string_view bytes, std::string_view reason) {
  const std::string refusal = RefusalOf(bytes);
  EXPECT_NE(refusal.find(reason), std::string::npos) << refusal;
}

std::string Replaced(std::string bytes, std::string_view from, std::string_view to) {
  return bytes.replace(bytes.find(from), from.size(), to);
}

// `function(x, x)`, where x is the same again, `levels` deep.
ExprPtr Doubled(const std::string& function, ExprPtr x, int levels) {
  for (int i = 0; i < levels; ++i) x = Call(function, {x, x});
  return x;
}

ExprPtr Negated(int times) {
  ExprPtr x = ColumnRef("i");
  for (int i = 0; i < times; ++i) x = Call("neg", {x});
  return x;
}

TEST(Subplan, RoundTrips) {
  for (const Subplan& subplan : SampleSubplans()) ExpectRoundTrip(subplan);
}

TEST(Subplan, DeclaresOnlyTheColumnsThatItUses) {
  const SchemaPtr schema = SubplanSchema();
  const NamedSubplan read = ReadSubplan(WriteSubplan("a.b/c", *schema, SampleSubplans()[2]));
  std::vector<Field> used = schema->fields();
  used.erase(used.begin() + 1);
  EXPECT_EQ(read.table, "a.b/c");
  EXPECT_EQ(read.schema->fields(), used);
  EXPECT_EQ(ReadSubplan(Written({})).schema->size(), 0);
}

TEST(Subplan, WritesASharedSubtreeOnce) {
  const ExprPtr x = Doubled("+", ColumnRef("i"), 150);
  const std::string bytes = Written(Projecting(x));
  EXPECT_LT(bytes.size(), 150 * 100);
  ExprPtr read = ReadSubplan(bytes).subplan.columns[0].expr;
  EXPECT_EQ(read->hash, x->hash);
  for (; read->depth > 1; read = read->args[0]) EXPECT_EQ(read->args[0], read->args[1]);
}

TEST(Subplan, MakesEqualTreesOne) {
  const Subplan twins{
      .columns = {{"a", Doubled("+", ColumnRef("i"), 8)}, {"b", Doubled("+", ColumnRef("i"), 8)}}};
  const Subplan read = ReadSubplan(Written(twins)).subplan;
  EXPECT_EQ(read.columns[0].expr, read.columns[1].expr);
}

TEST(Subplan, TakesLongListsAndManyFilters) {
  std::vector<ExprPtr> args = {ColumnRef("i")};
  for (int i = 0; i < 50'000; ++i) args.push_back(IntegerLiteral(i));
  Subplan subplan = Projecting(Call("in", args));
  for (int i = 1; i < 1000; ++i) subplan.filters.push_back(Call("<>", {args[0], args[i]}));
  ExpectRoundTrip(subplan);
}

TEST(Subplan, CannotHoldWhatStorageCannotRepeat) {
  const ExprPtr i = ColumnRef("i");
  const ExprPtr user = UserCall(std::make_shared<ScalarCode>(), {i});
  for (const ExprPtr& operand :
       {user, OuterColumnRef("i", TypeId::kInt32), Call("random", {}), AggregateRef({"count"}),
        Negated(kMaxPlanDepth), Literal(Value::Null(SubplanSchema()->TypeOf("wide")))}) {
    const ExprPtr whole = Call("is_null", {operand});
    EXPECT_FALSE(CanWrite(whole));
    EXPECT_FALSE(CanWrite(AggregateCall{"sum", {i}, false, whole}));
    EXPECT_THROW(Written(Projecting(whole)), Error);
  }
  EXPECT_TRUE(CanWrite(AggregateCall{"sum", {i}}));
  EXPECT_TRUE(CanWrite(Negated(kMaxPlanDepth - 1)));
  ExpectRoundTrip(Projecting(Negated(kMaxPlanDepth - 1)));
}

TEST(Subplan, IsRefusedPastItsLimits) {
  const Subplan large = Projecting(Literal(Value::String(std::string(kMaxPlanBytes, 'x'))));
  ExpectRefusal(Written(large), "1048576 bytes");

  std::vector<ExprPtr> sums;
  for (size_t i = 0; i < kMaxPlanExpressions; ++i) {
    sums.push_back(Call("+", {ColumnRef("i"), IntegerLiteral(i)}));
  }
  const Subplan wide = Projecting(Call("greatest", sums));
  ExpectRefusal(Written(wide), "10000 expressions");

  EXPECT_FALSE(TryWriteSubplan("t", *SubplanSchema(), large).has_value());
  EXPECT_FALSE(TryWriteSubplan("t", *SubplanSchema(), wide).has_value());
  EXPECT_EQ(TryWriteSubplan("t", *SubplanSchema(), SampleSubplans()[2]),
            Written(SampleSubplans()[2]));

  Type deep = TypeId::kBool;
  for (int i = 0; i < kMaxPlanDepth; ++i) deep = ListType(deep);
  ExpectRefusal(Written(Projecting(Literal(Value::Null(deep)))), "200 levels");
}

TEST(Subplan, IsRefusedIfAFewBytesStandForEndlessWork) {
  // The writer cannot be given nested ANDs, so another function of as many letters is renamed.
  ExpectRefusal(Replaced(Written(Projecting(Doubled("gcd", ColumnRef("i"), 60))), "gcd", "and"),
                "nests a connective");

  ExprPtr body = ColumnRef("i");
  for (int level = 0; level < 8; ++level) {
    const ExprPtr lambda = Lambda({"x"}, body);
    const auto use = [&](const ExprPtr& list) {
      return Call("len", {Call("list_transform", {list, lambda})});
    };
    body = Call("+", {use(ColumnRef("")), use(Call("list_reverse", {ColumnRef("")}))});
  }
  ExpectRefusal(Written(Projecting(body)), "10000 expressions");
}

TEST(Subplan, IsRefusedForAValueThatItsTypeCannotHold) {
  for (const Value& value :
       {Value::Integer(TypeId::kInt8, 128), Value::Integer(TypeId::kUInt16, -1),
        Value::Integer(Type::Decimal(2, 0), 100), Value::Integer(TypeId::kTime, -1)}) {
    ExpectRefusal(Written(Projecting(Literal(value))), "out of the range");
  }
  const std::string text = Written(Projecting(Literal(Value::String("abc"))));
  ExpectRefusal(Replaced(text, "abc",
                         "a\xff"
                         "c"),
                "not UTF-8");
  const std::string labels = Written(Projecting(IntegerLiteral(1, Type::Enum({"one", "two"}))));
  ExpectRefusal(Replaced(labels, "two", "one"), "one");
}

TEST(Subplan, IsRefusedWithAnotherToolsFunction) {
  const std::string bytes = Written(Projecting(Negated(1)));
  ExpectRefusal(Replaced(bytes, "io.tammar", "io.wombat"), "'neg' of extension:io.wombat");
  ExpectRefusal(bytes + TextField(proto::PlanMessage::kAdvanced, ""), "unknown field 4");
  ExpectRefusal("", "root");
}

TEST(Subplan, DamageIsAQueryErrorOrAnotherPlan) {
  std::mt19937 random(7);
  int refused = 0;
  int accepted = 0;
  for (const Subplan& subplan : SampleSubplans()) {
    const std::string bytes = Written(subplan);
    for (size_t at = 0; at < bytes.size(); ++at) {
      std::string damaged = bytes;
      damaged[at] = static_cast<char>(damaged[at] ^ (1 << random() % 8));
      if (RefusalOf(damaged).empty()) {
        ++accepted;
      } else {
        ++refused;
      }
      RefusalOf(bytes.substr(0, at));
    }
  }
  EXPECT_GT(refused, accepted);
  EXPECT_GT(accepted, 0);
}

}  // namespace
}  // namespace tammar::internal::substrait
