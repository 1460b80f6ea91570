// Calls in FROM: readers, macros, and the functions that turn a list into rows.
#include <algorithm>

#include "core/ascii.h"
#include "expr/evaluator.h"
#include "expr/nested.h"
#include "expr/print.h"
#include "io/series_table.h"
#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/built_in_macros.h"
#include "sql/client.h"
#include "sql/constants.h"
#include "sql/naming.h"
#include "sql/parser.h"
#include "sql/query_binder.h"

namespace tammar::internal::sql {
namespace {

// These table functions unnest the list that the scalar function of the same name returns.
const NameSet kSeriesFunctions = {"range", "generate_series"};
const NameSet kStructFunctions = {"json_each", "json_tree"};

const MacroEntry* TableMacro(const Environment& env, const ast::Expr& call) {
  ast::Names path = call.path;
  path.push_back({call.text});
  const auto* entry = env.catalog().Find(env.catalog().macros, path);
  const MacroEntry* macro = entry != nullptr ? &entry->definition : BuiltInMacro(call.text);
  const auto gives_table = [](const ast::Macro& overload) { return overload.query != nullptr; };
  return macro != nullptr && std::ranges::any_of(macro->overloads, gives_table) ? macro : nullptr;
}

// Returns a scan of the series if the arguments are constant whole numbers, which avoids building
// one long list. Otherwise returns null.
PlanPtr SeriesScan(const Environment& env, const ast::Expr& call, const std::vector<ExprPtr>& args,
                   const std::string& id) {
  if (args.empty() || args.size() > 3) return nullptr;
  std::vector<Int128> values;
  for (size_t i = 0; i < args.size(); ++i) {
    const auto is_outer = [](const Expr& node) { return node.is(Expr::Kind::kOuterColumn); };
    if (AnyNode(args[i], is_outer) || !env.statement->TypeOf(args[i]).is_integer()) return nullptr;
    const std::optional<int64_t> value = IntegerConstant(env, *call.args[i]);
    if (!value) return nullptr;
    values.push_back(*value);
  }
  if (values.size() == 1) values.insert(values.begin(), 0);
  const Int128 step = values.size() == 3 ? values[2] : 1;
  if (step == 0) env.Fail(call.span, "the step of a series cannot be 0");
  const Int128 sign = step > 0 ? 1 : -1;
  const Int128 length = sign * (values[1] - values[0]) + (call.text == "range" ? 0 : 1);
  const Int128 count = std::max<Int128>((length + sign * step - 1) / (sign * step), 0);
  if (count > INT64_MAX) env.Fail(call.span, "the series is too long");
  return ScanPlan(SeriesTable(id, static_cast<int64_t>(values[0]), static_cast<int64_t>(step),
                              static_cast<size_t>(count)));
}

ExprPtr Positions(const std::vector<NamedExpr>& lists) {
  std::vector<ExprPtr> lengths;
  for (const NamedExpr& list : lists) lengths.push_back(Call("len", {list.expr}));
  return Call("generate_series",
              {CastTo(IntegerLiteral(1), TypeId::kInt64), Call("greatest", std::move(lengths))});
}

// The fields of the first column take its place.
Relation ExpandFirstColumn(const Environment& env, Relation rows) {
  const Attribute whole = rows.columns[0];
  rows.columns.erase(rows.columns.begin());
  std::vector<NamedExpr> fields =
      ExpandStruct(ColumnRef(whole.id), rows.TypeOf(whole), {.levels = 1});
  for (size_t i = 0; i < fields.size(); ++i) {
    const Attribute column{fields[i].name, env.statement->NewId(fields[i].name)};
    rows.columns.insert(rows.columns.begin() + static_cast<ptrdiff_t>(i), column);
    fields[i].name = column.id;
  }
  rows.plan = Extended(rows.plan, fields);
  return rows;
}

Relation Read(const Environment& env, const ast::Expr& call) {
  if (call.args.empty() || call.args[0]->is(ast::Expr::Kind::kNamed)) {
    env.Fail(call.span, call.text, " needs a path");
  }
  Options options;
  for (const ast::ExprPtr& option : std::span(call.args).subspan(1)) {
    const bool has_name = option->is(ast::Expr::Kind::kNamed);
    options.push_back({has_name ? AsciiLower(option->text) : Cat(options.size() + 2),
                       OptionConstant(env, *option)});
  }
  return env.Instance(ReadOnce(env, call.text, OptionConstant(env, *call.args[0]), options));
}

// If `ctes` is set, the macro's text sees those in place of the caller's.
Relation ExpandMacro(const Environment& env, const MacroEntry& macro, const ast::Expr& call,
                     std::shared_ptr<const Ctes> ctes = nullptr) {
  QueryBinder arguments(env, NoTable(), {"the arguments of a macro"});
  auto [overload, inner] = arguments.EnterMacro(macro, call, /*gives_table=*/true);
  for (const Local* local = inner.locals.get(); local != nullptr; local = local->enclosing.get()) {
    if (arguments.subqueries().AnyIn(local->value)) {
      env.Refuse(call.span, "a subquery as an argument of a table macro");
    }
  }
  if (ctes) inner.ctes = std::move(ctes);
  return WithColumnNames(env, BindQuery(inner, *overload->query), {});
}

// A macro's arguments are values, so the table and the expression over it are bound here.
Relation ExpandHistogram(const Environment& env, const MacroEntry& macro, ast::Expr call) {
  using enum ast::Expr::Kind;
  if (call.args.size() < 2 || (!call.args[0]->is(kName) && !call.args[0]->is(kString))) {
    env.Fail(call.span, call.text, " needs a table and an expression");
  }
  const ast::Expr& table = *call.args[0];
  ast::NamedTable named{table.is(kName) ? table.path : ast::Names{{table.text, true, table.span}}};
  ast::Select select{.items = {{call.args[1], {"#value"}}},
                     .from = std::make_shared<const ast::TableRef>(
                         ast::TableRef{.node = std::move(named), .span = table.span})};
  Ctes ctes;
  ctes.own.emplace("#values", BindQuery(env, {.body = std::move(select), .span = call.span}));
  call.args.erase(call.args.begin(), call.args.begin() + 2);
  return ExpandMacro(env, macro, call, std::make_shared<const Ctes>(std::move(ctes)));
}

// query_table('name') reads the table that a value names, which lets a macro take one.
Relation BindQueryTable(const Environment& env, const ast::Expr& call) {
  if (call.args.size() != 1) env.Fail(call.span, "query_table takes one name");
  const ast::Expr& arg = *call.args[0];
  const std::string name = TextConstant(env, arg);
  // The text stays one name, whatever it holds, but for its dots.
  ast::Names path;
  for (size_t start = 0; start <= name.size();) {
    const size_t end = std::min(name.find('.', start), name.size());
    path.push_back({name.substr(start, end - start), true, arg.span});
    start = end + 1;
  }
  return BindNamedTable(env, {path}, {}, arg.span);
}

Relation BindTableCall(const Environment& env, const ast::TableFunction& function) {
  const ast::Expr& call = *function.call;
  if (const MacroEntry* macro = TableMacro(env, call)) {
    const bool is_histogram =
        macro == BuiltInMacro("histogram") || macro == BuiltInMacro("histogram_values");
    return is_histogram ? ExpandHistogram(env, *macro, call) : ExpandMacro(env, *macro, call);
  }
  if (call.text == "query_table") return BindQueryTable(env, call);
  std::vector<std::string> known = env.statement->host->ReaderNames();
  const bool is_reader = std::ranges::count(known, call.text) > 0;
  if (is_reader && MayReadFiles(env, function)) return Read(env, call);
  if (is_reader) {
    env.Fail(call.span, "a client of a server can read only the tables that it serves");
  }
  if (!env.has_all_rights()) known.clear();
  known.insert(known.end(), kSeriesFunctions.begin(), kSeriesFunctions.end());
  known.insert(known.end(), kStructFunctions.begin(), kStructFunctions.end());
  known.insert(known.end(), {"unnest", "query_table"});
  env.FailUnknown(call.span, "table function", call.text, known);
}

}  // namespace

PlanPtr ReadOnce(const Environment& env, const std::string& reader, const OptionValue& locations,
                 const Options& options) {
  PlanPtr& plan = env.statement->files[ToSql(Call(reader, {ExprOf(locations), ExprOf(options)}))];
  if (!plan) plan = env.statement->host->Read(reader, locations, options);
  return plan;
}

bool IsUnnest(const Environment& env, const ast::TableRef& table) {
  const auto* function = std::get_if<ast::TableFunction>(&table.node);
  if (function == nullptr || TableMacro(env, *function->call) != nullptr) return false;
  const std::string& name = function->call->text;
  return name == "unnest" || kSeriesFunctions.contains(name) || kStructFunctions.contains(name);
}

Relation BindUnnest(const Environment& env, const Relation& left, const ast::TableRef& table,
                    bool keeps_empty) {
  const auto& function = std::get<ast::TableFunction>(table.node);
  const ast::ExprPtr& call = function.call;
  QueryBinder rows(env, left, {"FROM"});
  std::vector<ExprPtr> args = rows.BindAll(call->args);
  const std::string name = table.alias.name ? table.alias.name.text : call->text;
  if (kSeriesFunctions.contains(call->text) && left.columns.empty() && !function.with_ordinality) {
    const std::string id = env.statement->NewId(name);
    if (const PlanPtr series = SeriesScan(env, *call, args, id)) {
      const Attribute column{.name = name, .id = id, .function_name = call->text};
      return ApplyAlias(env, {series, {column}}, table.alias, call->text);
    }
  }
  if (call->text != "unnest") args = {rows.Apply(call->text, args)};
  if (args.empty()) env.Fail(call->span, "UNNEST needs a list");

  Relation elements;
  UnnestNode node{{.keeps_empty = keeps_empty}};
  const auto add = [&](const std::string& column, const ExprPtr& list) {
    elements.columns.push_back({column, env.statement->NewId(column)});
    node.lists.push_back({elements.columns.back().id, list});
  };
  for (const ExprPtr& list : args) add(name, rows.Evaluable(list));
  elements.columns[0].function_name = call->text;
  if (function.with_ordinality) add("ordinality", Positions(node.lists));
  elements.plan = MakePlan(std::move(node), {rows.plan()});
  if (kStructFunctions.contains(call->text)) elements = ExpandFirstColumn(env, std::move(elements));
  return ApplyAlias(env, WithColumnNames(env, std::move(elements), {}), table.alias, call->text);
}

Relation BindTableFunction(const Environment& env, const ast::TableRef& table) {
  if (IsUnnest(env, table)) return BindUnnest(env, NoTable(), table, /*keeps_empty=*/false);
  const auto& function = std::get<ast::TableFunction>(table.node);
  Relation rows = BindTableCall(env, function);
  if (function.with_ordinality) {
    rows.columns.push_back({"ordinality", env.statement->NewId("ordinality")});
    rows.plan = WithWindowColumn(rows.plan, "row_number", rows.columns.back().id, {});
  }
  return ApplyAlias(env, std::move(rows), table.alias, function.call->text);
}

}  // namespace tammar::internal::sql
