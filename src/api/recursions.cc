#include "api/recursions.h"

#include <ranges>

#include "api/recursive_result.h"
#include "api/recursive_step.h"
#include "api/table_builder.h"
#include "core/interrupt.h"
#include "plan/optimizer.h"
#include "plan/recursion.h"

namespace tammar::internal {
namespace {

// One recursion, a round at a time. What does not vary in its step is stored.
class Rounds {
 public:
  Rounds(const PlanPtr& recursion, Execution& execution)
      : name_(recursion->as<RecursiveNode>()->name),
        step_(*recursion->as<RecursiveNode>(), recursion->inputs[1], execution),
        result_(RecursiveResult::For(recursion, execution)) {
    Add(execution.Store(recursion->inputs[0]));
  }

  bool is_over() const { return working_->rows() == 0; }
  // Of all rounds together.
  size_t rows() const { return rows_; }
  StoredTablePtr Result() { return result_->Table(); }

  void RunNext() {
    InterruptScope::Check();
    Add(step_.Run(working_, step_.reads_result() ? Result() : nullptr));
  }

  void Report(Execution& execution) const {
    execution.Note("recursion " + name_, Cat(rows_, " rows in ", count_, " rounds"));
  }

 private:
  void Add(const StoredTablePtr& found) {
    working_ = result_->Add(found);
    rows_ += working_->rows();
    count_ += is_over() ? 0 : 1;
  }

  std::string name_;
  RecursiveStep step_;
  std::unique_ptr<RecursiveResult> result_;
  StoredTablePtr working_;
  size_t rows_ = 0;
  size_t count_ = 0;
};

// `steps` over `rows`, in place of the recursion that they end in.
PlanPtr OverRows(const PlanPtr& steps, const PlanPtr& rows) {
  if (steps->as<RecursiveNode>() != nullptr) return rows;
  return WithInputs(steps, {OverRows(steps->inputs[0], rows)});
}

class RecursionRunner {
 public:
  RecursionRunner(const PlanPtr& root, Execution& execution)
      : execution_(execution), shared_(SharedNodes(root)), varying_(NodesThatVary(root)) {
    const std::vector<PlanPtr> nodes = InputsFirst(root);
    for (const PlanPtr& plan : std::views::reverse(nodes)) {
      if (plan->as<RecursiveNode>() == nullptr && !beneath_.contains(plan.get())) continue;
      for (const PlanPtr& input : plan->inputs) beneath_.insert(input.get());
    }
  }

  PlanPtr Visit(const PlanPtr& plan) {
    if (done_.contains(plan.get())) return done_.at(plan.get());
    PlanPtr result = Varies(plan) ? WithInputsVisited(plan) : Run(plan);
    // Its consumers are in different runs, and must get the same rows.
    if (shared_.contains(plan.get()) && beneath_.contains(plan.get()) && !Varies(plan)) {
      result = Stored(result);
    }
    done_[plan.get()] = result;
    return result;
  }

 private:
  bool Varies(const PlanPtr& plan) const { return varying_.contains(plan.get()); }

  PlanPtr Stored(const PlanPtr& plan) {
    const auto* scan = plan->as<ScanNode>();
    const bool is_stored = scan != nullptr && scan->filters.empty() &&
                           dynamic_cast<const StoredTable*>(scan->table.get()) != nullptr &&
                           AreIdentity(scan->columns, *scan->table->schema());
    return is_stored ? plan : ScanPlan(execution_.Store(plan));
  }

  // An input that would be computed again in each round is stored.
  PlanPtr WithInputsVisited(const PlanPtr& plan) {
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) {
      const bool is_in_rounds =
          Varies(plan) || (plan->as<RecursiveNode>() != nullptr && !inputs.empty());
      inputs.push_back(is_in_rounds && !Varies(input) ? Stored(Visit(input)) : Visit(input));
    }
    return WithInputs(plan, std::move(inputs));
  }

  PlanPtr Run(const PlanPtr& plan) {
    if (const PlanPtr recursion = RecursionUnderLimit(*plan)) {
      return WithInputs(plan, {ScanPlan(RunToLimit(*plan, recursion))});
    }
    if (plan->as<RecursiveNode>() == nullptr) return WithInputsVisited(plan);
    Rounds rounds(WithInputsVisited(plan), execution_);
    while (!rounds.is_over()) rounds.RunNext();
    rounds.Report(execution_);
    return ScanPlan(rounds.Result());
  }

  // Null unless `plan` is a limit for which the rows of the first rounds may be enough.
  PlanPtr RecursionUnderLimit(const Plan& plan) const {
    const auto* limit = plan.as<LimitNode>();
    if (limit == nullptr || limit->count >= SIZE_MAX - limit->offset) return nullptr;
    for (PlanPtr step = plan.inputs[0]; !shared_.contains(step.get()); step = step->inputs[0]) {
      if (const auto* node = step->as<RecursiveNode>()) return node->history ? nullptr : step;
      if (!IsAnyOf<FilterNode, ProjectNode, UnnestNode>(step->node)) break;
    }
    return nullptr;
  }

  // The first rows of the limit's input. It looks at them whenever the result has doubled.
  StoredTablePtr RunToLimit(const Plan& limit, const PlanPtr& recursion) {
    const size_t wanted = limit.as<LimitNode>()->offset + limit.as<LimitNode>()->count;
    Rounds rounds(WithInputsVisited(recursion), execution_);
    const auto first_rows = [&] {
      // One reader gives them in the order in which they were found.
      Settings settings = execution_.settings();
      settings.threads = 1;
      const PlanPtr rows = OverRows(limit.inputs[0], ScanPlan(rounds.Result()));
      return LocalStore(Replan(LimitNode{0, wanted}, {rows}), settings).Run(execution_);
    };
    StoredTablePtr first;
    for (size_t due = wanted; !first || (first->rows() < wanted && !rounds.is_over());) {
      try {
        while (!rounds.is_over() && rounds.rows() < due) rounds.RunNext();
      } catch (const Error& error) {
        // A round that the limit does not need may overflow.
        if (error.fault() != Fault::kData) throw;
        first = first_rows();
        if (first->rows() < wanted) throw;
        break;
      }
      first = first_rows();
      due = 2 * rounds.rows();
    }
    rounds.Report(execution_);
    return Placed(first, execution_);
  }

  Execution& execution_;
  const PlanSet shared_;
  const PlanSet varying_;
  // The nodes beneath some recursion.
  PlanSet beneath_;
  std::unordered_map<const Plan*, PlanPtr> done_;
};

}  // namespace

PlanPtr RunRecursions(const PlanPtr& plan, Execution& execution) {
  if (!HasRecursion(plan)) return plan;
  const InterruptScope interrupts([poll = execution.options().options.poll] { poll({}); });
  // No filter can move into what is stored afterwards, and no join can change its place.
  const PlanPtr optimized = OptimizeBeforeCutting(plan, execution.settings());
  return RecursionRunner(optimized, execution).Visit(optimized);
}

}  // namespace tammar::internal
