#include "plan/join_search.h"

#include <algorithm>
#include <bit>

#include "plan/join_sizes.h"

namespace tammar::internal {
namespace {

// Dynamic programming over n subtrees takes 3^n steps, so more are first joined greedily.
constexpr size_t kMaxExhaustiveSubtrees = 10;

struct JoinTree {
  RelationSet set = 0;
  double rows = 0;
  double cost = 0;
  std::shared_ptr<const JoinTree> left;
  std::shared_ptr<const JoinTree> right;
};
using JoinTreePtr = std::shared_ptr<const JoinTree>;

class JoinEnumerator {
 public:
  JoinEnumerator(const JoinGraph& graph, Estimator& estimator)
      : graph_(graph), sizes_(graph, estimator) {}

  PlanPtr Run() {
    std::vector<JoinTreePtr> subtrees;
    for (size_t i = 0; i < graph_.relations.size(); ++i) {
      const RelationSet set = RelationSet{1} << i;
      subtrees.push_back(std::make_shared<JoinTree>(JoinTree{set, sizes_.Rows(set)}));
    }
    while (subtrees.size() > kMaxExhaustiveSubtrees) JoinCheapestPair(subtrees);
    Exprs constant;
    for (const auto& condition : sizes_.conditions()) {
      if (condition.reads == 0) constant.push_back(condition.expr);
    }
    return Filtered(Build(*Cheapest(subtrees)), std::move(constant));
  }

 private:
  // If `tree` is one relation with a join other than an inner one, returns the relations that must
  // be on the left of that join. Otherwise returns the empty set.
  RelationSet Needs(const JoinTree& tree) const {
    return tree.left ? 0 : sizes_.Needs(std::countr_zero(tree.set));
  }

  bool HasKey(RelationSet a, RelationSet b) const {
    const auto links = [&](const JoinSizes::EqualColumns& equal) {
      return (equal.relations & a) != 0 && (equal.relations & b) != 0;
    };
    const auto is_key = [&](const JoinSizes::Condition& c) {
      return c.left != 0 && c.right != 0 &&
             ((Includes(a, c.left) && Includes(b, c.right)) ||
              (Includes(b, c.left) && Includes(a, c.right)));
    };
    return std::ranges::any_of(sizes_.classes(), links) ||
           std::ranges::any_of(sizes_.conditions(), is_key);
  }

  // Estimates the join of two subtrees, or returns nothing if they cannot be joined this way round.
  // The unit of cost is one probe of a hash table.
  std::optional<JoinTree> Join(const JoinTreePtr& left, const JoinTreePtr& right) {
    constexpr double kBuildCost = 3;
    // Estimates of a few rows are often far too low, which hurts most where all pairs are tried.
    constexpr double kMinLoopedRows = 10;
    const RelationSet needs = Needs(*right);
    if (Needs(*left) != 0 || !Includes(left->set, needs)) return std::nullopt;
    JoinTree tree{left->set | right->set};
    tree.rows = std::max(1.0, sizes_.Rows(tree.set));
    const auto [fewer, more] = std::minmax(left->rows, right->rows);
    const double work = needs != 0 || HasKey(left->set, right->set)
                            ? kBuildCost * fewer + more
                            : (kMinLoopedRows + fewer) * (kMinLoopedRows + more);
    tree.cost = left->cost + right->cost + work + tree.rows;
    return tree;
  }

  static JoinTreePtr Link(JoinTree tree, JoinTreePtr left, JoinTreePtr right) {
    tree.left = std::move(left);
    tree.right = std::move(right);
    return std::make_shared<const JoinTree>(std::move(tree));
  }

  // Makes the join that leaves the fewest rows, among those with a key if there are any.
  void JoinCheapestPair(std::vector<JoinTreePtr>& subtrees) {
    JoinTreePtr best;
    std::pair<bool, double> best_rank;
    for (const JoinTreePtr& left : subtrees) {
      for (const JoinTreePtr& right : subtrees) {
        const std::optional<JoinTree> tree = left == right ? std::nullopt : Join(left, right);
        if (!tree) continue;
        const std::pair rank(Needs(*right) == 0 && !HasKey(left->set, right->set), tree->rows);
        if (best && rank >= best_rank) continue;
        best = Link(*tree, left, right);
        best_rank = rank;
      }
    }
    std::erase_if(subtrees,
                  [&](const JoinTreePtr& tree) { return Includes(best->set, tree->set); });
    subtrees.push_back(best);
  }

