// General decorrelation, after Neumann and Kemper, "Unnesting Arbitrary Queries" (2015).
//
// The domain D is the distinct values of the outer columns that the subquery refers to. The
// subquery is computed for all of D at once. D is cross joined to the highest nodes that are not
// correlated, and every node above them carries D's columns and treats the rows of each value
// apart: an aggregation groups by them, a window partitions by them, and a limit becomes a filter
// on a row number.
//
//   Top 1 by v                        Filter n <= 1
//     Filter k < outer.x        =>      Window row_number() AS n partition by d order by v
//       Scan t                            Filter k < d
//                                           Join inner
//                                             Scan t
//                                             Aggregate by x AS d    (D, from the outer query)
//
// The caller then joins the result to the outer query on `x IS NOT DISTINCT FROM d`.
#include <algorithm>

#include "plan/correlation.h"
#include "plan/recursion.h"

namespace tammar::internal {
namespace {

ExprPtr NotDistinct(const std::string& a, const std::string& b) {
  return Call("is_not_distinct_from", {ColumnRef(a), ColumnRef(b)});
}

// Attaching the domain to a plan gives that plan's rows for each value of the domain, with the
// value in further columns.
class Domain {
 public:
  explicit Domain(const Correlation& correlation) : correlation_(correlation) {
    AggregateNode distinct;
    for (const std::string& column : correlation.columns()) {
      const std::string name = PrivateName(column);
      names_[column] = name;
      distinct.keys.push_back({name, ColumnRef(column)});
      columns_.push_back({name, ColumnRef(name)});
    }
    values_ = MakePlan(std::move(distinct), {correlation.outer()});
  }

  Decorrelated Decorrelate(const PlanPtr& plan) {
    Decorrelated result{Attach(plan), {}};
    for (const auto& [column, name] : names_) {
      result.conditions.push_back(NotDistinct(column, name));
    }
    return result;
  }

 private:
  PlanPtr Attach(const PlanPtr& plan) {
    PlanPtr& known = attached_[plan];
    if (!known) known = AttachUncached(plan);
    return known;
  }

  PlanPtr AttachUncached(const PlanPtr& plan) {
    if (!correlation_.Touches(plan)) return MakePlan(JoinNode{}, {plan, values_});
    const Plan::Node node =
        MapExprs(plan->node, [&](const ExprPtr& e) { return correlation_.Resolve(e, names_); });
    const PlanPtr result = std::visit([&](const auto& n) { return AttachNode(n, *plan); }, node);
    return Projected(result, WithDomain(ColumnRefs(plan->schema->names())));
  }

  std::vector<NamedExpr> WithDomain(std::vector<NamedExpr> columns) const {
    columns.insert(columns.end(), columns_.begin(), columns_.end());
    return columns;
  }

  // The default suits the nodes that treat each row by itself and pass on all columns.
  template <class Node>
  PlanPtr AttachNode(const Node& node, const Plan& plan) {
    if (IsAnyOf<TimeWindowNode, ShiftNode, EventSequenceNode, MatchRecognizeNode, NearestNode,
                GramianNode, RowNumberNode, WriteNode, RunningNode>(plan.node)) {
      Fail(Fault::kQuery, "MATCH_RECOGNIZE and the operators of ordered streams cannot run inside ",
           "a correlated subquery");
    }
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan.inputs) inputs.push_back(Attach(input));
    return MakePlan(node, std::move(inputs));
  }

  static PlanPtr AttachNode(const AsofNode& /*asof*/, const Plan& /*plan*/) {
    Fail(Fault::kQuery, "an as-of join cannot run inside a correlated subquery");
  }

  static PlanPtr AttachNode(const UserNode& user, const Plan& /*plan*/) {
    Fail(Fault::kQuery, user.name, " cannot run inside a correlated subquery");
  }

  // The recursions of all domain values run together. The semi join ends that of a value once it
  // has had a round without rows.
  PlanPtr AttachNode(RecursiveNode node, const Plan& plan) {
    for (TablePtr* table : {&node.working, &node.recurring, &node.history}) {
      if (!*table) continue;
      TablePtr& wider = widened_[*table];
      if (!wider) wider = Widened(**table, *values_->schema);
      *table = wider;
    }
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan.inputs) inputs.push_back(Attach(input));
    inputs[1] =
        JoinOnDomain({JoinKind::kSemi}, inputs[1], MakePlan(ScanNode{node.working, columns_}, {}));
    return MakePlan(std::move(node), std::move(inputs));
  }

  // The only scans that can be correlated are those of a recursion's own tables.
  PlanPtr AttachNode(const ScanNode& scan, const Plan& /*plan*/) {
    return MakePlan(ScanNode{widened_.at(scan.table), WithDomain(scan.columns)}, {});
  }

  PlanPtr AttachNode(const ProjectNode& project, const Plan& plan) {
    return MakePlan(ProjectNode{WithDomain(project.columns)}, {Attach(plan.inputs[0])});
  }

  PlanPtr AttachNode(WindowNode window, const Plan& plan) {
    for (const NamedExpr& column : columns_) window.partition.push_back(column.expr);
    return MakePlan(std::move(window), {Attach(plan.inputs[0])});
  }

