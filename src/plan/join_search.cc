#include "plan/join_search.h"

#include <algorithm>
#include <bit>

#include "plan/join_sizes.h"

namespace tammar::internal {
namespace {

// Every order is tried for this many parts. More are first joined greedily, down to this many.
constexpr size_t kMostPartsSearched = 10;

struct Tree {
  RelationSet set = 0;
  double rows = 0;
  double cost = 0;
  std::shared_ptr<const Tree> left;
  std::shared_ptr<const Tree> right;
};
using TreePtr = std::shared_ptr<const Tree>;

class Search {
 public:
  Search(const JoinGraph& graph, Estimator& estimator) : graph_(graph), sizes_(graph, estimator) {}

  PlanPtr Run() {
    std::vector<TreePtr> parts;
    for (size_t i = 0; i < graph_.relations.size(); ++i) {
      const RelationSet set = RelationSet{1} << i;
      parts.push_back(std::make_shared<Tree>(Tree{set, sizes_.Rows(set)}));
    }
    while (parts.size() > kMostPartsSearched) JoinCheapestPair(parts);
    Exprs constant;
    for (const auto& condition : sizes_.conditions()) {
      if (condition.reads == 0) constant.push_back(condition.expr);
    }
    return Filtered(Build(*Cheapest(parts)), std::move(constant));
  }

 private:
  // Of a tree that is one relation with a join of its own; else nothing.
  RelationSet Needs(const Tree& tree) const {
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

  // Nothing if the two cannot be joined this way round. A unit is what probing with a row costs.
  std::optional<Tree> Join(const TreePtr& left, const TreePtr& right) {
    constexpr double kBuildCost = 3;
    // Estimates of a few rows are often far too low, which hurts most where all pairs are tried.
    constexpr double kLeastLoopedRows = 10;
    const RelationSet needs = Needs(*right);
    if (Needs(*left) != 0 || !Includes(left->set, needs)) return std::nullopt;
    Tree tree{left->set | right->set};
    tree.rows = std::max(1.0, sizes_.Rows(tree.set));
    const auto [fewer, more] = std::minmax(left->rows, right->rows);
    const double work = needs != 0 || HasKey(left->set, right->set)
                            ? kBuildCost * fewer + more
                            : (kLeastLoopedRows + fewer) * (kLeastLoopedRows + more);
    tree.cost = left->cost + right->cost + work + tree.rows;
    return tree;
  }

  static TreePtr Link(Tree tree, TreePtr left, TreePtr right) {
    tree.left = std::move(left);
    tree.right = std::move(right);
    return std::make_shared<const Tree>(std::move(tree));
  }

  // Takes the join that leaves the fewest rows, among those with a key if there are any.
  void JoinCheapestPair(std::vector<TreePtr>& parts) {
    TreePtr best;
    std::pair<bool, double> best_rank;
    for (const TreePtr& left : parts) {
      for (const TreePtr& right : parts) {
        const std::optional<Tree> tree = left == right ? std::nullopt : Join(left, right);
        if (!tree) continue;
        const std::pair rank(Needs(*right) == 0 && !HasKey(left->set, right->set), tree->rows);
        if (best && rank >= best_rank) continue;
        best = Link(*tree, left, right);
        best_rank = rank;
      }
    }
    std::erase_if(parts, [&](const TreePtr& part) { return Includes(best->set, part->set); });
    parts.push_back(best);
  }

  TreePtr Cheapest(const std::vector<TreePtr>& parts) {
    std::vector<TreePtr> best(size_t{1} << parts.size());
    for (size_t i = 0; i < parts.size(); ++i) best[size_t{1} << i] = parts[i];
    for (size_t set = 1; set < best.size(); ++set) {
      for (size_t right = (set - 1) & set; right != 0; right = (right - 1) & set) {
        const TreePtr& a = best[set & ~right];
        const TreePtr& b = best[right];
        if (!a || !b || (best[set] && a->cost + b->cost >= best[set]->cost)) continue;
        const std::optional<Tree> tree = Join(a, b);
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

  PlanPtr BuildRelation(const Tree& tree) const {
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

  PlanPtr Build(const Tree& tree) const {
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

// Moves the first relation and others, as many as can be searched, to a graph of their own. Those
// that conditions link to it come first, so that the part needs no cross join if the whole does
// not.
JoinGraph TakeLinkedPart(JoinGraph& graph) {
  JoinGraph part;
  NameSet taken;
  const auto is_taken = [&](const std::string& name) { return taken.contains(name); };
  while (part.relations.size() < kMostRelations) {
    std::vector<NameSet> missing;
    for (const ExprPtr& condition : graph.conditions) {
      NameSet names = ColumnsOf(condition);
      if (std::erase_if(names, is_taken) > 0) missing.push_back(std::move(names));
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
    part.relations.push_back(*next);
    graph.relations.erase(next);
    std::erase_if(graph.conditions, [&](const ExprPtr& condition) {
      if (!std::ranges::all_of(ColumnsOf(condition), is_taken)) return false;
      part.conditions.push_back(condition);
      return true;
    });
  }
  return part;
}

}  // namespace

PlanPtr SearchJoinOrder(JoinGraph graph, Estimator& estimator) {
  while (graph.relations.size() > kMostRelations) {
    const JoinGraph part = TakeLinkedPart(graph);
    graph.relations.insert(graph.relations.begin(), {Search(part, estimator).Run()});
  }
  return Search(graph, estimator).Run();
}

}  // namespace tammar::internal
