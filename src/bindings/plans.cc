// Logical plans, which python/tammar/_sql builds from queries.
#include <nanobind/stl/set.h>

#include "api/access.h"
#include "api/row_pattern.h"
#include "bindings/convert.h"
#include "expr/evaluator.h"
#include "io/series_table.h"
#include "plan/optimizer.h"
#include "plan/order.h"
#include "plan/subquery.h"

namespace tammar::bindings {
namespace {

using internal::Access;
using internal::FrameBound;
using internal::JoinKind;
using internal::MakePlan;
using internal::PlanPtr;
using internal::ToExprs;
using internal::WindowFrame;
using internal::Wrap;

struct Plan {
  PlanPtr ptr;
};

using Values = std::vector<Expression>;
using Outputs = std::vector<std::pair<std::string, Expression>>;
using Order = std::vector<std::tuple<Expression, bool, bool>>;
using Bound = std::pair<FrameBound::Kind, std::optional<Expression>>;
using Frame = std::tuple<WindowFrame::Unit, Bound, Bound>;
using WindowCalls = std::vector<std::tuple<std::string, Expression, Frame, bool>>;
using Replacements = std::vector<std::pair<Expression, Expression>>;
using Joined = std::pair<Plan, Expression>;

std::vector<internal::NamedExpr> ToColumns(const Outputs& outputs) {
  std::vector<internal::NamedExpr> columns;
  for (const auto& [name, value] : outputs) columns.push_back({name, Access::Get(value)});
  return columns;
}

std::vector<internal::SortKey> ToKeys(const Order& order) {
  std::vector<internal::SortKey> keys;
  for (const auto& [key, descending, nulls_first] : order) {
    keys.push_back({Access::Get(key), descending, nulls_first});
  }
  return keys;
}

FrameBound ToBound(const Bound& bound) {
  return {bound.first, bound.second ? Access::Get(*bound.second) : nullptr};
}

Joined FromJoined(const internal::JoinedSubquery& joined) {
  return {{joined.plan}, Wrap(joined.value)};
}

Plan Over(const Plan& input, internal::Plan::Node node) {
  return {MakePlan(std::move(node), {input.ptr})};
}

Plan Rows(const Names& names, const std::vector<Values>& rows) {
  std::vector<std::vector<internal::ExprPtr>> exprs;
  exprs.reserve(rows.size());
  for (const Values& row : rows) exprs.push_back(ToExprs(row));
  return {internal::ValuesPlan(names, exprs)};
}

Plan Series(std::string column, int64_t first, int64_t step, size_t count) {
  return {internal::ScanPlan(internal::SeriesTable(std::move(column), first, step, count))};
}

Plan Union(const std::vector<Plan>& plans) {
  std::vector<PlanPtr> inputs;
  inputs.reserve(plans.size());
  for (const Plan& plan : plans) inputs.push_back(plan.ptr);
  return {MakePlan(internal::UnionNode{}, std::move(inputs))};
}

std::vector<Plan> Inputs(const Plan& plan) {
  std::vector<Plan> inputs;
  for (const PlanPtr& input : plan.ptr->inputs) inputs.push_back({input});
  return inputs;
}

Names TypeNames(const Plan& plan) {
  Names names;
  for (const auto& field : plan.ptr->schema->fields()) names.push_back(field.type.ToString());
  return names;
}

Plan Rename(const Plan& plan, const Names& names) {
  const Names old = plan.ptr->schema->names();
  TAMMAR_CHECK(names.size() == old.size());
  if (names == old) return plan;
  std::vector<internal::NamedExpr> columns = internal::ColumnRefs(old);
  for (size_t i = 0; i < names.size(); ++i) columns[i].name = names[i];
  return Over(plan, internal::ProjectNode{std::move(columns)});
}

Plan Window(const Plan& plan, const Values& partition, const Order& order,
            const WindowCalls& calls) {
  internal::WindowNode node{{ToExprs(partition), ToKeys(order)}};
  for (const auto& [name, call, frame, ignore_nulls] : calls) {
    const auto& [unit, start, end] = frame;
    TAMMAR_CHECK(Access::Get(call)->aggregate != nullptr);
    node.functions.push_back(
        {name, *Access::Get(call)->aggregate, {unit, ToBound(start), ToBound(end)}, ignore_nulls});
  }
  return Over(plan, std::move(node));
}

void BindEnums(nb::module_& module) {
  nb::enum_<JoinKind>(module, "JoinKind")
      .value("inner", JoinKind::kInner)
      .value("left", JoinKind::kLeft)
      .value("right", JoinKind::kRight)
      .value("full", JoinKind::kFull)
      .value("semi", JoinKind::kSemi)
      .value("anti", JoinKind::kAnti);
  nb::enum_<WindowFrame::Unit>(module, "FrameUnit")
      .value("rows", WindowFrame::Unit::kRows)
      .value("range", WindowFrame::Unit::kRange)
      .value("groups", WindowFrame::Unit::kGroups);
  nb::enum_<FrameBound::Kind>(module, "BoundKind")
      .value("unbounded", FrameBound::Kind::kUnbounded)
      .value("preceding", FrameBound::Kind::kPreceding)
      .value("current_row", FrameBound::Kind::kCurrentRow)
      .value("following", FrameBound::Kind::kFollowing);
}

/// Compares whole trees, top down. What has been replaced is not looked at again.
internal::ExprPtr Replace(const internal::ExprPtr& expr, const Replacements& replacements) {
  for (const auto& [old, replacement] : replacements) {
    if (*Access::Get(old) == *expr) return Access::Get(replacement);
  }
  return internal::MapChildren(
      expr, [&](const internal::ExprPtr& child) { return Replace(child, replacements); });
}

/// What resolving names needs to know of expressions.
void BindTrees(nb::module_& module) {
  using E = const Expression&;
  nb::borrow<nb::class_<Expression>>(module.attr("Expr"))
      .def(
          "__eq__", [](E a, E b) { return *Access::Get(a) == *Access::Get(b); }, nb::is_operator())
      .def("__hash__", [](E self) { return Access::Get(self)->hash; })
      .def_prop_ro("columns", &Expression::RequiredColumns)
      .def_prop_ro("column_name",
                   [](E self) {
                     const internal::Expr& expr = *Access::Get(self);
                     return expr.is(internal::Expr::Kind::kColumn) ? std::optional(expr.name)
                                                                   : std::nullopt;
                   })
      .def_prop_ro("has_outer_columns",
                   [](E self) {
                     return internal::AnyNode(Access::Get(self), [](const internal::Expr& node) {
                       return node.is(internal::Expr::Kind::kOuterColumn);
                     });
                   })
      .def_prop_ro("is_volatile", [](E self) { return internal::IsVolatile(Access::Get(self)); })
      .def("replace", [](E self, const Replacements& replacements) {
        return Wrap(Replace(Access::Get(self), replacements));
      });
}

using P = const Plan&;

void BindColumns(nb::class_<Plan>& plan) {
  plan.def_prop_ro("names", [](P self) { return self.ptr->schema->names(); })
      .def_prop_ro("type_names", TypeNames)
      .def("type_of",
           [](P self, const Expression& value) {
             return internal::TypeOf(Access::Get(value), *self.ptr->schema).ToArrow();
           })
      .def("outer_column", [](P self, const std::string& name) {
        return Wrap(internal::OuterColumnRef(name, self.ptr->schema->TypeOf(name)));
      });
}

void BindOperators(nb::class_<Plan>& plan) {
  plan.def_static("single_row", [] { return Plan{internal::SingleRowPlan()}; })
      .def_static("values", Rows)
      .def_static("series", Series)
      .def_static("union", Union)
      .def_prop_ro("inputs", Inputs)
      .def("rename", Rename)
      .def("window", Window)
      .def("match_recognize",
           [](P self, const RowPattern& clauses) {
             return Plan{internal::MatchRecognizePlan(self.ptr, clauses)};
           })
      .def("filter",
           [](P self, const Values& conditions) {
             return Over(self, internal::FilterNode{internal::Conjunction(ToExprs(conditions))});
           })
      .def("project",
           [](P self, const Outputs& columns) {
             return Over(self, internal::ProjectNode{ToColumns(columns)});
           })
      .def("aggregate",
           [](P self, const Outputs& keys, const Outputs& results) {
             return Plan{internal::AggregatePlan(self.ptr, ToColumns(keys), ToColumns(results))};
           })
      .def("sort",
           [](P self, const Order& order) { return Over(self, internal::SortNode{ToKeys(order)}); })
      .def(
          "limit",
          [](P self, size_t offset, std::optional<size_t> count) {
            return Over(self, internal::LimitNode{offset, count.value_or(SIZE_MAX)});
          },
          nb::arg(), nb::arg().none())
      .def("unnest", [](P self, const Outputs& lists, bool keeps_empty) {
        return Over(self, internal::UnnestNode{{ToColumns(lists), keeps_empty}});
      });
}

// The last of each side's columns is its time. All right columns come out.
Plan JoinAsof(P left, P right, const Names& left_on, const Names& right_on, AsofStrategy strategy,
              bool is_strict) {
  const auto side = [](const Names& names) {
    internal::AsofOptions::Side columns{internal::ColumnRef(names.back())};
    for (size_t i = 0; i + 1 < names.size(); ++i)
      columns.keys.push_back(internal::ColumnRef(names[i]));
    return columns;
  };
  return {internal::AsofPlan({.left = side(left_on),
                              .right = side(right_on),
                              .direction = static_cast<internal::AsofDirection>(strategy),
                              .is_strict = is_strict,
                              .columns = internal::ColumnRefs(right.ptr->schema->names())},
                             left.ptr, right.ptr)};
}

void BindJoins(nb::class_<Plan>& plan) {
  plan.def("join_asof", JoinAsof)
      .def("join",
           [](P self, P right, JoinKind kind, const Values& on) {
             return Plan{MakePlan(internal::JoinNode{kind, ToExprs(on)}, {self.ptr, right.ptr})};
           })
      .def("join_lateral",
           [](P self, P right, JoinKind kind, const Values& on) {
             return Plan{internal::JoinLateral(self.ptr, right.ptr, kind, ToExprs(on))};
           })
      .def("join_scalar",
           [](P self, P query) {
             return FromJoined(internal::JoinScalarSubquery(self.ptr, query.ptr));
           })
      .def("join_exists",
           [](P self, P query) { return FromJoined(internal::JoinExists(self.ptr, query.ptr)); })
      .def("join_any", [](P self, P query, const Expression& test, bool null_is_false) {
        return FromJoined(internal::JoinAny(self.ptr, query.ptr, Access::Get(test), null_is_false));
      });
}

}  // namespace

void BindPlans(nb::module_& module) {
  BindEnums(module);
  BindTrees(module);
  module.def("rule_names", internal::RuleNames);
  nb::class_<Plan> plan(module, "Plan");
  plan.def_static("of", [](const DataStream& stream) { return Plan{Access::Get(stream)}; })
      .def("stream", [](P self, const Context& context) {
        return Access::Make<DataStream>(Access::Get(context), self.ptr);
      });
  BindColumns(plan);
  BindOperators(plan);
  BindJoins(plan);
}

}  // namespace tammar::bindings
