#include "plan/explain.h"

#include <cmath>

#include "expr/print.h"
#include "ops/window/functions.h"
#include "plan/estimate.h"

namespace tammar::internal {
namespace {

// `label` and `text`, or nothing if there is no text.
std::string Labeled(std::string_view label, const std::string& text) {
  return text.empty() ? "" : Cat(label, text);
}

std::string Describe(const ScanNode& scan) {
  std::vector<std::string> keys;
  for (const ScanRuntimeFilter& filter : scan.runtime_filters) {
    keys.push_back(Cat(filter.column, " in ", filter.id->description));
  }
  return Cat("Scan ", scan.table->Describe(), " [", ToSql(scan.columns), ']',
             scan.filters.empty() ? "" : " where " + ToSql(Conjunction(scan.filters)),
             Labeled(" with join keys ", JoinText(keys)),
             scan.top ? " within the top by " + scan.top->column : "");
}

std::string Describe(const FilterNode& filter) { return "Filter " + ToSql(filter.condition); }
std::string Describe(const ProjectNode& project) { return "Project " + ToSql(project.columns); }

std::string Describe(const JoinNode& join) {
  return Cat("Join ", Name(join.kind),
             join.conditions.empty() ? "" : " on " + ToSql(Conjunction(join.conditions)),
             Labeled(" as ", join.mark));
}

std::string Describe(const AggregateNode& node) {
  return Cat("Aggregate", Labeled(" ", ToSql(node.aggregates)), Labeled(" by ", ToSql(node.keys)));
}

std::string Describe(const SortNode& sort) {
  return Cat(sort.limit ? Cat("Top ", *sort.limit) : "Sort", " by ", ToSql(sort.keys));
}

std::string Describe(const LimitNode& limit) {
  return Cat("Limit ", limit.count == SIZE_MAX ? "all" : Cat(limit.count),
             limit.offset == 0 ? "" : Cat(" offset ", limit.offset));
}

std::string Describe(const UnionNode& all) {
  return "Union" + Labeled(" merged by ", ToSql(all.order));
}

std::string Describe(const AsofNode& asof) {
  return Describe(static_cast<const AsofOptions&>(asof));
}

std::string Describe(const WindowNode& window) {
  return Cat("Window ", ToSql(window.functions), Labeled(" partition by ", ToSql(window.partition)),
             Labeled(" order by ", ToSql(window.order)),
             window.top ? Cat(" up to ", *window.top) : "");
}

std::string Describe(const UnnestNode& unnest) { return "Unnest " + ToSql(unnest.lists); }

std::string Describe(const TimeWindowNode& window) { return TimeWindowSpec(window)->Describe(); }
std::string Describe(const ShiftNode& shift) { return ShiftSpec(shift)->Describe(); }
std::string Describe(const SourceOrderNode& /*order*/) { return "In source order"; }
std::string Describe(const RunningNode& node) { return RunningSpec(node)->Describe(); }
std::string Describe(const WindowJoinNode& join) { return WindowJoinSpec(join)->Describe(); }
std::string Describe(const LookupJoinNode& join) { return LookupJoinSpec(join)->Describe(); }
std::string Describe(const EventSequenceNode& node) { return EventSequenceSpec(node)->Describe(); }
std::string Describe(const MatchRecognizeNode& node) {
  return MatchRecognizeSpec(node)->Describe();
}
std::string Describe(const NearestNode& nearest) { return NearestSpec(nearest)->Describe(); }
std::string Describe(const GramianNode& node) { return "Gramian of " + JoinText(node.columns); }
std::string Describe(const RowNumberNode& number) { return "Number the rows as " + number.name; }
std::string Describe(const RecursiveNode& node) {
  return Cat("Recursion ", node.name, node.is_distinct ? " by union" : " by union all",
             node.history ? " with keys" : "");
}
std::string Describe(const WriteNode& write) { return write.spec->Describe(); }

std::string Describe(const UserNode& user) {
  return Cat("Run ", user.name, " on [", JoinText(user.required), ']',
             user.foldable ? ", folded" : ", in its own actor");
}

class Explainer {
 public:
  explicit Explainer(const PlanPtr& root) : shared_(SharedNodes(root)) { Add(root, 0); }
  const std::string& text() const { return text_; }

 private:
  void Add(const PlanPtr& plan, size_t indent) {
    text_.append(indent, ' ');
    if (shared_.contains(plan.get())) {
      const auto [entry, is_new] = numbers_.try_emplace(plan.get(), numbers_.size() + 1);
      text_ += Cat("(shared ", entry->second, is_new ? ") " : ", as above)\n");
      if (!is_new) return;
    }
    constexpr double kMaxShownRows = 1e18;  // It fits the result of llround.
    const double rows = std::min(estimator_.Of(plan).rows, kMaxShownRows);
    text_ += Cat(DescribeNode(*plan), "  ~", std::llround(rows), " rows\n");
    for (const PlanPtr& input : plan->inputs) Add(input, indent + 2);
  }

  PlanSet shared_;
  std::unordered_map<const Plan*, size_t> numbers_;
  Estimator estimator_;
  std::string text_;
};

}  // namespace

std::string DescribeNode(const Plan& plan) {
  return std::visit([](const auto& node) { return Describe(node); }, plan.node);
}

std::string Explain(const PlanPtr& plan) { return Explainer(plan).text(); }

}  // namespace tammar::internal
