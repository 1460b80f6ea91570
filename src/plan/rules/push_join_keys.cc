// Plans runtime filters. Once a join has built its table, the scans beneath its probe side can skip
// the rows whose keys are not in it.
//
//   Join on shop = id                 Join on shop = id
//     Scan sales                =>      Scan sales with join keys shop in id
//     Scan shops where city < 3         Scan shops where city < 3
//
// A filter travels down through projections, filters, unions, grouping keys and other joins, where
// it also crosses to the other side's equal key. One that reaches no scan is not built.
#include <algorithm>

#include "expr/evaluator.h"
#include "expr/print.h"
#include "plan/estimate.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// A runtime filter on its way from its join down to a scan. It applies to `column`.
struct PendingFilter {
  std::string column;
  RuntimeFilterId id;
  // Whether an expression between here and the join can fail. The filter must then not cause new
  // rows, such as padded ones, to reach that expression.
  bool is_guarded = false;
};
using PendingFilters = std::vector<PendingFilter>;

PendingFilters TraceToInput(const std::vector<NamedExpr>& columns, const PendingFilters& filters) {
  PendingFilters passed;
  for (const PendingFilter& filter : filters) {
    const auto found = std::ranges::find(columns, filter.column, &NamedExpr::name);
    if (found == columns.end() || !found->expr->is(Expr::Kind::kColumn)) continue;
    passed.push_back({found->expr->name, filter.id, filter.is_guarded});
  }
  return passed;
}

void AddIfNew(const PendingFilter& filter, const std::string& column, PendingFilters& filters) {
  const auto is_same = [&](const PendingFilter& o) {
    return o.id == filter.id && o.column == column;
  };
  if (std::ranges::none_of(filters, is_same)) {
    filters.push_back({column, filter.id, filter.is_guarded});
  }
}

void GuardIfCanFail(const Plan& plan, PendingFilters& filters) {
  if (plan.inputs.empty() || std::ranges::all_of(filters, &PendingFilter::is_guarded)) return;
  const SchemaPtr input = plan.as<JoinNode>() == nullptr
                              ? plan.inputs[0]->schema
                              : SideBySide(*plan.inputs[0]->schema, *plan.inputs[1]->schema);
  const auto can_fail = [&](const ExprPtr& expr) {
    return !expr->is(Expr::Kind::kColumn) && CanFail(expr, *input);
  };
  if (std::ranges::none_of(ExprsOf(plan.node), can_fail)) return;
  for (PendingFilter& filter : filters) filter.is_guarded = true;
}

class RuntimeFilterPusher : public TopDownRule<PendingFilters> {
 public:
  using TopDownRule::TopDownRule;

 private:
  PlanPtr Rewrite(const PlanPtr& plan, PendingFilters filters) override {
    if (const auto* join = plan->as<JoinNode>()) return PushIntoJoin(*join, plan, filters);
    GuardIfCanFail(*plan, filters);
    if (const auto* scan = plan->as<ScanNode>()) {
      if (filters.empty()) return plan;
      ScanNode filtered = *scan;
      for (const PendingFilter& filter : TraceToInput(scan->columns, filters)) {
        filtered.runtime_filters.push_back({filter.column, filter.id});
        applied_.insert(filter.id);
      }
      return MakePlanUnchecked(std::move(filtered), {}, plan->schema);
    }
    if (const auto* project = plan->as<ProjectNode>()) {
      filters = TraceToInput(project->columns, filters);
    } else if (const auto* aggregate = plan->as<AggregateNode>()) {
      // A filter passes equal values alike, so groups stay whole or vanish. A scan may also apply
      // it to some rows only, but what is left of such a group matches nothing.
      filters = TraceToInput(aggregate->keys, filters);
    } else if (plan->as<FilterNode>() == nullptr && plan->as<UnionNode>() == nullptr) {
      filters.clear();
    }
    return WithInputs(plan, VisitInputs(plan, filters));
  }

  // Whether a scan can test the key: its left side is a column, and its nulls match nothing.
  static bool CanFilterBy(const JoinKey& key, const Plan& join) {
    return key.left->is(Expr::Kind::kColumn) && !key.nulls_match &&
           HasKnownType(key.left, *join.inputs[0]->schema) &&
           HasKnownType(key.right, *join.inputs[1]->schema);
  }

