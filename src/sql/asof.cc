// ASOF JOIN. It has exactly one inequality between its sides. Among the right rows that meet all
// conditions, each left row is joined to the one that is nearest in that inequality.
#include <algorithm>

#include "expr/evaluator.h"
#include "expr/properties.h"
#include "plan/order.h"
#include "plan/rewrite.h"
#include "sql/binder.h"
#include "sql/windows.h"

namespace tammar::internal::sql {
namespace {

bool ReadsOnly(const PlanPtr& plan, const ExprPtr& value) {
  return !ColumnsOf(value).empty() && Covers(*plan->schema, value);
}

class AsofBinder {
 public:
  AsofBinder(const Environment& env, const PlanPtr& left, const PlanPtr& right,
             const std::vector<ExprPtr>& conditions, ast::Span span)
      : env_(env), left_(left), conditions_(conditions) {
    int inequalities = 0;
    for (const ExprPtr& test : conditions) {
      const ComparisonInfo* comparison = AsComparison(*test);
      const bool is_comparison = comparison != nullptr && !comparison->is_inequality();
      const bool is_mirrored = is_comparison && ReadsOnly(right, test->args[0]);
      if (!is_comparison || !ReadsOnly(left, test->args[is_mirrored ? 1 : 0]) ||
          !ReadsOnly(right, test->args[is_mirrored ? 0 : 1])) {
        std::vector<ExprPtr>& rest = Covers(*right->schema, test) ? of_right_ : others_;
        rest.push_back(test);
        continue;
      }
      const ExprPtr& of_left = test->args[is_mirrored ? 1 : 0];
      const ExprPtr& of_right = test->args[is_mirrored ? 0 : 1];
      if (comparison->is_equality()) {
        options_.left.keys.push_back(of_left);
        options_.right.keys.push_back(of_right);
        continue;
      }
      ++inequalities;
      options_.left.time = of_left;
      options_.right.time = of_right;
      options_.is_strict = !comparison->if_equal;
      const bool is_left_later = comparison->if_greater != is_mirrored;
      options_.direction = is_left_later ? AsofDirection::kBackward : AsofDirection::kForward;
    }
    if (inequalities != 1) {
      env.Fail(span, "an ASOF JOIN needs exactly one of <, <=, > and >= between its sides");
    }
  }

  struct Matches {
    // Each left row, with the columns of its match or with nulls, and perhaps further ones.
    PlanPtr plan;
    // A column that is null where there is no match.
    ExprPtr time;
  };

  Matches LeftJoin(const PlanPtr& right) const {
    const auto is_correlated = [&](const PlanPtr& plan) {
      return !env_.statement->OuterColumns(plan).empty();
    };
    const bool suits_operator =
        others_.empty() && IsOrderedScalar(options_.left.time, left_) &&
        IsOrderedScalar(options_.right.time, right) &&
        !is_correlated(MakePlan(JoinNode{JoinKind::kInner, conditions_}, {left_, right}));
    return suits_operator ? JoinByMerging(right) : JoinByRanking(right);
  }

 private:
  static bool IsOrderedScalar(const ExprPtr& time, const PlanPtr& side) {
    const TypeId id = TypeOf(time, *side->schema).id();
    return id == TypeId::kUnknown || (id >= TypeId::kInt8 && id <= TypeId::kDuration);
  }

  ExprPtr AsColumnOf(PlanPtr& plan, const ExprPtr& value) const {
    if (value->is(Expr::Kind::kColumn)) return value;
    const std::string id = env_.statement->NewId("key");
    plan = Extended(plan, {{id, value}});
    return ColumnRef(id);
  }

  // The operator takes bare columns.
  PlanPtr WithBareColumns(PlanPtr plan, AsofOptions::Side& side) const {
    side.time = AsColumnOf(plan, side.time);
    for (ExprPtr& key : side.keys) key = AsColumnOf(plan, key);
    return plan;
  }

  Matches JoinByMerging(const PlanPtr& right) const {
    AsofOptions options = options_;
    const PlanPtr wider_left = WithBareColumns(left_, options.left);
    const PlanPtr wider_right = WithBareColumns(Filtered(right, of_right_), options.right);
    options.columns = ColumnRefs(wider_right->schema->names());
    return {AsofPlan(options, wider_left, wider_right), options.right.time};
  }

  // The general way, for what the operator cannot do: joins all pairs that meet the conditions, and
  // keeps the nearest for each left row.
  Matches JoinByRanking(PlanPtr right) const {
    const ExprPtr time = AsColumnOf(right, options_.right.time);
    const std::string row = env_.statement->NewId("row");
    const std::string rank = env_.statement->NewId("rank");
    const PlanPtr pairs = MakePlan(JoinNode{JoinKind::kLeft, conditions_},
                                   {WithWindowColumn(left_, "row_number", row, {}), right});
    const SortKey nearest{time, /*descending=*/options_.direction == AsofDirection::kBackward};
    const ExprPtr one = Literal(Value::Integer(TypeId::kInt64, 1));
    return {Filtered(WithWindowColumn(pairs, "row_number", rank, {ColumnRef(row)}, {nearest}),
                     {Call("=", {ColumnRef(rank), one})}),
            time};
  }

  const Environment& env_;
  const PlanPtr left_;
  const std::vector<ExprPtr>& conditions_;
  AsofOptions options_;
  // The conditions that `options_` cannot hold.
  std::vector<ExprPtr> of_right_;
  std::vector<ExprPtr> others_;
};

}  // namespace

PlanPtr JoinAsof(const Environment& env, const PlanPtr& left, const PlanPtr& right, JoinKind kind,
                 const std::vector<ExprPtr>& conditions, ast::Span span) {
  const AsofBinder binder(env, left, right, conditions, span);
  const SchemaPtr output =
      OutputsRight(kind) ? SideBySide(*left->schema, *right->schema) : left->schema;
  if (!KeepsUnmatchedRight(kind)) {
    const auto [joined, time] = binder.LeftJoin(right);
    if (kind == JoinKind::kLeft) return Selected(joined, output->names());
    const ExprPtr test = Call(kind == JoinKind::kAnti ? "is_null" : "is_not_null", {time});
    return Selected(Filtered(joined, {test}), output->names());
  }
  // For a right or full join, the right rows are numbered. The as-of join gives each left row the
  // number of its match, and an outer join on those numbers then adds the unmatched right rows.
  const std::string number = env.statement->NewId("row");
  const std::string match = env.statement->NewId("match");
  const PlanPtr numbered = WithWindowColumn(right, "row_number", number, {});
  std::vector<NamedExpr> columns = ColumnRefs(left->schema->names());
  columns.push_back({match, ColumnRef(number)});
  const PlanPtr matches = Projected(binder.LeftJoin(numbered).plan, std::move(columns));
  const JoinNode join{kind, {Call("=", {ColumnRef(match), ColumnRef(number)})}};
  return Selected(MakePlan(join, {matches, numbered}), output->names());
}

}  // namespace tammar::internal::sql
