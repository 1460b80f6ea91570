// Under `make sanitize` this is the binder's fuzzer. TAMMAR_SQL_SEEDS=100000 tries more inputs.
#include <gtest/gtest.h>

#include <cstdlib>

#include "support/damaged_sql.h"
#include "tammar/tammar.h"

namespace tammar::internal {
namespace {

/// Plans the script's query and does not run it, since a damaged recursion may have no end.
void Plan(const std::string& text) {
  Context context;
  context.Sql("create view t (a, b, s, l) as values (1, 2, 'x', [1, 2]), (2, null, 'y', [])");
  context.Sql(text).Explain();
}

TEST(Binder, BindsSoundText) {
  for (const char* text : kSoundSql) EXPECT_NO_THROW(Plan(text)) << text;
}

TEST(Binder, DoesNotSuggestTheViewThatItIsCreating) {
  const Context context;
  context.Sql("create view known as select 1");
  try {
    context.Sql("create view unborn as select * from missing");
    FAIL() << "the view was created";
  } catch (const Error& error) {
    EXPECT_TRUE(std::string_view(error.what())
                    .starts_with("unknown table 'missing'; choose from: known (line 1"))
        << error.what();
  }
}

TEST(Binder, NeverBlamesItselfForDamagedText) {
  const char* setting = std::getenv("TAMMAR_SQL_SEEDS");
  const int seeds = setting ? std::stoi(setting) : 1000;
  for (int seed = 0; seed < seeds; ++seed) {
    std::mt19937_64 random(seed);
    const std::string text = DamagedSql(random);
    try {
      Plan(text);
    } catch (const Error& error) {
      EXPECT_NE(error.fault(), Fault::kEngine) << text << "\n" << error.what();
    }
  }
}

}  // namespace
}  // namespace tammar::internal
