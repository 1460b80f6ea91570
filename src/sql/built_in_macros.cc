#include "sql/built_in_macros.h"

#include "sql/parser.h"

namespace tammar::internal::sql {
namespace {

// The two histograms get their first two arguments, a table and an expression, as "#values".
constexpr std::string_view kDefinitions = R"sql(
create macro ago(span) as now() - span::interval;
create macro assert_true(test) as case when test then null else error('Assertion failed') end,
  (test, message) as case when test then null
    else error(coalesce('Assertion: ' || message, 'Assertion failed')) end;
create macro current_database() as _current_database();
create macro current_catalog() as _current_database();
create macro generate_subscripts(items, dimension) as unnest(
  case when dimension = 1 then generate_series(1, len(items)) end);
create macro regexp_split_to_table(text, pattern) as unnest(string_split_regex(text, pattern));
create macro histogram_values(bin_count := 10, technique := 'auto') as table
  with "#kind" as (
    select case
      when technique <> 'auto' then technique
      when can_cast_implicitly(min("#value"), null::double)
        or can_cast_implicitly(min("#value"), null::timestamp) then 'equi-width-nice'
      else 'sample' end as "#technique",
    case "#technique"
      when 'sample' then approx_top_k("#value", bin_count)
      when 'equi-height' then quantile_disc("#value", [i / bin_count for i in range(1, bin_count + 1)])
      when 'equi-width' then equi_width_bins(min("#value"), max("#value"), bin_count, false)
      when 'equi-width-nice' then equi_width_bins(min("#value"), max("#value"), bin_count, true)
      else error('a histogram has no technique ' || technique) end as "#bins"
    from "#values"),
  "#counts" as (
    select coalesce(histogram_exact("#value", "#bins") filter ("#technique" = 'sample'),
      histogram("#value", "#bins") filter ("#technique" <> 'sample')) as counts
    from "#values", "#kind")
  select unnest(map_keys(counts)) as bin, unnest(map_values(counts)) as count from "#counts";
create macro histogram(bin_count := 10, technique := 'auto') as table
  select case
    when is_histogram_other_bin(bin) then '(other values)'
    when technique = 'sample' or (technique = 'auto' and not can_cast_implicitly(bin, null::double)
      and not can_cast_implicitly(bin, null::timestamp)) then bin::varchar
    else concat(lag(bin::varchar) over (order by bin) || ' < ', 'x <= ', bin::varchar) end as bin,
    count, bar(count, 0, max(count) over ()) as bar
  from histogram_values("#values", "#value", bin_count, technique) as bins
  order by is_histogram_other_bin(bins.bin), bins.bin;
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
