// Moves work into the scan of a remote table, so that the storage side does it.
//
//   Aggregate sum(a * b) by k         Aggregate sum(a * b) by k
//     Filter a > b              =>      Scan remote t, whose subplan filters and can also
//       Scan remote t                   give partial aggregates
//
// An aggregation, a top-k or a limit stays in the plan, to combine the results from the stored
// objects. This rule runs last, so that the rest of the plan is what it would be over local files.
#include <algorithm>

#include "io/remote_table.h"
#include "plan/estimate.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// A scan of a remote table with the filters and projections above it, as one subplan.
struct RemoteChain {
  const RemoteTable* table;
  Subplan subplan;
  // These name the stored table's columns.
  std::vector<ScanRuntimeFilter> runtime_filters;

  // Returns a function that restates an expression over the chain's columns in the stored table's.
  std::function<ExprPtr(const ExprPtr&)> Expansion() const {
    return [definitions = Definitions(subplan.columns)](const ExprPtr& expr) {
      return Substitute(expr, definitions);
    };
  }

  // Returns the runtime filters whose columns the chain passes on unchanged, under their new names.
  std::vector<ScanRuntimeFilter> FiltersOnResult() const {
    std::vector<ScanRuntimeFilter> renamed;
    for (const ScanRuntimeFilter& filter : runtime_filters) {
      const auto column = std::ranges::find_if(subplan.columns, [&](const NamedExpr& each) {
        return each.expr->is(Expr::Kind::kColumn) && each.expr->name == filter.column;
      });
      if (column != subplan.columns.end()) renamed.push_back({column->name, filter.id});
    }
    return renamed;
  }
};

const RemoteTable* WholeRemoteTable(const ScanNode* scan) {
  const auto* table = scan ? dynamic_cast<const RemoteTable*>(scan->table.get()) : nullptr;
  return table != nullptr && table->subplan() == nullptr ? table : nullptr;
}

// Putting one expression into another adds their depths, which must stay within Expr::kMaxDepth,
// and multiplies their sizes.
bool IsSmallEnough(const ExprPtr& expr) {
  constexpr size_t kMaxNodes = 10'000;
  return 2 * expr->depth < Expr::kMaxDepth && TreeSize(expr, kMaxNodes) < kMaxNodes;
}

bool IsSmallEnough(const Subplan& subplan) {
  Exprs all = ExprsOf(AggregateNode{subplan.columns, subplan.aggregates});
  all.insert(all.end(), subplan.filters.begin(), subplan.filters.end());
  return std::ranges::all_of(all, [](const ExprPtr& expr) { return IsSmallEnough(expr); });
}

class StoragePusher : public TopDownRule<std::monostate> {
 public:
  using TopDownRule::TopDownRule;

 private:
  // Whether a chain may include a node that has other consumers, and so compute it once more.
  enum class Sharing : uint8_t { kKeep, kUndo };

  PlanPtr Rewrite(const PlanPtr& plan, std::monostate none) override {
    if (PlanPtr pushed = Push(plan)) return pushed;
    if (const RemoteTable* table = WholeRemoteTable(plan->as<ScanNode>())) {
      return PushSomeFilters(plan, *table);
    }
    return WithInputs(plan, VisitInputs(plan, none));
  }

  // Null unless the storage side can do the node's work, or its share of it.
  PlanPtr Push(const PlanPtr& plan) {
    if (const std::optional<RemoteChain> chain = ChainOf(plan, Sharing::kKeep)) {
      return ScanInPlaceOf(*chain, plan);
    }
    if (!IsAnyOf<AggregateNode, SortNode, LimitNode>(plan->node)) return nullptr;
    std::optional<RemoteChain> chain = ChainBeneath(plan, SharingFor(plan));
    if (!chain) return nullptr;
    PlanPtr scan;
    if (plan->as<AggregateNode>() != nullptr) {
      scan = ScanOfStates(*chain, plan);
    } else if (const auto* sort = plan->as<SortNode>()) {
      if (AddTop(*sort, *chain)) scan = ScanInPlaceOf(*chain, plan->inputs[0]);
    } else if (const auto [offset, count] = *plan->as<LimitNode>(); count < INT64_MAX - offset) {
      chain->subplan.limit = offset + count;
      scan = ScanInPlaceOf(*chain, plan->inputs[0]);
    }
    return scan ? WithInputs(plan, {scan}) : nullptr;
  }

  // Scanning again for a few groups costs less than transferring the rows that other nodes read
  // too.
  Sharing SharingFor(const PlanPtr& plan) {
    constexpr double kFewGroups = 0.1;
    constexpr double kFewRows = 1000;
    if (plan->as<AggregateNode>() == nullptr || !ChainBeneath(plan, Sharing::kUndo)) {
      return Sharing::kKeep;
    }
    const double few = std::max(kFewRows, kFewGroups * estimator_.Of(plan->inputs[0]).rows);
    return estimator_.Of(plan).rows <= few ? Sharing::kUndo : Sharing::kKeep;
  }

