// Rows are stored where that saves costly work: before and after users' functions, which can then
// run a few work items at a time, and after groupings and executors. Ordered rows are not stored,
// since they would lose their order. Nor are the rows beneath a limit, of which few may be needed.
#include "plan/job_phases.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "plan/order.h"
#include "plan/recursion.h"
#include "plan/rewrite.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

bool IsUserFunction(const Plan& plan) {
  const auto* user = plan.as<UserNode>();
  return user != nullptr && !user->channels && !user->needs_order && plan.inputs.size() == 1 &&
         user->partitioner.kind == Partitioner::Kind::kPassThrough;
}

bool IsRowWiseStep(const Plan& plan) {
  return IsAnyOf<FilterNode, ProjectNode, UnnestNode>(plan.node) || IsUserFunction(plan);
}

// Whether two queries that each compute it are sure to get the same rows.
bool IsRepeatable(const Plan& plan) {
  if (std::ranges::any_of(ExprsOf(plan.node), [](const ExprPtr& e) { return IsVolatile(e); })) {
    return false;
  }
  if (plan.as<ScanNode>() != nullptr) return true;
  return IsRowWiseStep(plan) && !IsUserFunction(plan) && IsRepeatable(*plan.inputs[0]);
}

class PhaseCutter {
 public:
  PhaseCutter(PlanPtr root, const std::function<PlanPtr(const PlanPtr&)>& keep)
      : root_(std::move(root)), keep_(keep), varying_(NodesThatVary(root_)) {
    const std::vector<PlanPtr> nodes = InputsFirst(root_);
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if ((*node)->as<LimitNode>() == nullptr && !limited_.contains(node->get())) continue;
      for (const PlanPtr& input : (*node)->inputs) limited_.insert(input.get());
    }
    for (const Plan* shared : SharedNodes(root_)) {
      if (!IsRepeatable(*shared) && !varying_.contains(shared)) needed_once_.insert(shared);
    }
  }

  PlanPtr Cut() {
    const bool can_cut =
        std::ranges::all_of(needed_once_, [this](const Plan* plan) { return CanKeep(*plan); });
    const PlanPtr last = can_cut ? Visit(root_, Consumer::kWriter) : root_;
    // Types that user code does not declare must be the same in all files.
    return IsRowWise(*last) && HasUnknownType(last->schema->fields()) ? keep_(last) : last;
  }

 private:
  // What takes a node's rows.
  enum class Consumer : uint8_t {
    kOperator,  // Directly, and it needs many rows at once.
    kStep,      // Such an operator, behind built-in steps that are row-wise.
    kFunction,  // A user's function, behind any such steps.
    kWriter,    // The job's writer, behind any such steps.
  };

  bool CanKeep(const Plan& plan) const {
    return !limited_.contains(&plan) && !varying_.contains(&plan) && !OrderOf(plan);
  }

  static Consumer ConsumerOfInputs(const Plan& plan, Consumer own) {
    if (!IsRowWiseStep(plan)) return Consumer::kOperator;
    if (IsUserFunction(plan)) return Consumer::kFunction;
    return own == Consumer::kOperator ? Consumer::kStep : own;
  }

  static bool IsWorthKeeping(const Plan& plan, Consumer consumer) {
    if (plan.as<ScanNode>() != nullptr) return false;
    if (IsRowWiseStep(plan)) {
      return consumer == Consumer::kOperator && IsRowWise(plan) && RunsUserCode(plan);
    }
    const auto* aggregate = plan.as<AggregateNode>();
    const bool is_costly =
        plan.as<UserNode>() != nullptr || (aggregate != nullptr && !aggregate->keys.empty());
    return consumer == Consumer::kFunction || (is_costly && consumer != Consumer::kWriter);
  }

  PlanPtr Visit(const PlanPtr& plan, Consumer consumer) {
    if (done_.contains(plan.get())) return done_.at(plan.get());
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) {
      inputs.push_back(Visit(input, ConsumerOfInputs(*plan, consumer)));
    }
    PlanPtr cut = inputs == plan->inputs ? plan : MakePlan(plan->node, std::move(inputs));
    if (CanKeep(*plan) && (needed_once_.contains(plan.get()) || IsWorthKeeping(*cut, consumer))) {
      cut = keep_(cut);
    }
    done_[plan.get()] = cut;
    return cut;
  }

  const PlanPtr root_;
  const std::function<PlanPtr(const PlanPtr&)>& keep_;
  const PlanSet varying_;
  PlanSet limited_;
  // Each has several consumers, which must all get the same rows even if they are in other phases.
  PlanSet needed_once_;
  std::unordered_map<const Plan*, PlanPtr> done_;
};

}  // namespace

bool IsRowWise(const Plan& plan) {
  if (const auto* scan = plan.as<ScanNode>()) return !scan->table->SortedBy();
  return IsRowWiseStep(plan) && IsRowWise(*plan.inputs[0]);
}

bool RunsUserCode(const Plan& plan) {
  return IsUserFunction(plan) || (!plan.inputs.empty() && RunsUserCode(*plan.inputs[0]));
}

const ScanNode& ScanOfRowWise(const Plan& plan) {
  return plan.inputs.empty() ? std::get<ScanNode>(plan.node) : ScanOfRowWise(*plan.inputs[0]);
}

PlanPtr WithItems(const PlanPtr& row_wise, ItemRange items) {
  if (!row_wise->inputs.empty()) {
    return WithInputs(row_wise, {WithItems(row_wise->inputs[0], items)});
  }
  ScanNode scan = std::get<ScanNode>(row_wise->node);
  scan.items = items;
  return Replan(std::move(scan), {});
}

PlanPtr CutIntoPhases(const PlanPtr& plan, const std::function<PlanPtr(const PlanPtr&)>& keep) {
  // No filter can move across a cut afterwards, and no column can be left out before one.
  return PhaseCutter(PruneColumns(PushFilters(plan)), keep).Cut();
}

}  // namespace tammar::internal
