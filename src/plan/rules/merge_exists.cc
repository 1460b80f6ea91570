// Answers several EXISTS and NOT EXISTS over one table and key from one scan, as in TPC-H Q21.
//
//   Join anti on k = t.k AND x < t.y        Filter (x <> lo OR x <> hi) AND NOT x < late_hi
//     Join semi on k = t.k AND x <> t.y       Join on k = t.k
//       rows                            =>      rows
//       Scan t                                  Aggregate min(y) AS lo, max(y) AS hi,
//     Scan t where late                             max(y) FILTER (late) AS late_hi by k
//                                                 Scan t
//
// Some y of a key's rows is greater than x exactly if the greatest is, and likewise for the other
// comparisons. The example leaves out the handling of nulls.
#include <algorithm>

#include "expr/evaluator.h"
#include "expr/properties.h"
#include "plan/estimate.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// A semi or anti join to a scan. The keys' right sides are columns of the table.
struct ExistsJoin {
  bool is_semi;
  ScanNode scan;
  std::vector<JoinKey> keys;
  // Compares a left column with `compared`, under their names in the join. It may be null.
  ExprPtr comparison;
  NamedExpr compared;
};

std::optional<ExistsJoin> AsExistsJoin(const Plan& plan, const PlanSet& shared) {
  const auto* join = plan.as<JoinNode>();
  if (join == nullptr || (join->kind != JoinKind::kSemi && join->kind != JoinKind::kAnti)) {
    return {};
  }
  const std::optional<ScanNode> scan = AsScan(plan.inputs[1], shared);
  if (!scan) return {};
  const Schema& left = *plan.inputs[0]->schema;
  const Schema& right = *plan.inputs[1]->schema;
  auto [keys, residual] = SplitConditions(join->conditions, left, right);
  const auto can_fail = [&](const ExprPtr& e) {
    return CanFail(e, *scan->table->scannable_schema());
  };
  if (keys.empty() || residual.size() > 1 || HasUnknownType(left.fields()) ||
      std::ranges::any_of(scan->filters, can_fail)) {
    return {};
  }
  const Replacements sources = Definitions(scan->columns);
  for (JoinKey& key : keys) {
    if (!key.left->is(Expr::Kind::kColumn) || !key.right->is(Expr::Kind::kColumn)) return {};
    if (key.nulls_match) return {};
    key.right = sources.at(key.right->name);
  }
  ExistsJoin exists{join->kind == JoinKind::kSemi, *scan, std::move(keys)};
  if (residual.empty()) return exists;
  const ExprPtr& test = residual[0];
  const auto is_column = [](const ExprPtr& side) { return side->is(Expr::Kind::kColumn); };
  if (AsComparison(*test) == nullptr || IsEquality(*test) ||
      !std::ranges::all_of(test->args, is_column)) {
    return {};
  }
  const size_t own = right.Find(test->args[0]->name) ? 0 : 1;
  const std::string& name = test->args[own]->name;
  const std::string& other = test->args[1 - own]->name;
  if (!right.Find(name) || !left.Find(other)) return {};
  const Type& type = right.TypeOf(name);
  if (type != left.TypeOf(other) || type.is(TypeId::kNested)) return {};
  exists.comparison = test;
  exists.compared = {name, sources.at(name)};
  return exists;
}

bool HaveSameKeys(const ExistsJoin& a, const ExistsJoin& b) {
  const auto same = [](const JoinKey& x, const JoinKey& y) {
    return *x.left == *y.left && *x.right == *y.right;
  };
  return a.scan.table == b.scan.table && std::ranges::is_permutation(a.keys, b.keys, same);
}

