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

// Runs one recursion, a round at a time. The inputs of its step that do not vary are already
// stored.
class Rounds {
 public:
  Rounds(const PlanPtr& recursion, Execution& execution)
      : name_(recursion->as<RecursiveNode>()->name),
        step_(*recursion->as<RecursiveNode>(), recursion->inputs[1], execution),
        result_(RecursiveResult::For(recursion, execution)) {
    Add(execution.Store(recursion->inputs[0]));
  }

  bool is_over() const { return working_->rows() == 0; }
  // The rows of all rounds together.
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

// Returns the chain `steps` with `rows` in place of the recursion at its bottom.
PlanPtr OverRows(const PlanPtr& steps, const PlanPtr& rows) {
  if (steps->as<RecursiveNode>() != nullptr) return rows;
  return WithInputs(steps, {OverRows(steps->inputs[0], rows)});
}

// Walks a plan from its leaves, and runs each recursion that it meets. A node "varies" if it reads
// the rows of an enclosing recursion, and so has a different result in each round.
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
    // This node's consumers are in different runs, and must all get the same rows.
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
      PlanPtr visited = Visit(input);
      if (is_in_rounds && !Varies(input)) visited = Stored(visited);
      inputs.push_back(std::move(visited));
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

  // If `plan` is a limit that the first rounds of a recursion may satisfy, returns that recursion.
  PlanPtr RecursionUnderLimit(const Plan& plan) const {
    const auto* limit = plan.as<LimitNode>();
    if (limit == nullptr || limit->count >= SIZE_MAX - limit->offset) return nullptr;
    for (PlanPtr step = plan.inputs[0]; !shared_.contains(step.get()); step = step->inputs[0]) {
      if (const auto* node = step->as<RecursiveNode>()) return node->history ? nullptr : step;
      if (!IsAnyOf<FilterNode, ProjectNode, UnnestNode>(step->node)) break;
    }
    return nullptr;
  }

  // Returns the first rows of the limit's input, and runs only as many rounds as they need. It
  // checks whether there are enough each time that the recursion's result has doubled.
  StoredTablePtr RunToLimit(const Plan& limit, const PlanPtr& recursion) {
    const size_t wanted = limit.as<LimitNode>()->offset + limit.as<LimitNode>()->count;
    Rounds rounds(WithInputsVisited(recursion), execution_);
    const auto first_rows = [&] {
      // A single thread reads the rows in the order in which they were found.
      Settings settings = execution_.settings();
      settings.threads = 1;
      const PlanPtr rows = OverRows(limit.inputs[0], ScanPlan(rounds.Result()));
      return LocalStore(Replan(LimitNode{0, wanted}, {rows}), settings,
                        execution_.memory()->limit())
          .Run(execution_);
    };
    StoredTablePtr first;
    for (size_t due = wanted; !first || (first->rows() < wanted && !rounds.is_over());) {
      try {
        while (!rounds.is_over() && rounds.rows() < due) rounds.RunNext();
      } catch (const Error& error) {
        // An error such as an overflow does not count if the limit does not need that round.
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
  // The plan is optimized first, because no filter or join can move across rows that are stored.
  const PlanPtr optimized = OptimizeBeforeCutting(plan, execution.settings());
  return RecursionRunner(optimized, execution).Visit(optimized);
}

}  // namespace tammar::internal
