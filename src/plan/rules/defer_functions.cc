// Runs users' functions only on the rows that a limit or a top-k keeps.
//
//   Top 10 by time                      Project time, embed(text)
//     Project time, embed(text)   =>      Top 10 by time
//       Scan t                              Scan t
#include <algorithm>

#include "expr/evaluator.h"
#include "expr/scalar_code.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

bool CallsUserCode(const ProjectNode& project) {
  return std::ranges::any_of(project.columns, [](const NamedExpr& column) {
    return AnyNode(column.expr, [](const Expr& node) { return node.is_call(kUserFunction); });
  });
}

class FunctionDeferrer {
 public:
  explicit FunctionDeferrer(const PlanPtr& root) : shared_(SharedNodes(root)) {}

  PlanPtr Visit(const PlanPtr& plan) {
    PlanPtr& done = done_[plan.get()];
    if (done) return done;
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) inputs.push_back(Visit(input));
    const auto* sort = plan->as<SortNode>();
    const bool is_limit = plan->as<LimitNode>() != nullptr || (sort != nullptr && sort->limit);
    if (is_limit) done = PushBeneathUserCode(plan->node, inputs[0]);
    if (!done) done = WithInputs(plan, std::move(inputs));
    if (shared_.contains(plan.get())) shared_.insert(done.get());
    return done;
  }

 private:
  // Applies `limit`, a limit or a top-k, to `plan`, beneath the lowest user code that it can pass.
  // Returns null if it can pass none.
  PlanPtr PushBeneathUserCode(Plan::Node limit, const PlanPtr& plan) const {
    const auto* user = plan->as<UserNode>();
    const auto* project = plan->as<ProjectNode>();
    if (shared_.contains(plan.get()) ||
        (project == nullptr && (user == nullptr || !user->appends))) {
      return nullptr;
    }
    if (project != nullptr) {
      const Replacements definitions = Definitions(project->columns);
      limit = MapExprs(limit, [&](const ExprPtr& key) { return Substitute(key, definitions); });
    }
    for (const ExprPtr& key : ExprsOf(limit)) {
      const NameSet read = ColumnsOf(key);
      const auto is_read = [&](const Field& field) { return read.contains(field.name); };
      if (IsVolatile(key) || (user != nullptr && std::ranges::any_of(user->outputs, is_read))) {
        return nullptr;
      }
    }
    PlanPtr limited = PushBeneathUserCode(limit, plan->inputs[0]);
    if (!limited && (user != nullptr || CallsUserCode(*project))) {
      limited = Replan(std::move(limit), {plan->inputs[0]});
    }
    return limited ? WithInputs(plan, {limited}) : nullptr;
  }

  PlanSet shared_;
  std::unordered_map<const Plan*, PlanPtr> done_;
};

}  // namespace

PlanPtr DeferFunctions(const PlanPtr& root) { return FunctionDeferrer(root).Visit(root); }

}  // namespace tammar::internal