// Adds what `exists` needs to `groups`, and returns the condition under which it keeps a row.
ExprPtr Summarize(const ExistsJoin& exists, AggregateNode& groups) {
  const Exprs& filters = exists.scan.filters;
  const auto add = [&](const char* function, Exprs args) {
    groups.aggregates.push_back({PrivateName(function),
                                 {.function = function,
                                  .args = std::move(args),
                                  .filter = filters.empty() ? nullptr : Conjunction(filters)}});
    return ColumnRef(groups.aggregates.back().name);
  };
  ExprPtr found;
  if (exists.comparison) {
    const auto holds_for = [&](const char* extreme) {
      const auto& [name, source] = exists.compared;
      return Substitute(exists.comparison, {{name, add(extreme, {source})}});
    };
    found = Call("or", {holds_for("min"), holds_for("max")});
  } else {
    found = Call(">", {add("count", {}), Literal(Value::Integer(TypeId::kInt32, 0))});
  }
  if (exists.is_semi) return found;
  return Call("not", {Call("coalesce", {found, Literal(Value::Bool(false))})});
}

PlanPtr JoinToGroups(const PlanPtr& left, const std::vector<ExistsJoin>& exists_joins) {
  AggregateNode groups;
  JoinNode join;
  for (const JoinKey& key : exists_joins[0].keys) {
    groups.keys.push_back({PrivateName(key.right->name), key.right});
    join.conditions.push_back(Call("=", {key.left, ColumnRef(groups.keys.back().name)}));
  }
  Exprs tests;
  for (const ExistsJoin& exists : exists_joins) tests.push_back(Summarize(exists, groups));
  NameSet read;
  for (const ExprPtr& expr : ExprsOf(groups)) CollectColumns(expr, read);
  const PlanPtr scan =
      Replan(ScanNode{exists_joins[0].scan.table, ColumnRefs({read.begin(), read.end()})}, {});
  const PlanPtr joined = Replan(std::move(join), {left, Replan(std::move(groups), {scan})});
  return Filtered(joined, std::move(tests));
}

class ExistsMerger : public TopDownRule<std::monostate> {
 public:
  using TopDownRule::TopDownRule;

 private:
  PlanPtr Rewrite(const PlanPtr& plan, std::monostate none) override {
    constexpr size_t kMaxJoins = 16;
    std::vector<ExistsJoin> exists_joins;
    PlanPtr left = plan;
    while (exists_joins.size() < kMaxJoins && (exists_joins.empty() || !IsShared(left))) {
      std::optional<ExistsJoin> exists = AsExistsJoin(*left, shared());
      if (!exists || (!exists_joins.empty() && !HaveSameKeys(exists_joins[0], *exists))) break;
      exists_joins.push_back(*std::move(exists));
      left = BelowSelections(left->inputs[0]);
    }
    if (!Pays(left, exists_joins)) return WithInputs(plan, VisitInputs(plan, none));
    return Selected(JoinToGroups(Visit(left, none), exists_joins), plan->schema->names());
  }

  // Skips projections that only drop columns.
  PlanPtr BelowSelections(const PlanPtr& plan) const {
    const auto* project = plan->as<ProjectNode>();
    const auto is_kept = [](const NamedExpr& column) {
      return column.expr->is(Expr::Kind::kColumn) && column.expr->name == column.name;
    };
    const bool skips = project && !IsShared(plan) && std::ranges::all_of(project->columns, is_kept);
    return skips ? BelowSelections(plan->inputs[0]) : plan;
  }

  // A semi join makes the join to the groups an inner one, whose keys keep the grouping small if
  // the left side is. One join that reads the whole table anyway makes the others' rows free.
  bool Pays(const PlanPtr& left, const std::vector<ExistsJoin>& exists_joins) {
    constexpr double kScannedPerLeftRow = 10;
    const auto reads_all = [](const ExistsJoin& exists) { return exists.scan.filters.empty(); };
    return exists_joins.size() > 1 && std::ranges::any_of(exists_joins, &ExistsJoin::is_semi) &&
           std::ranges::any_of(exists_joins, reads_all) &&
           estimator_.Of(left).rows * kScannedPerLeftRow <=
               exists_joins[0].scan.table->EstimateRows();
  }

  Estimator estimator_;
};

}  // namespace

PlanPtr MergeExists(const PlanPtr& root) { return ExistsMerger(root).Visit(root, {}); }

}  // namespace tammar::internal
