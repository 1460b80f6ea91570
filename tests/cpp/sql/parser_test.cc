// The expected names and types are DuckDB's. A name has brackets around every operator, so it shows
// the shape of the tree.
#include "sql/parser.h"

#include <gtest/gtest.h>

#include "sql/literals.h"
#include "sql/naming.h"
#include "support/damaged_sql.h"

namespace tammar::internal::sql {
namespace {

using Cases = std::initializer_list<std::pair<std::string, std::string>>;

std::string NameOf(const std::string& text) {
  const Source source(text);
  return DefaultName(*ParseExpression(source), source);
}

/// Empty if the text is accepted.
std::string RefusalOf(const std::string& text) {
  try {
    ParseScript(Source(text));
    return "";
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), Fault::kQuery);
    return error.what();
  }
}

std::string Repeated(const std::string& piece, int times) {
  return JoinText(std::vector(times, piece), "");
}

ast::QueryPtr QueryOf(const std::string& text) {
  return std::get<ast::QueryPtr>(ParseScript(Source(text)).statements.at(0).node);
}

TEST(Parser, BindsOperatorsByPrecedence) {
  for (const auto& [text, name] : Cases{
           {"a or not b and c", "(a OR ((NOT b) AND c))"},
           {"not a = b is null", "(NOT ((a = b) IS NULL))"},
           {"a - b - c * -d ** 2", "((a - b) - (c * ((-(d)) ** 2)))"},
           {"a || b & c + 1", "(a || (b & (c + 1)))"},
           {"~a + 1 | 2", "((~((a + 1))) | 2)"},
           {"a between 1 and 2 and b", "((a BETWEEN 1 AND 2) AND b)"},
           {"a not like b || c = d", "((a !~~ (b || c)) = d)"},
           {"a is distinct from b < c", "(a IS DISTINCT FROM (b < c))"},
           {"-1::int", "(-(CAST(1 AS INTEGER)))"},
           {"timestamp 'x'::date", "CAST(CAST('x' AS TIMESTAMP) AS date)"},
           {"((select 1) + 1)", "((SELECT 1) + 1)"},
       }) {
    EXPECT_EQ(NameOf(text), name);
  }
}

TEST(Parser, ReadsAnArrowAsALambdaOnlyWhereOneIsDue) {
  EXPECT_EQ(NameOf("j->'a' = 1"), "((j -> 'a') = 1)");
  EXPECT_EQ(NameOf("list_apply(j->'a', x -> x->'b' = 1)"),
            "list_apply((j -> 'a'), (lambda x: ((x -> 'b') = 1)))");
  EXPECT_EQ(NameOf("l.list_reduce(((a, b) -> a), j->'a')"),
            "l.list_reduce((lambda a, b: a), (j -> 'a'))");
}

TEST(Parser, ReadsEveryKindOfQuoteAndBlank) {
  for (const auto& [text, value] : Cases{
           {"'it''s'", "it's"},
           {R"(e'\x41\101\t\'\q')", "AA\t'q"},
           {"$tag$ $$ ' $tag$", " $$ ' "},
           {"'a' -- b\n 'c'", "ac"},
           {"\ufeff/* a /* b */ c */\u00a0'--'\u3000", "--"},
       }) {
    EXPECT_EQ(ParseExpression(Source(text))->text, value);
  }
}

TEST(Parser, KeepsTheCharacterZeroInAStringButNotInItsName) {
  using namespace std::string_literals;
  for (const std::string& text : {"'a\0b'"s, "e'a\0b'"s, "$$a\0b$$"s}) {
    EXPECT_EQ(ParseExpression(Source(text))->text, "a\0b"s);
    EXPECT_EQ(NameOf(text), R"('a\0b')");
  }
}

TEST(Parser, TypesNumbersByTheirDigits) {
  for (const auto& [text, type] : Cases{
           {"2_147_483_647", "INTEGER"},
           {"2147483648", "BIGINT"},
           {"-9223372036854775808", "BIGINT"},
           {"9223372036854775808", "HUGEINT"},
           {"-01.50", "DECIMAL(4,2)"},
           {"1e2", "DOUBLE"},
           {"0." + Repeated("1", 38), "DOUBLE"},
       }) {
    EXPECT_EQ(NumberValue(ParseExpression(Source(text))->text).type().ToString(), type) << text;
  }
}

TEST(Parser, ResolvesTheAliasesOfTypes) {
  for (const auto& [text, type] : Cases{
           {"INT8", "BIGINT"},
           {"double  precision", "DOUBLE"},
           {"float(25)", "DOUBLE"},
           {"numeric", "DECIMAL(18,3)"},
           {"character varying(3)", "VARCHAR"},
           {"timestamp(3) without time zone", "TIMESTAMP_MS"},
       }) {
    const Source source(text);
    EXPECT_EQ(ResolveType(ParseTypeName(source), source).ToString(), type);
  }
}

