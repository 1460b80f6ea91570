#include "plan/join_sizes.h"

#include <algorithm>
#include <bit>

#include "expr/properties.h"

namespace tammar::internal {

JoinSizes::JoinSizes(const JoinGraph& graph, Estimator& estimator) : graph_(graph) {
  constexpr double kMinOrSelectivity = 0.25;
  for (const auto& [plan, join] : graph.relations) {
    const Estimate& estimate = estimator.Of(plan);
    for (const Field& field : plan->schema->fields()) owners_[field.name] = rows_.size();
    all_.columns.insert(estimate.columns.begin(), estimate.columns.end());
    if (join.kind == JoinKind::kMark) {
      owners_[join.mark] = rows_.size();
      all_.columns[join.mark] = {.distinct = 2, .domain = 2};
    }
    rows_.push_back(estimate.rows);
  }
  for (size_t i = 0; i < rows_.size(); ++i) attachments_.push_back(Attach(i));
  for (const ExprPtr& expr : graph.conditions) {
    const bool is_in_class = AddToClass(expr);
    if (is_in_class) continue;
    Condition& condition = conditions_.emplace_back(Condition{expr, Reads(expr)});
    condition.selectivity = Selectivity({expr}, all_);
    if (IsEquality(*expr) || expr->is_call("is_not_distinct_from")) {
      condition.left = Reads(expr->args[0]);
      condition.right = Reads(expr->args[1]);
    } else if (expr->is_call("or")) {
      // FiltersFromDisjunctions has already applied much of an OR to the single relations.
      condition.selectivity = std::max(condition.selectivity, kMinOrSelectivity);
    }
  }
}

RelationSet JoinSizes::Reads(const ExprPtr& expr) const {
  RelationSet set = 0;
  for (const std::string& name : ColumnsOf(expr)) set |= RelationSet{1} << owners_.at(name);
  return set;
}

// Returns false unless `condition` equates columns of two relations, and so extends a class.
bool JoinSizes::AddToClass(const ExprPtr& condition) {
  if (!IsEquality(*condition)) return false;
  EqualColumns merged;
  std::vector<Type> types;
  for (const ExprPtr& side : condition->args) {
    if (!side->is(Expr::Kind::kColumn)) return false;
    const size_t owner = owners_.at(side->name);
    if (Needs(owner) != 0) return false;
    types.push_back(graph_.relations[owner].plan->schema->TypeOf(side->name));
    merged.members.push_back({side->name, RelationSet{1} << owner});
    merged.relations |= merged.members.back().relation;
  }
  // Between other types, equality need not be transitive.
  const bool is_exact = types[0] == types[1] || (types[0].is_integer() && types[1].is_integer());
  if (!is_exact || types[0].is(TypeId::kUnknown) || std::has_single_bit(merged.relations)) {
    return false;
  }
  const auto is_merged = [&](const EqualColumns::Member& member) {
    return std::ranges::count(merged.members, member.name, &EqualColumns::Member::name) > 0;
  };
  std::erase_if(classes_, [&](const EqualColumns& old) {
    if (std::ranges::none_of(old.members, is_merged)) return false;
    for (const EqualColumns::Member& member : old.members) {
      if (!is_merged(member)) merged.members.push_back(member);
    }
    merged.relations |= old.relations;
    return true;
  });
  classes_.push_back(std::move(merged));
  return true;
}

JoinSizes::Attachment JoinSizes::Attach(size_t relation) {
  const JoinNode& join = graph_.relations[relation].join;
  if (join.kind == JoinKind::kInner) return {};
  const RelationSet self = RelationSet{1} << relation;
  KeyEstimates keys;
  Exprs residual;
  for (const ExprPtr& condition : join.conditions) {
    const Exprs& sides = condition->args;
    if (IsEquality(*condition) && (Reads(sides[0]) == self) != (Reads(sides[1]) == self)) {
      const size_t own = Reads(sides[0]) == self ? 0 : 1;
      keys.emplace_back(all_.Of(sides[1 - own]), all_.Of(sides[own]));
    } else {
      residual.push_back(condition);
    }
  }
  const double passing = Selectivity(residual, all_);
  return {Reads(Conjunction(join.conditions)) & ~self,
          JoinGrowth(join.kind, keys, rows_[relation], passing)};
}

double JoinSizes::KeyShare(RelationSet rest, RelationSet added) const {
  // Keys that all lead to one relation may be one composite key, so that relation is preferred.
  std::map<RelationSet, int> links;
  for (const EqualColumns& equal : classes_) {
    if ((equal.relations & added) == 0) continue;
    for (const auto& member : equal.members) ++links[member.relation];
  }
  KeyEstimates keys;
  for (const EqualColumns& equal : classes_) {
    if ((equal.relations & added) == 0 || (equal.relations & rest) == 0) continue;
    const auto best_in = [&](RelationSet set) {
      const auto rank = [&](const EqualColumns::Member& member) {
        return std::tuple(Includes(set, member.relation), links[member.relation],
                          -all_.columns.at(member.name).domain);
      };
      return all_.columns.at(std::ranges::max_element(equal.members, {}, rank)->name);
    };
    keys.emplace_back(best_in(rest), best_in(added));
  }
  return KeySelectivity(keys);
}

double JoinSizes::Rows(RelationSet set) {
  const size_t last = std::bit_width(set) - 1;
  const RelationSet added = RelationSet{1} << last;
  if (set == added) return rows_[last];
  const auto known = known_.find(set);
  if (known != known_.end()) return known->second;
  const RelationSet rest = set & ~added;
  double growth =
      Needs(last) != 0 ? attachments_[last].growth : rows_[last] * KeyShare(rest, added);
  for (const Condition& condition : conditions_) {
    if (Includes(set, condition.reads) && (condition.reads & added) != 0) {
      growth *= condition.selectivity;
    }
  }
  constexpr double kMaxRows = 1e100;
  const double rows = std::min(Rows(rest) * growth, kMaxRows);
  known_[set] = rows;
  return rows;
}

}  // namespace tammar::internal
