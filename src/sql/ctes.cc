// WITH. A CTE is bound once, where it is defined, and its uses share the plan.
#include "core/ascii.h"
#include "sql/binder.h"

namespace tammar::internal::sql {

Environment WithCtes(const Environment& env, const ast::Query& query) {
  if (query.ctes.empty()) return env;
  const auto ctes = std::make_shared<Ctes>(Ctes{.enclosing = env.ctes});
  Environment inner = env;
  inner.ctes = ctes;
  for (const ast::Cte& cte : query.ctes) {
    const std::string name = AsciiLower(cte.alias.name.text);
    if (ctes->own.contains(name)) env.Fail(cte.alias.name.span, "WITH defines the name twice");
    if (!query.is_recursive && !cte.key.empty()) {
      env.Fail(cte.alias.name.span, "USING KEY needs WITH RECURSIVE");
    }
    try {
      Relation rows =
          query.is_recursive ? BindRecursiveCte(inner, cte) : BindQuery(inner, *cte.query);
      ctes->own.insert_or_assign(name, WithCteNames(env, std::move(rows), cte));
    } catch (const Error& error) {
      if (error.fault() != Fault::kQuery) throw;
      ctes->own.insert_or_assign(name, error);
    }
  }
  return inner;
}

Relation WithCteNames(const Environment& env, Relation rows, const ast::Cte& cte) {
  ast::Names names = cte.alias.columns;
  names.resize(std::min(names.size(), rows.columns.size()));
  return WithColumnNames(env, std::move(rows), names);
}

std::optional<Relation> FindCte(const Environment& env, const ast::Names& path) {
  const bool is_recurring = path.size() == 2 && AsciiLower(path[0].text) == "recurring";
  if (path.size() != 1 && !is_recurring) return std::nullopt;
  const std::string key = AsciiLower(PathText(path));
  for (const Ctes* ctes = env.ctes.get(); ctes != nullptr; ctes = ctes->enclosing.get()) {
    const auto found = ctes->own.find(key);
    if (found == ctes->own.end()) continue;
    if (const auto* error = std::get_if<Error>(&found->second)) throw *error;
    return std::get<Relation>(found->second);
  }
  return std::nullopt;
}

}  // namespace tammar::internal::sql