  // `best` is indexed by a bit set of `subtrees`. The inner loop visits each proper subset of
  // `set`.
  JoinTreePtr Cheapest(const std::vector<JoinTreePtr>& subtrees) {
    std::vector<JoinTreePtr> best(size_t{1} << subtrees.size());
    for (size_t i = 0; i < subtrees.size(); ++i) best[size_t{1} << i] = subtrees[i];
    for (size_t set = 1; set < best.size(); ++set) {
      for (size_t right = (set - 1) & set; right != 0; right = (right - 1) & set) {
        const JoinTreePtr& a = best[set & ~right];
        const JoinTreePtr& b = best[right];
        if (!a || !b || (best[set] && a->cost + b->cost >= best[set]->cost)) continue;
        const std::optional<JoinTree> tree = Join(a, b);
        if (tree && (!best[set] || tree->cost < best[set]->cost)) best[set] = Link(*tree, a, b);
      }
    }
    return best.back();
  }

  // The conditions that can be tested in `set`, but could not in `a` or `b`.
  Exprs NewConditions(RelationSet set, RelationSet a, RelationSet b) const {
    Exprs exprs;
    for (const auto& c : sizes_.conditions()) {
      if (Includes(set, c.reads) && !Includes(a, c.reads) && !Includes(b, c.reads)) {
        exprs.push_back(c.expr);
      }
    }
    return exprs;
  }

  PlanPtr BuildRelation(const JoinTree& tree) const {
    Exprs filters = NewConditions(tree.set, 0, 0);
    for (const auto& equal : sizes_.classes()) {
      ExprPtr first;
      for (const auto& [name, relation] : equal.members) {
        if (relation != tree.set) continue;
        if (first) filters.push_back(Call("=", {first, ColumnRef(name)}));
        first = ColumnRef(name);
      }
    }
    return Filtered(graph_.relations[std::countr_zero(tree.set)].plan, std::move(filters));
  }

  PlanPtr Build(const JoinTree& tree) const {
    if (!tree.left) return BuildRelation(tree);
    const PlanPtr left = Build(*tree.left);
    if (Needs(*tree.right) != 0) {
      const auto& [plan, join] = graph_.relations[std::countr_zero(tree.right->set)];
      return Filtered(Replan(join, {left, plan}), NewConditions(tree.set, tree.left->set, 0));
    }
    JoinNode join;
    for (const auto& equal : sizes_.classes()) {
      Exprs sides;
      for (const RelationSet side : {tree.left->set, tree.right->set}) {
        const auto found = std::ranges::find_if(
            equal.members, [&](const auto& member) { return Includes(side, member.relation); });
        if (found != equal.members.end()) sides.push_back(ColumnRef(found->name));
      }
      if (sides.size() == 2) join.conditions.push_back(Call("=", std::move(sides)));
    }
    std::ranges::move(NewConditions(tree.set, tree.left->set, tree.right->set),
                      std::back_inserter(join.conditions));
    return Replan(std::move(join), {left, Build(*tree.right)});
  }

  const JoinGraph& graph_;
  JoinSizes sizes_;
};

// Moves the first relation and others, as many as a RelationSet holds, to a graph of their own. It
// prefers relations that conditions connect to those taken, so that the subgraph needs no cross
// join unless the whole graph does.
JoinGraph TakeConnectedSubgraph(JoinGraph& graph) {
  JoinGraph subgraph;
  NameSet taken;
  const auto is_taken = [&](const std::string& name) { return taken.contains(name); };
  while (subgraph.relations.size() < kMaxRelations) {
    std::vector<NameSet> missing;
    for (const ExprPtr& condition : graph.conditions) {
      NameSet names = ColumnsOf(condition);
      const size_t taken_columns = std::erase_if(names, is_taken);
      if (taken_columns > 0) missing.push_back(std::move(names));
    }
    auto next = std::ranges::find_if(graph.relations, [&](const JoinGraph::Relation& relation) {
      const auto is_there = [&](const std::string& name) {
        return is_taken(name) || relation.plan->schema->Find(name);
      };
      const auto are_there = [&](const NameSet& all) { return std::ranges::all_of(all, is_there); };
      return relation.join.kind == JoinKind::kInner
                 ? std::ranges::any_of(missing, are_there)
                 : are_there(ColumnsOf(Conjunction(relation.join.conditions)));
    });
    if (next == graph.relations.end()) next = graph.relations.begin();
    for (const Field& field : next->plan->schema->fields()) taken.insert(field.name);
    if (next->join.kind == JoinKind::kMark) taken.insert(next->join.mark);
    subgraph.relations.push_back(*next);
    graph.relations.erase(next);
    std::erase_if(graph.conditions, [&](const ExprPtr& condition) {
      if (!std::ranges::all_of(ColumnsOf(condition), is_taken)) return false;
      subgraph.conditions.push_back(condition);
      return true;
    });
  }
  return subgraph;
}

}  // namespace

PlanPtr SearchJoinOrder(JoinGraph graph, Estimator& estimator) {
  while (graph.relations.size() > kMaxRelations) {
    const JoinGraph subgraph = TakeConnectedSubgraph(graph);
    graph.relations.insert(graph.relations.begin(), {JoinEnumerator(subgraph, estimator).Run()});
  }
  return JoinEnumerator(graph, estimator).Run();
}

}  // namespace tammar::internal
