#include "sql/built_in_macros.h"

#include "sql/parser.h"

namespace tammar::internal::sql {
namespace {

constexpr std::string_view kDefinitions = R"sql(
create macro ago(span) as now() - span::interval;
create macro assert_true(test) as case when test then null else error('Assertion failed') end,
  (test, message) as case when test then null
    else error(coalesce('Assertion: ' || message, 'Assertion failed')) end;
create macro current_database() as 'memory';
create macro current_catalog() as 'memory';
create macro generate_subscripts(items, dimension) as unnest(
  case when dimension = 1 then generate_series(1, len(items)) end);
create macro regexp_split_to_table(text, pattern) as unnest(string_split_regex(text, pattern));
)sql";

const std::map<std::string, MacroEntry>& BuiltInMacros() {
  static const auto kMacros = [] {
    const Source source{std::string(kDefinitions)};
    std::map<std::string, MacroEntry> macros;
    for (const ast::Statement& statement : ParseScript(source).statements) {
      const auto& create = std::get<ast::Create>(statement.node);
      macros.emplace(create.path.back().text, MacroEntry{source, create.macros});
    }
    return macros;
  }();
  return kMacros;
}

}  // namespace

const MacroEntry* BuiltInMacro(const std::string& name) {
  const auto found = BuiltInMacros().find(name);
  return found == BuiltInMacros().end() ? nullptr : &found->second;
}

std::vector<std::string> BuiltInMacroNames() {
  std::vector<std::string> names;
  for (const auto& [name, macro] : BuiltInMacros()) names.push_back(name);
  return names;
}

}  // namespace tammar::internal::sql
