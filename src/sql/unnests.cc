#include "sql/unnests.h"

#include <ranges>

#include "core/ascii.h"
#include "expr/nested.h"
#include "sql/constants.h"
#include "sql/query_binder.h"

namespace tammar::internal::sql {
namespace {

// How many levels of lists, and then of structs, the call takes apart.
StructExpansion OptionsOf(const Environment& env, const ast::Expr& call) {
  if (call.args.empty()) env.Fail(call.span, "UNNEST needs a list or a struct");
  StructExpansion options{.levels = 1};
  for (const ast::ExprPtr& arg : call.args | std::views::drop(1)) {
    if (!arg->is(ast::Expr::Kind::kNamed)) {
      env.Refuse(arg->span, "UNNEST in a select list with anything but one list");
    }
    const std::string name = AsciiLower(arg->text);
    const int64_t value = IntegerConstant(env, *arg).value_or(0);
    if (name == "recursive") {
      if (value != 0) options.levels = INT64_MAX;
    } else if (name == "max_depth") {
      if (value < 1) env.Fail(arg->span, "max_depth must be 1 or more");
      options.levels = value;
    } else if (name == "keep_parent_names") {
      options.keeps_parent_names = value != 0;
    } else {
      const std::vector<std::string> known = {"recursive", "max_depth", "keep_parent_names"};
      env.FailUnknown(arg->span, "option of UNNEST", name, known);
    }
  }
  return options;
}

}  // namespace

std::vector<NamedExpr> ExpandStruct(const ExprPtr& value, const Type& type,
                                    StructExpansion expansion) {
  --expansion.levels;
  const std::vector<Field> fields = *StructFields(type);
  std::vector<NamedExpr> columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    const bool has_name = !IsRow(type);
    const std::string name = has_name ? fields[i].name : Cat("element", i + 1);
    const ExprPtr key = has_name ? TextLiteral(name) : IntegerLiteral(static_cast<int64_t>(i + 1));
    const ExprPtr field = Call("struct_extract", {value, key});
    if (expansion.levels == 0 || !StructFields(fields[i].type)) {
      columns.push_back({name, field});
      continue;
    }
    for (NamedExpr& inner : ExpandStruct(field, fields[i].type, expansion)) {
      if (expansion.keeps_parent_names) inner.name = Cat(name, '.', inner.name);
      columns.push_back(std::move(inner));
    }
  }
  return columns;
}

ExprPtr Unnests::Bind(QueryBinder& rows, const ast::Expr& call, StructExpansion* expansion) {
  StructExpansion options = OptionsOf(rows.env(), call);
  ExprPtr value;
  {
    const Scoped inside(depth_, depth_ + 1);
    value = rows.Bind(*call.args[0]);
  }
  Type type = rows.statement().TypeOf(value);
  size_t lists = 0;
  for (; options.levels > 0 && ItemType(type) && !IsMap(type); --options.levels) {
    type = *ItemType(type);
    ++lists;
  }
  const bool expands_struct = options.levels > 0 && StructFields(type);
  if (expands_struct && expansion == nullptr) {
    rows.env().Fail(call.span, "UNNEST of a struct must be a whole entry of the select list");
  }
  if (expands_struct) *expansion = options;
  // The plan refuses what is no list, or finds out later.
  if (!expands_struct) lists = std::max<size_t>(lists, 1);
  for (; lists > 0; --lists) value = Elements(rows, value, depth_ + lists - 1);
  return value;
}

ExprPtr Unnests::Elements(QueryBinder& rows, const ExprPtr& list, size_t level) {
  if (levels_.size() <= level) levels_.resize(level + 1);
  Level& own = levels_[level];
  if (!own.ids.contains(list)) {
    const Type type = ElementTypeOf(list, rows.statement().SchemaFor({&list, 1}));
    own.pending.push_back({rows.NewColumn("unnest", type, rows.IsAfterGrouping(list)), list});
    own.ids[list] = own.pending.back().name;
  }
  return ColumnRef(own.ids[list]);
}

void Unnests::Add(QueryBinder& rows, bool only_before_grouping) {
  for (Level& level : levels_ | std::views::reverse) {
    UnnestNode node;
    for (const NamedExpr& list : std::exchange(level.pending, {})) {
      if (only_before_grouping && rows.IsAfterGrouping(list.expr)) {
        level.pending.push_back(list);
      } else {
        node.lists.push_back({list.name, rows.Evaluable(list.expr)});
      }
    }
    if (!node.lists.empty()) rows.SetPlan(MakePlan(std::move(node), {rows.plan()}));
  }
}

}  // namespace tammar::internal::sql