  // Returns the filters from above that go to the left and to the right input of the join `plan`.
  // A row that is padded because its match was dropped has a null key, which matches nothing.
  static std::pair<PendingFilters, PendingFilters> SplitBySide(const PendingFilters& filters,
                                                               const Plan& plan,
                                                               const std::vector<JoinKey>& keys) {
    const JoinKind kind = plan.as<JoinNode>()->kind;
    const Schema& left = *plan.inputs[0]->schema;
    const Schema& right = *plan.inputs[1]->schema;
    PendingFilters to_left;
    PendingFilters to_right;
    for (const PendingFilter& filter : filters) {
      const bool is_left = left.Find(filter.column).has_value();
      if (!is_left && (!right.Find(filter.column) || kind == JoinKind::kSingle)) continue;
      AddIfNew(filter, filter.column, is_left ? to_left : to_right);
      for (const JoinKey& key : keys) {
        if (!CanFilterBy(key, plan) || !key.right->is(Expr::Kind::kColumn)) continue;
        if (key.left->name == filter.column) AddIfNew(filter, key.right->name, to_right);
        if (key.right->name == filter.column) AddIfNew(filter, key.left->name, to_left);
      }
    }
    // Dropping a row's match makes a new row: a padded one, or one that an anti join had held back.
    const auto is_guarded = std::mem_fn(&PendingFilter::is_guarded);
    if (KeepsUnmatchedLeft(kind)) std::erase_if(to_right, is_guarded);
    if (KeepsUnmatchedRight(kind)) std::erase_if(to_left, is_guarded);
    return {std::move(to_left), std::move(to_right)};
  }

  PlanPtr PushIntoJoin(JoinNode join, const PlanPtr& plan, const PendingFilters& filters) {
    const std::vector<JoinKey> keys =
        SplitConditions(join.conditions, *plan->inputs[0]->schema, *plan->inputs[1]->schema).keys;
    auto [to_left, to_right] = SplitBySide(filters, *plan, keys);

    GuardIfCanFail(*plan, to_right);
    const bool right_is_filtered = !to_right.empty();
    PlanPtr build = Visit(plan->inputs[1], std::move(to_right));
    for (size_t k = 0; k < keys.size() && !KeepsUnmatchedLeft(join.kind); ++k) {
      if (!CanFilterBy(keys[k], *plan)) continue;
      const ColumnEstimate values = estimator_.Of(plan->inputs[1]).Of(keys[k].right);
      const double wanted = estimator_.Of(plan->inputs[0]).Of(keys[k].left).domain;
      // An unfiltered table that has nearly all the probe side's keys would drop almost nothing.
      const bool is_whole = !right_is_filtered && IsWholeTable(*plan->inputs[1]);
      constexpr double kMaxPassingShare = 0.9;
      if (is_whole && values.distinct >= kMaxPassingShare * wanted) continue;
      const auto id =
          std::make_shared<const RuntimeFilterName>(RuntimeFilterName{ToSql(keys[k].right)});
      join.runtime_filters.emplace_back(k, id);
      to_left.push_back({keys[k].left->name, id});
    }
    GuardIfCanFail(*plan, to_left);
    PlanPtr probe = Visit(plan->inputs[0], std::move(to_left));
    std::erase_if(join.runtime_filters,
                  [&](const auto& entry) { return !applied_.contains(entry.second); });
    return MakePlanUnchecked(std::move(join), {std::move(probe), std::move(build)}, plan->schema);
  }

  static bool HasKnownType(const ExprPtr& expr, const Schema& schema) {
    return std::ranges::none_of(ColumnsOf(expr), [&](const std::string& name) {
      return schema.TypeOf(name).is(TypeId::kUnknown);
    });
  }

  Estimator estimator_;
  std::set<RuntimeFilterId> applied_;
};

}  // namespace

PlanPtr PushJoinKeys(const PlanPtr& root) { return RuntimeFilterPusher(root).Visit(root, {}); }

}  // namespace tammar::internal
