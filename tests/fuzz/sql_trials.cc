// Damaged SQL, for the parser and for what reads its trees without a catalog.
#include "fuzz.h"
#include "sql/literals.h"
#include "sql/naming.h"
#include "sql/parser.h"
#include "tests/cpp/support/damaged_sql.h"

namespace tammar::internal::fuzz {
namespace {

void ReadConstants(const ast::Expr& expr, const sql::Source& source) {
  Expect(expr.span.begin <= expr.span.end && expr.span.end <= source.text().size(),
         "a span is outside the text");
  if (expr.is(ast::Expr::Kind::kNumber)) sql::NumberValue(expr.text);
  if (expr.type) sql::ResolveType(*expr.type, source);
  for (const ast::ExprPtr& arg : expr.args) {
    if (arg) ReadConstants(*arg, source);
  }
}

}  // namespace

bool SqlTrial(Random& random) {
  std::string text = DamagedSql(random);
  if (Below(2, random) == 0) Mutate(text, "()[]{}'\"$\\/*-:.,;_e09 \n", false, random);
  const sql::Source source(text);
  for (const ast::Statement& statement : sql::ParseScript(source).statements) {
    const auto* query = std::get_if<ast::QueryPtr>(&statement.node);
    const auto* select = query ? std::get_if<ast::Select>(&(*query)->body) : nullptr;
    if (!select) continue;
    for (const ast::Item& item : select->items) {
      Expect(!sql::DefaultName(*item.value, source).empty(), "an output has no name");
      ReadConstants(*item.value, source);
    }
  }
  return true;
}

}  // namespace tammar::internal::fuzz