TEST(Parser, GivesClausesToTheQueryThatTheyFollow) {
  const ast::QueryPtr chain =
      QueryOf("select 1 union select 2 union select 3 intersect select 4 limit 1");
  const auto& operands = std::get<ast::SetOperation>(chain->body).operands;
  ASSERT_EQ(operands.size(), 3);
  EXPECT_EQ(std::get<ast::SetOperation>(operands[2]->body).kind,
            ast::SetOperation::Kind::kIntersect);
  EXPECT_EQ(chain->limit.count->text, "1");

  const ast::QueryPtr twice = QueryOf("(select 1 limit 2) limit 3");
  EXPECT_EQ(twice->limit.count->text, "3");
  EXPECT_EQ(std::get<ast::QueryPtr>(twice->body)->limit.count->text, "2");
}

TEST(Parser, SaysWhatIsWrong) {
  for (const auto& [text, problem] : Cases{
           {" ; ", "the SQL text is empty"},
           {"select 1 = 1 = 1", "cannot be chained"},
           {"select a like b like c", "invalid SQL at 'like'"},
           {"select a and b is true like c", "invalid SQL at 'like'"},
           {"select 1 limit 1 where a", "invalid SQL at 'where'"},
           {"select f() over (rows between current row and 1 preceding)", "cannot end before"},
           {"from a join b", "needs ON or USING"},
           {"values (1), (2, 3)", "same length"},
           {"select 'a", "not closed"},
           {R"(select e'\xff')", "UTF-8"},
           {"update t set a = 1 returning a", "RETURNING is not supported"},
           {"create table t (a int primary key)", "PRIMARY KEY is not supported"},
       }) {
    EXPECT_NE(RefusalOf(text).find(problem), std::string::npos) << RefusalOf(text);
  }
}

TEST(Parser, PointsAtTheFault) {
  EXPECT_EQ(RefusalOf("select 1,\r\n\t'é' ) x\r\nfrom t"),
            "invalid SQL at ')' (line 2, column 6)\n 'é' ) x\n     ^");
  EXPECT_EQ(
      RefusalOf("from 's3://me:hunter2@host?sig=hunter3' )"),
      "invalid SQL at ')' (line 1, column 41)\nfrom 's3://me:<hidden>@host?sig=<hidden>' )\n" +
          Repeated(" ", 42) + "^");
  EXPECT_EQ(RefusalOf("select password 'a' 'hunter\nhunter'").find("hunter"), std::string::npos);
  EXPECT_LT(RefusalOf("select " + Repeated("1, ", 999) + "," + Repeated("1, ", 999)).size(), 300);
}

TEST(Parser, BoundsTheHeightOfTrees) {
  EXPECT_EQ(RefusalOf("select " + Repeated("(select ", 128) + "1" + Repeated(")", 128)), "");
  EXPECT_EQ(RefusalOf("select a" + Repeated(" or a and a", 5000)), "");
  EXPECT_EQ(RefusalOf("select 1" + Repeated(" union all select 1", 5000)), "");
  const int many = 20'000;
  for (const std::string& text : {
           "select " + Repeated("(", 129) + "1" + Repeated(")", 129),
           "select " + Repeated("case when a then ", many),
           "select " + Repeated("not ", many) + "a",
           "select " + Repeated("lambda x: ", many) + "a",
           "select a" + Repeated(" + a", many),
           "select a" + Repeated("::int", many),
           "select a::int" + Repeated("[]", many),
           "select " + Repeated("(", 100) + "a" + Repeated(Repeated(" + a", 100) + ")", 100),
           "from t" + Repeated(", t", many),
           "from t" + Repeated(" join t", many),
           "select 1" + Repeated(" except select 1", many),
           Repeated("describe ", many) + "t",
       }) {
    EXPECT_NE(RefusalOf(text).find("nested too deeply"), std::string::npos) << text.substr(0, 40);
  }
  const std::string doubling =
      Repeated("case ", 60) + "a" + Repeated(" when 1 then 1 when 2 then 2 end", 60);
  EXPECT_NE(RefusalOf("select " + doubling).find("too long"), std::string::npos);
}

TEST(Parser, AcceptsOrRefusesDamagedText) {
  for (const char* text : kSoundSql) EXPECT_EQ(RefusalOf(text), "");
  std::mt19937_64 random(1);
  int refused = 0;
  for (int i = 0; i < 2000; ++i) refused += RefusalOf(DamagedSql(random)).empty() ? 0 : 1;
  EXPECT_GT(refused, 500);
}

TEST(Naming, NumbersRepeatedNames) {
  EXPECT_EQ(JoinText(UniqueNames({"a", "a_1", "a", "b", "a"})), "a, a_1, a_2, b, a_3");
}

}  // namespace
}  // namespace tammar::internal::sql
