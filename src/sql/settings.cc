#include "sql/settings.h"

#include <algorithm>
#include "expr/time_zone.h"

#include "core/ascii.h"
#include "expr/evaluator.h"
#include "sql/constants.h"
#include "sql/expression_binder.h"
#include "sql/lakes.h"

namespace tammar::internal::sql {
namespace {

const std::vector<std::pair<std::string, std::array<bool, 2>>> kNullOrders = {
    {"nulls_last", {false, false}},
    {"nulls_first", {true, true}},
    {"nulls_first_on_asc_last_on_desc", {true, false}},
    {"nulls_last_on_asc_first_on_desc", {false, true}},
    {"sqlite", {true, false}},
    {"postgres", {false, true}},
};

CatalogChange SetTimeZone(std::optional<std::string> zone) {
  if (zone) zone = TimeZone::Named(*zone).name();
  return [zone](Catalog& catalog) { catalog.time_zone = zone; };
}

CatalogChange SetSchema(const Catalog& known, std::string name) {
  // As in a table's name, a bare schema is one of the current database unless the context has it.
  const bool is_bare = name.find('.') == std::string::npos && !known.attachments.contains(name);
  if (is_bare && name != kDatabaseName && known.CurrentDatabase() != kDatabaseName) {
    name = known.Qualify(ast::Names{{name}, {}}).schema;
  }
  if (name == kDatabaseName) name = kMainSchema;
  if (name.starts_with(kDatabaseName + '.')) name.erase(0, kDatabaseName.size() + 1);
  if (known.attachments.contains(name)) {
    name += Cat('.', kMainSchema);
  } else if (!known.schemas.contains(name)) {
    const Names all = AllSchemas(known);
    if (std::ranges::count(all, name) == 0) FailUnknown("schema", name, all);
  }
  return [name](Catalog& catalog) { catalog.current_schema = name; };
}

CatalogChange SetOrder(const std::string& direction) {
  const std::vector<std::string> known = {"asc", "ascending", "desc", "descending"};
  if (std::ranges::count(known, direction) == 0) FailUnknown("direction", direction, known);
  return [=](Catalog& catalog) { catalog.sorts_descending = direction.starts_with("desc"); };
}

CatalogChange SetNullOrder(std::string name) {
  std::ranges::replace(name, ' ', '_');
  std::vector<std::string> known;
  for (const auto& order : kNullOrders) {
    if (order.first == name) return [order](Catalog& it) { it.sorts_nulls_first = order.second; };
    known.push_back(order.first);
  }
  FailUnknown("order of nulls", name, known);
}

Host& HostOf(const Environment& env) {
  if (env.statement->host == nullptr) Fail(Fault::kQuery, "only a query can read this setting");
  return *env.statement->host;
}

}  // namespace

CatalogChange BindSet(const Environment& env, const ast::Set& set) {
  const std::string name = AsciiLower(set.name.text);
  if (set.is_variable) {
    if (!set.value) return [name](Catalog& catalog) { catalog.variables.erase(name); };
    const ExprPtr value = ExprOf(ConstantColumn(env, *set.value), 0);
    return [name, value](Catalog& catalog) { catalog.variables[name] = value; };
  }
  const auto word_or = [&](const std::string& otherwise) {
    return set.value ? AsciiLower(TextConstant(env, *set.value)) : otherwise;
  };
  if (name == "timezone") {
    return SetTimeZone(set.value ? std::optional(TextConstant(env, *set.value)) : std::nullopt);
  }
  if (name == "schema" || name == "search_path") {
    return SetSchema(env.catalog(), word_or(kDatabaseName));
  }
  if (name == "default_order") return SetOrder(word_or("asc"));
  if (name == "default_null_order") return SetNullOrder(word_or("nulls_last"));
  HostOf(env).Configure(name, set.value ? OptionConstant(env, *set.value) : OptionValue());
  return NoChange;
}

ExprPtr SettingValue(const Environment& env, const std::string& name) {
  const Catalog& catalog = env.catalog();
  if (name == "timezone") return TextLiteral(catalog.time_zone.value_or("UTC"));
  if (name == "schema") return TextLiteral(catalog.CurrentSchemaName());
  if (name == "search_path") return TextLiteral(catalog.current_schema);
  if (name == "default_order") return TextLiteral(catalog.sorts_descending ? "desc" : "asc");
  if (name == "default_null_order") {
    const auto is_current = [&](const auto& it) { return it.second == catalog.sorts_nulls_first; };
    return TextLiteral(std::ranges::find_if(kNullOrders, is_current)->first);
  }
  return ExprOf(HostOf(env).Setting(name));
}

}  // namespace tammar::internal::sql
