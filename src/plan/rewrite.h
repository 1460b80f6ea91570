// What rules, decorrelation and the physical planner use to take plans apart and put them together.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "plan/plan.h"

namespace tammar::internal {

using Exprs = std::vector<ExprPtr>;
using Replacements = std::map<std::string, ExprPtr>;
using PlanSet = std::unordered_set<const Plan*>;

/// Each node once, after its inputs.
std::vector<PlanPtr> InputsFirst(const PlanPtr& root);

/// The nodes that have several consumers. What one of them wants must not be pushed into these.
PlanSet SharedNodes(const PlanPtr& root);

/// As Replan, but it checks nothing. It is for a rule that only moves or drops what has been
/// checked, and so knows the schema: typing is most of what a node costs.
PlanPtr Unchecked(Plan::Node node, std::vector<PlanPtr> inputs, SchemaPtr schema);

/// `plan` itself if these are its inputs.
PlanPtr WithInputs(const PlanPtr& plan, std::vector<PlanPtr> inputs);

/// Calls `change` once for each node, whose inputs have been replaced by then. It must keep the
/// schema. Its second argument says whether the node's first input has other consumers.
PlanPtr TransformUp(const PlanPtr& root,
                    const std::function<PlanPtr(const PlanPtr&, bool input_is_shared)>& change);

/// Each scan reads the table that `change` gives for its own, which has the same schema.
PlanPtr WithTables(const PlanPtr& root, const std::function<TablePtr(const TablePtr&)>& change);

/// For rules that carry a `Wish`, such as conditions, from consumers down to their inputs.
template <class Wish>
class TopDownRule {
 public:
  explicit TopDownRule(const PlanPtr& root) : shared_(SharedNodes(root)) {}
  virtual ~TopDownRule() = default;

  /// A shared node is rewritten once, and hears no wish.
  PlanPtr Visit(const PlanPtr& plan, Wish wish) {
    if (!IsShared(plan)) return Rewrite(plan, std::move(wish));
    PlanPtr& known = done_[plan.get()];
    if (!known) known = Rewrite(plan, Wish{});
    return known;
  }

 protected:
  virtual PlanPtr Rewrite(const PlanPtr& plan, Wish wish) = 0;

  const PlanSet& shared() const { return shared_; }
  bool IsShared(const PlanPtr& plan) const { return shared_.contains(plan.get()); }
  std::vector<PlanPtr> VisitInputs(const PlanPtr& plan, const Wish& wish) {
    std::vector<PlanPtr> inputs;
    inputs.reserve(plan->inputs.size());
    for (const PlanPtr& input : plan->inputs) inputs.push_back(Visit(input, wish));
    return inputs;
  }

 private:
  PlanSet shared_;
  std::unordered_map<const Plan*, PlanPtr> done_;
};

/// A copy with `change` applied to each expression. A scan's filters count; its columns do not.
Plan::Node MapExprs(Plan::Node node, const std::function<ExprPtr(const ExprPtr&)>& change);
Exprs ExprsOf(const Plan::Node& node);
/// As MapExprs, but `plan` itself if no expression changes.
PlanPtr WithExprs(const PlanPtr& plan, const std::function<ExprPtr(const ExprPtr&)>& change);
/// The columns of its first input that a node reads by name, and not through an expression.
std::vector<std::string> NamedInputs(const Plan::Node& node, const Schema& input);

/// These return `plan` itself where they would change nothing.
PlanPtr Filtered(PlanPtr plan, Exprs conjuncts);
PlanPtr Projected(PlanPtr plan, std::vector<NamedExpr> columns);
PlanPtr Selected(PlanPtr plan, const std::vector<std::string>& names);
PlanPtr Extended(PlanPtr plan, const std::vector<NamedExpr>& added);

/// The columns of `left`, then those of `right`.
SchemaPtr SideBySide(const Schema& left, const Schema& right);
bool HasUnknownType(const std::vector<Field>& fields);
/// Whether equal values can still be told apart, as 0.0 from -0.0, so that what holds for a group's
/// key need not hold for all of its rows.
bool HasEqualTwins(const Type& type);
/// Whether `schema` has every column that `expr` reads.
bool Covers(const Schema& schema, const ExprPtr& expr);
/// Whether the plan reads a table and drops no row.
bool IsWholeTable(const Plan& plan);
/// `plan` as one scan, if it is an unshared one beneath renamings, and gives the same rows each
/// time.
std::optional<ScanNode> AsScan(const PlanPtr& plan, const PlanSet& shared);
ScanRequest RequestOf(const ScanNode& scan);
/// Whether each is a column of the input, under any name.
bool AreBare(const std::vector<NamedExpr>& columns);
/// Whether they pass on the columns of `input` as they are.
bool AreIdentity(const std::vector<NamedExpr>& columns, const Schema& input);

/// Whether `expr` names any column. It costs less than ColumnsOf.
bool ReadsColumn(const ExprPtr& expr);
/// `expr` in a form that has the type of the column that it defines, wherever it is put.
ExprPtr Settled(const ExprPtr& expr);
/// What Substitute needs to put these definitions in place of their names, with the same types.
Replacements Definitions(const std::vector<NamedExpr>& columns);
/// An expression for `value` whose type, unlike a literal's, never adapts to other operands.
ExprPtr Constant(const Value& value);
/// The nodes of `expr`, a shared one as often as it occurs, counted no further than `limit`.
size_t TreeSize(const ExprPtr& expr, size_t limit);
bool Contains(const Exprs& exprs, const ExprPtr& expr);

/// A join's conditions, as the operator takes them. A key's sides are cast to one type if both
/// types are known.
struct JoinConditions {
  std::vector<JoinKey> keys;
  Exprs residual;
};
JoinConditions SplitConditions(const Exprs& conditions, const Schema& left, const Schema& right);

}  // namespace tammar::internal