  std::optional<RemoteChain> ChainOf(const PlanPtr& plan, Sharing sharing) const {
    if (const auto* scan = plan->as<ScanNode>()) {
      const RemoteTable* table = WholeRemoteTable(scan);
      if (table == nullptr) return std::nullopt;
      return RemoteChain{table, {scan->filters, scan->columns}, scan->runtime_filters};
    }
    if (!IsAnyOf<FilterNode, ProjectNode>(plan->node)) return std::nullopt;
    std::optional<RemoteChain> chain = ChainBeneath(plan, sharing);
    if (!chain) return std::nullopt;
    const auto expand = chain->Expansion();
    if (const auto* filter = plan->as<FilterNode>()) {
      chain->subplan.filters.push_back(expand(filter->condition));
      return chain;
    }
    chain->subplan.columns = plan->as<ProjectNode>()->columns;
    for (NamedExpr& column : chain->subplan.columns) column.expr = expand(column.expr);
    return chain;
  }

  std::optional<RemoteChain> ChainBeneath(const PlanPtr& plan, Sharing sharing) const {
    if (sharing == Sharing::kKeep && IsShared(plan->inputs[0])) return std::nullopt;
    std::optional<RemoteChain> chain = ChainOf(plan->inputs[0], sharing);
    const auto is_small_enough = [](const ExprPtr& expr) { return IsSmallEnough(expr); };
    if (!chain || !IsSmallEnough(chain->subplan) ||
        !std::ranges::all_of(ExprsOf(plan->node), is_small_enough)) {
      return std::nullopt;
    }
    return chain;
  }

  static bool AddTop(const SortNode& sort, RemoteChain& chain) {
    if (!sort.limit || sort.keys.empty() || *sort.limit > kLargestPushedTop) return false;
    const auto expand = chain.Expansion();
    for (SortKey key : sort.keys) {
      if (!key.expr->is(Expr::Kind::kColumn)) {
        chain.subplan.columns.push_back({PrivateName("key"), expand(key.expr)});
        key.expr = ColumnRef(chain.subplan.columns.back().name);
      }
      chain.subplan.order.push_back(key);
    }
    chain.subplan.limit = std::max<size_t>(1, *sort.limit);
    return true;
  }

  // `rows` is a plan with the chain's rows. `result` gives the first of the subplan's `columns`.
  SubplanGuess Guess(const PlanPtr& rows, const PlanPtr& result, size_t columns) {
    SubplanGuess guess{estimator_.Of(rows).rows, estimator_.Of(result).rows};
    for (const Field& field : std::span(result->schema->fields()).first(columns)) {
      const ColumnEstimate column = estimator_.Of(result).Of(ColumnRef(field.name));
      guess.columns.push_back({column.min, column.max, column.distinct, column.null_share});
    }
    return guess;
  }

  // The scan that takes the place of `rows`, or null.
  PlanPtr ScanInPlaceOf(const RemoteChain& chain, const PlanPtr& rows,
                        const RemoteTablePtr& states = nullptr) {
    if (!IsSmallEnough(chain.subplan)) return nullptr;
    RemoteTablePtr table =
        chain.table->With(chain.subplan, Guess(rows, rows, rows->schema->size()));
    if (!table) return nullptr;
    if (states) table = table->Offering(states);
    const PlanPtr scan =
        Replan(ScanNode{table, ColumnRefs(rows->schema->names()), {}, chain.FiltersOnResult()}, {});
    return *scan->schema == *rows->schema ? scan : nullptr;
  }

  PlanPtr ScanOfStates(const RemoteChain& chain, const PlanPtr& aggregate) {
    const AggregateNode& node = *aggregate->as<AggregateNode>();
    const auto expand = chain.Expansion();
    Subplan grouped{.filters = chain.subplan.filters, .is_grouped = true};
    for (const auto& [name, key] : node.keys) grouped.columns.push_back({name, expand(key)});
    for (const auto& [name, call] : node.aggregates) {
      grouped.aggregates.push_back({name, call.Map(expand)});
    }
    if (!IsSmallEnough(grouped)) return nullptr;
    const PlanPtr& rows = aggregate->inputs[0];
    const RemoteTablePtr states =
        chain.table->With(std::move(grouped), Guess(rows, aggregate, node.keys.size()));
    return states ? ScanInPlaceOf(chain, rows, states) : nullptr;
  }

  // Pushes those filters of a scan that the storage side can run, and keeps the others.
  PlanPtr PushSomeFilters(const PlanPtr& plan, const RemoteTable& table) {
    ScanNode scan = *plan->as<ScanNode>();
    auto [pushed, kept] = table.Split(scan.filters);
    NameSet used = ColumnsOf(Conjunction(kept));
    for (const NamedExpr& column : scan.columns) used.insert(column.expr->name);
    for (const ScanRuntimeFilter& filter : scan.runtime_filters) used.insert(filter.column);
    const std::vector<NamedExpr> columns = ColumnRefs({used.begin(), used.end()});
    const PlanPtr rows = Replan(ScanNode{scan.table, columns, pushed}, {});
    scan.table = table.With({pushed, columns}, Guess(rows, rows, columns.size()));
    scan.filters = std::move(kept);
    scan.top.reset();
    return scan.table ? Replan(std::move(scan), {}) : plan;
  }

  Estimator estimator_;
};

}  // namespace

PlanPtr PushToStorage(const PlanPtr& root) {
  const auto is_remote = [](const PlanPtr& plan) {
    return WholeRemoteTable(plan->as<ScanNode>()) != nullptr;
  };
  if (std::ranges::none_of(InputsFirst(root), is_remote)) return root;
  return StoragePusher(root).Visit(root, {});
}

}  // namespace tammar::internal
