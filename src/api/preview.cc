#include "api/preview.h"

#include <algorithm>

#include "expr/scalar_code.h"
#include "io/cloud/location.h"
#include "io/file_table.h"
#include "plan/rewrite.h"
#include "plan/values.h"

namespace tammar::internal {
namespace {

struct PreviewTimeout : std::exception {};

bool HasUserFunction(const Exprs& exprs) {
  return std::ranges::any_of(exprs, [](const ExprPtr& expr) {
    return AnyNode(expr, [](const Expr& node) { return node.is_call(kUserFunction); });
  });
}

bool HasUserAggregate(const Plan::Node& node) {
  const auto is_users = [](const auto& function) { return function.call.code != nullptr; };
  const auto search = [&](const auto& held) {
    if constexpr (requires { held.aggregates; }) {
      return std::ranges::any_of(held.aggregates, is_users);
    } else if constexpr (requires { held.functions; }) {
      return std::ranges::any_of(held.functions, is_users);
    } else {
      return false;
    }
  };
  return std::visit(search, node);
}

bool IsLocal(const Table& table) {
  if (const TableFiles* listed = table.ListedFiles()) {
    return std::ranges::none_of(listed->files, IsRemote, &DataFile::path);
  }
  if (const auto* rows = RowsOfValuesTable(table)) {
    return std::ranges::none_of(*rows, HasUserFunction);
  }
  return table.CanBeSampled();
}

bool IsSafeToRun(const PlanPtr& plan) {
  if (const auto* scan = plan->as<ScanNode>()) {
    return IsLocal(*scan->table) && !HasUserFunction(scan->filters);
  }
  // These are the nodes in which ExprsOf and HasUserAggregate see all code that could run.
  const bool is_known =
      IsAnyOf<FilterNode, ProjectNode, JoinNode, AggregateNode, SortNode, LimitNode, UnionNode,
              WindowNode, UnnestNode, AsofNode, TimeWindowNode, ShiftNode, NearestNode, GramianNode,
              RowNumberNode, SourceOrderNode, RunningNode, WindowJoinNode, LookupJoinNode>(
          plan->node);
  return is_known && !HasUserFunction(ExprsOf(plan->node)) && !HasUserAggregate(plan->node);
}

}  // namespace

ArrowTable Preview(const Session& session, const PlanPtr& plan, double seconds) {
  if (!std::ranges::all_of(InputsFirst(plan), IsSafeToRun)) return nullptr;
  const auto scratch = std::make_shared<Session>(nullptr, 1, 1);
  for (const char* key : {"threads", "memory_limit", "spill_dir", "disabled_rules"}) {
    const ConfigValue value = session.GetConfig(key);
    if (value != scratch->GetConfig(key)) scratch->SetConfig(key, value);
  }
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  scratch->SetRunObserver([deadline, poll = session.IdlePoll()](const Progress& /*progress*/) {
    poll();
    if (std::chrono::steady_clock::now() > deadline) throw PreviewTimeout();
  });
  try {
    return scratch->Collect(plan);
  } catch (const PreviewTimeout&) {
    return nullptr;
  }
}

}  // namespace tammar::internal
