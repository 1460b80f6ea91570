// Walks and helpers with which rules, decorrelation and the physical planner rewrite plans.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "plan/plan.h"

namespace tammar::internal {

using Exprs = std::vector<ExprPtr>;
using Replacements = std::map<std::string, ExprPtr>;
using PlanSet = std::unordered_set<const Plan*>;

/// Lists each node once, after its inputs.
std::vector<PlanPtr> InputsFirst(const PlanPtr& root);

/// The nodes that have several consumers. A rule must not push what only one consumer wants, such
/// as its filter, into these.
PlanSet SharedNodes(const PlanPtr& root);

/// As Replan, but it checks nothing. It is for a rule that only moves or drops what has been
/// checked, and so knows the schema: typing is most of what a node costs.
PlanPtr MakePlanUnchecked(Plan::Node node, std::vector<PlanPtr> inputs, SchemaPtr schema);

/// Returns `plan` over `inputs`, or `plan` itself if it has them already.
PlanPtr WithInputs(const PlanPtr& plan, std::vector<PlanPtr> inputs);

/// Rewrites a plan from the bottom up. Calls `change` once for each node, after its inputs have
/// been replaced. `change` must keep the node's schema. Its second argument says whether the node's
/// first input has other consumers.
PlanPtr TransformUp(const PlanPtr& root,
                    const std::function<PlanPtr(const PlanPtr&, bool input_is_shared)>& change);

/// Replaces the table of each scan by what `change` returns for it, which has the same schema.
PlanPtr WithTables(const PlanPtr& root, const std::function<TablePtr(const TablePtr&)>& change);

/// The base of rules that carry a `Request`, such as a list of conditions, from consumers down to
/// their inputs. A subclass implements Rewrite, and calls Visit for the inputs.
template <class Request>
class TopDownRule {
 public:
  explicit TopDownRule(const PlanPtr& root) : shared_(SharedNodes(root)) {}
  virtual ~TopDownRule() = default;

  /// A shared node is rewritten once, with the default request, since its consumers may disagree.
  PlanPtr Visit(const PlanPtr& plan, Request request) {
    if (!IsShared(plan)) return Rewrite(plan, std::move(request));
    PlanPtr& known = done_[plan.get()];
    if (!known) known = Rewrite(plan, Request{});
    return known;
  }

 protected:
  virtual PlanPtr Rewrite(const PlanPtr& plan, Request request) = 0;

  const PlanSet& shared() const { return shared_; }
  bool IsShared(const PlanPtr& plan) const { return shared_.contains(plan.get()); }
  std::vector<PlanPtr> VisitInputs(const PlanPtr& plan, const Request& request) {
    std::vector<PlanPtr> inputs;
    inputs.reserve(plan->inputs.size());
    for (const PlanPtr& input : plan->inputs) inputs.push_back(Visit(input, request));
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

/// Makes each of `keys` a bare column. One that is computed is appended to `columns` under a
/// private name, and replaced by a reference to that. Returns the name of each key.
std::vector<std::string> MaterializeKeys(const std::vector<ExprPtr*>& keys,
                                         std::vector<NamedExpr>& columns);

/// The columns of `left`, then those of `right`.
SchemaPtr SideBySide(const Schema& left, const Schema& right);
bool HasUnknownType(const std::vector<Field>& fields);
/// Whether equal values of `type` can still be told apart, as 0.0 can from -0.0. If so, what holds
/// for a group's key need not hold for all of its rows.
bool EqualValuesMayDiffer(const Type& type);
/// Whether `schema` has every column that `expr` reads.
bool Covers(const Schema& schema, const ExprPtr& expr);
/// Whether the plan reads a table and drops no row.
bool IsWholeTable(const Plan& plan);
/// Returns `plan` as one scan, if it is an unshared scan without volatile filters, beneath
/// projections that only rename and drop columns.
std::optional<ScanNode> AsScan(const PlanPtr& plan, const PlanSet& shared);
ScanRequest RequestOf(const ScanNode& scan);
/// Whether each is a column of the input, under any name.
bool AreColumnRefs(const std::vector<NamedExpr>& columns);
/// Whether `columns` pass on all those of `input`, under the same names and in the same order.
bool AreIdentity(const std::vector<NamedExpr>& columns, const Schema& input);

/// Whether `expr` names any column. It costs less than ColumnsOf.
bool ReadsColumn(const ExprPtr& expr);
/// Returns `expr` in a form that keeps its type wherever it is substituted. A literal would
/// otherwise adapt to the operands beside it.
ExprPtr WithFixedType(const ExprPtr& expr);
/// Maps each column's name to its expression, for Substitute. The types are preserved.
Replacements Definitions(const std::vector<NamedExpr>& columns);
/// An expression for `value` whose type, unlike a literal's, never adapts to other operands.
ExprPtr Constant(const Value& value);
/// Counts the nodes of `expr`, up to `limit`. A shared subexpression counts each time it occurs.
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