  PlanPtr AttachNode(const AggregateNode& node, const Plan& plan) {
    PlanPtr groups =
        MakePlan(AggregateNode{WithDomain(node.keys), node.aggregates}, {Attach(plan.inputs[0])});
    if (!node.keys.empty()) return groups;
    // An aggregation without keys has a row even for a domain value that has no input rows.
    std::vector<NamedExpr> results;
    for (const auto& [name, call] : node.aggregates) {
      results.push_back({name, OrValueOfNoRows(call, ColumnRef(name))});
    }
    return Projected(JoinOnDomain({JoinKind::kLeft}, values_, groups), WithDomain(results));
  }

  PlanPtr AttachNode(const SortNode& sort, const Plan& plan) {
    const PlanPtr input = Attach(plan.inputs[0]);
    return sort.limit ? Limit(input, sort.keys, {0, *sort.limit}) : MakePlan(sort, {input});
  }

  // A limit counts in the order of the sort beneath it, so the rows are numbered down there.
  PlanPtr AttachNode(const LimitNode& limit, const Plan& plan) {
    const PlanPtr& input = plan.inputs[0];
    const std::string number = PrivateName("row_number");
    return InRange(Numbered(input, number), number, limit);
  }

  // As Attach(plan), with a column `number` that counts the rows of each domain value from 1.
  PlanPtr Numbered(const PlanPtr& plan, const std::string& number) {
    const Plan::Node node =
        MapExprs(plan->node, [&](const ExprPtr& e) { return correlation_.Resolve(e, names_); });
    if (const auto* sort = std::get_if<SortNode>(&node)) {
      const PlanPtr numbered = Number(Attach(plan->inputs[0]), sort->keys, number);
      return InRange(numbered, number, {0, sort->limit.value_or(SIZE_MAX)});
    }
    if (const auto* project = std::get_if<ProjectNode>(&node)) {
      std::vector<NamedExpr> columns = WithDomain(project->columns);
      columns.push_back({number, ColumnRef(number)});
      return Projected(Numbered(plan->inputs[0], number), std::move(columns));
    }
    if (plan->as<FilterNode>() == nullptr && plan->as<LimitNode>() == nullptr) {
      return Number(Attach(plan), {}, number);
    }
    const std::string before = PrivateName("row_number");
    const PlanPtr input = Numbered(plan->inputs[0], before);
    const auto* limit = plan->as<LimitNode>();
    return Number(limit != nullptr ? InRange(input, before, *limit) : MakePlan(node, {input}),
                  {{ColumnRef(before)}}, number);
  }

  PlanPtr Number(const PlanPtr& input, std::vector<SortKey> order, const std::string& name) const {
    WindowNode window;
    for (const NamedExpr& column : columns_) window.partition.push_back(column.expr);
    window.order = std::move(order);
    window.functions = {{.name = name, .call = {.function = "row_number"}}};
    return MakePlan(std::move(window), {input});
  }

  static PlanPtr InRange(const PlanPtr& input, const std::string& number, const LimitNode& limit) {
    const auto compare = [&](const char* comparison, Int128 bound) {
      const Value value = Value::Integer(TypeId::kInt64, std::min<Int128>(bound, INT64_MAX));
      return Call(comparison, {ColumnRef(number), Literal(value)});
    };
    return Filtered(
        input, {compare(">", limit.offset), compare("<=", Int128{limit.offset} + limit.count)});
  }

  PlanPtr Limit(const PlanPtr& input, std::vector<SortKey> order, const LimitNode& limit) const {
    const std::string number = PrivateName("row_number");
    return InRange(Number(input, std::move(order), number), number, limit);
  }

  PlanPtr AttachNode(const JoinNode& join, const Plan& plan) {
    const PlanPtr& left = plan.inputs[0];
    const PlanPtr& right = plan.inputs[1];
    if (!correlation_.Touches(right) && !KeepsUnmatchedRight(join.kind)) {
      return MakePlan(join, {Attach(left), right});
    }
    if (!correlation_.Touches(left) && join.kind == JoinKind::kInner) {
      return MakePlan(join, {left, Attach(right)});
    }
    return JoinOnDomain(join, Attach(left), Attach(right));
  }

  // Joins the rows that have the same domain value. Both inputs have the domain's columns, and the
  // result has them once.
  PlanPtr JoinOnDomain(JoinNode join, const PlanPtr& left, const PlanPtr& right) const {
    std::vector<NamedExpr> renamed = ColumnRefs(right->schema->names());
    std::vector<NamedExpr> merged;
    for (const auto& [name, column] : columns_) {
      const std::string right_name = PrivateName(name);
      renamed[right->schema->IndexOf(name)].name = right_name;
      join.conditions.push_back(NotDistinct(name, right_name));
      merged.push_back({name, Call("coalesce", {column, ColumnRef(right_name)})});
    }
    PlanPtr joined = MakePlan(join, {left, Projected(right, std::move(renamed))});
    if (!KeepsUnmatchedRight(join.kind)) return joined;
    std::vector<NamedExpr> columns = ColumnRefs(joined->schema->names());
    for (const NamedExpr& column : merged) columns[joined->schema->IndexOf(column.name)] = column;
    return Projected(joined, std::move(columns));
  }

  const Correlation& correlation_;
  std::map<std::string, std::string> names_;  // From outer columns to the domain's.
  std::vector<NamedExpr> columns_;
  PlanPtr values_;
  std::unordered_map<PlanPtr, PlanPtr> attached_;
  std::map<TablePtr, TablePtr> widened_;
};

}  // namespace

Decorrelated JoinDomain(const Correlation& correlation, const PlanPtr& plan) {
  return Domain(correlation).Decorrelate(plan);
}

}  // namespace tammar::internal
