#include <algorithm>

#include "expr/evaluator.h"
#include "expr/print.h"
#include "plan/estimate.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// A join's wish that rows be dropped whose `column` is not among its keys.
struct Offer {
  std::string column;
  RuntimeFilterId id;
  // Whether something on the way to that join can fail, and so must see no row that it would not.
  bool is_guarded = false;
};
using Offers = std::vector<Offer>;

Offers Through(const std::vector<NamedExpr>& columns, const Offers& offers) {
  Offers passed;
  for (const Offer& offer : offers) {
    const auto found = std::ranges::find(columns, offer.column, &NamedExpr::name);
    if (found == columns.end() || !found->expr->is(Expr::Kind::kColumn)) continue;
    passed.emplace_back(offer).column = found->expr->name;
  }
  return passed;
}

void AddIfNew(const Offer& offer, const std::string& column, Offers& offers) {
  const auto is_same = [&](const Offer& o) { return o.id == offer.id && o.column == column; };
  if (std::ranges::none_of(offers, is_same)) offers.emplace_back(offer).column = column;
}

void NoteFailures(const Plan& plan, Offers& offers) {
  if (plan.inputs.empty() || std::ranges::all_of(offers, &Offer::is_guarded)) return;
  const SchemaPtr input = plan.as<JoinNode>() == nullptr
                              ? plan.inputs[0]->schema
                              : SideBySide(*plan.inputs[0]->schema, *plan.inputs[1]->schema);
  const auto can_fail = [&](const ExprPtr& expr) {
    return !expr->is(Expr::Kind::kColumn) && CanFail(expr, *input);
  };
  if (std::ranges::none_of(ExprsOf(plan.node), can_fail)) return;
  for (Offer& offer : offers) offer.is_guarded = true;
}

class KeyPusher : public TopDownRule<Offers> {
 public:
  using TopDownRule::TopDownRule;

 private:
  PlanPtr Rewrite(const PlanPtr& plan, Offers offers) override {
    if (const auto* join = plan->as<JoinNode>()) return PushIntoJoin(*join, plan, offers);
    NoteFailures(*plan, offers);
    if (const auto* scan = plan->as<ScanNode>()) {
      if (offers.empty()) return plan;
      ScanNode filtered = *scan;
      for (const Offer& offer : Through(scan->columns, offers)) {
        filtered.runtime_filters.push_back({offer.column, offer.id});
        taken_.insert(offer.id);
      }
      return Unchecked(std::move(filtered), {}, plan->schema);
    }
    if (const auto* project = plan->as<ProjectNode>()) {
      offers = Through(project->columns, offers);
    } else if (const auto* aggregate = plan->as<AggregateNode>()) {
      // A filter passes equal values alike, so groups stay whole or vanish. A scan may also apply
      // it to some rows only, but what is left of such a group matches nothing.
      offers = Through(aggregate->keys, offers);
    } else if (plan->as<FilterNode>() == nullptr && plan->as<UnionNode>() == nullptr) {
      offers.clear();
    }
    return WithInputs(plan, VisitInputs(plan, offers));
  }

  PlanPtr PushIntoJoin(JoinNode join, const PlanPtr& plan, const Offers& offers) {
    const Schema& left = *plan->inputs[0]->schema;
    const Schema& right = *plan->inputs[1]->schema;
    const std::vector<JoinKey> keys = SplitConditions(join.conditions, left, right).keys;
    const auto is_plain = [&](const JoinKey& key) {
      return key.left->is(Expr::Kind::kColumn) && !key.nulls_match &&
             !left.TypeOf(key.left->name).is(TypeId::kUnknown) && HasKnownType(key.right, right);
    };
    // A row that is padded because its match was dropped has a null key, which matches nothing.
    Offers to_left;
    Offers to_right;
    for (const Offer& offer : offers) {
      const bool is_left = left.Find(offer.column).has_value();
      if (!is_left && (!right.Find(offer.column) || join.kind == JoinKind::kSingle)) continue;
      AddIfNew(offer, offer.column, is_left ? to_left : to_right);
      for (const JoinKey& key : keys) {
        if (!is_plain(key) || !key.right->is(Expr::Kind::kColumn)) continue;
        if (key.left->name == offer.column) AddIfNew(offer, key.right->name, to_right);
        if (key.right->name == offer.column) AddIfNew(offer, key.left->name, to_left);
      }
    }
    // To drop a row's match makes a new row: a padded one, or one that an anti join had held back.
    if (KeepsUnmatchedLeft(join.kind)) std::erase_if(to_right, std::mem_fn(&Offer::is_guarded));
    if (KeepsUnmatchedRight(join.kind)) std::erase_if(to_left, std::mem_fn(&Offer::is_guarded));
    NoteFailures(*plan, to_right);
    const bool right_is_filtered = !to_right.empty();
    PlanPtr build = Visit(plan->inputs[1], std::move(to_right));
    for (size_t k = 0; k < keys.size() && !KeepsUnmatchedLeft(join.kind); ++k) {
      if (!is_plain(keys[k])) continue;
      const ColumnEstimate values = estimator_.Of(plan->inputs[1]).Of(keys[k].right);
      const double wanted = estimator_.Of(plan->inputs[0]).Of(keys[k].left).domain;
      // A whole table's keys that are as many as the other side's will drop nothing.
      const bool is_whole = !right_is_filtered && IsWholeTable(*plan->inputs[1]);
      if (is_whole && values.distinct >= 0.9 * wanted) continue;
      const auto id =
          std::make_shared<const RuntimeFilterName>(RuntimeFilterName{ToSql(keys[k].right)});
      join.runtime_filters.emplace_back(k, id);
      to_left.push_back({keys[k].left->name, id});
    }
    NoteFailures(*plan, to_left);
    PlanPtr probe = Visit(plan->inputs[0], std::move(to_left));
    std::erase_if(join.runtime_filters,
                  [&](const auto& entry) { return !taken_.contains(entry.second); });
    return Unchecked(std::move(join), {std::move(probe), std::move(build)}, plan->schema);
  }

  static bool HasKnownType(const ExprPtr& expr, const Schema& schema) {
    return std::ranges::none_of(ColumnsOf(expr), [&](const std::string& name) {
      return schema.TypeOf(name).is(TypeId::kUnknown);
    });
  }

  Estimator estimator_;
  std::set<RuntimeFilterId> taken_;
};

}  // namespace

PlanPtr PushJoinKeys(const PlanPtr& root) { return KeyPusher(root).Visit(root, {}); }

}  // namespace tammar::internal
