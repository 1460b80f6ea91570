// Drops the columns that nothing reads, as early as possible.
//
//   Project a                           Project a
//     Aggregate sum(x), max(y) by a   =>  Aggregate by a
//       Scan t [a, x, y, z]                 Scan t [a]
//
// A first pass, from the root down, finds the columns that each node's consumers read. A second,
// from the scans up, rebuilds the nodes with only those. A shared node keeps what any consumer
// reads.
#include <algorithm>
#include <ranges>

#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// Some of a schema's columns.
class ColumnSet {
 public:
  explicit ColumnSet(const Schema& schema) : schema_(schema), has_(schema.size()) {}

  bool is_whole() const { return count_ == has_.size(); }
  bool Has(size_t index) const { return has_[index] != 0; }
  bool contains(const std::string& name) const {
    const std::optional<size_t> index = schema_.Find(name);
    return index && Has(*index);
  }
  void Add(size_t index) {
    count_ += Has(index) ? 0 : 1;
    has_[index] = 1;
  }
  // Ignores a name that the schema lacks.
  void Add(const std::string& name) {
    if (const std::optional<size_t> index = schema_.Find(name)) Add(*index);
  }
  void Add(const ColumnSet& other) {
    for (size_t i = 0; i < has_.size(); ++i) {
      if (other.Has(i)) Add(i);
    }
  }
  void AddAll() {
    std::ranges::fill(has_, 1);
    count_ = has_.size();
  }

  // `plan` has these columns in their order, and perhaps others.
  PlanPtr SelectFrom(PlanPtr plan) const {
    if (plan->schema->size() == count_) return plan;
    std::vector<std::string> names;
    for (size_t i = 0; i < has_.size(); ++i) {
      if (Has(i)) names.push_back(schema_[i].name);
    }
    return Selected(std::move(plan), names);
  }

 private:
  const Schema& schema_;
  std::vector<uint8_t> has_;
  size_t count_ = 0;
};

// Drops from a node the columns that it computes and nothing reads.
struct OutputTrimmer {
  const ColumnSet& wanted;

  template <class Items>
  void Keep(Items& items) const {
    std::erase_if(items, [&](const auto& item) { return !wanted.contains(item.name); });
  }
  void operator()(ScanNode& scan) const { Keep(scan.columns); }
  void operator()(ProjectNode& project) const { Keep(project.columns); }
  void operator()(AggregateNode& node) const { Keep(node.aggregates); }
  void operator()(WindowNode& window) const { Keep(window.functions); }
  void operator()(RunningNode& node) const { Keep(node.functions); }
  void operator()(WindowJoinNode& join) const { Keep(join.functions); }
  void operator()(AsofNode& asof) const {
    if (asof.columns) Keep(*asof.columns);
  }
  void operator()(TimeWindowNode& window) const {
    if (window.aggregates.empty()) return;
    // One stays, so that the operator has a state for each window.
    const NamedAggregate first = window.aggregates.front();
    Keep(window.aggregates);
    if (window.aggregates.empty()) window.aggregates = {first};
  }
  void operator()(ShiftNode& shift) const {
    std::erase_if(shift.columns, [&](const std::string& name) { return !wanted.contains(name); });
  }
  void operator()(auto& /*other*/) const {}
};

// Whether the node emits a column of its input, if it has one of that name.
bool PassesOn(const Plan::Node& node, const std::string& name) {
  if (const auto* user = std::get_if<UserNode>(&node)) {
    return user->appends && std::ranges::count(user->outputs, name, &Field::name) == 0;
  }
  return !IsAnyOf<ProjectNode, AggregateNode, TimeWindowNode, EventSequenceNode, MatchRecognizeNode,
                  GramianNode, WriteNode>(node);
}

// Whether nothing is left for the node to do but pass its first input on.
bool IsNoOp(const Plan::Node& node, const ColumnSet& wanted) {
  if (const auto* window = std::get_if<WindowNode>(&node)) return window->functions.empty();
  if (const auto* shift = std::get_if<ShiftNode>(&node)) return shift->columns.empty();
  if (const auto* running = std::get_if<RunningNode>(&node)) return running->functions.empty();
  if (const auto* join = std::get_if<WindowJoinNode>(&node)) return join->functions.empty();
  if (const auto* number = std::get_if<RowNumberNode>(&node)) return !wanted.contains(number->name);
  if (const auto* user = std::get_if<UserNode>(&node)) {
    const auto is_wanted = [&](const Field& output) { return wanted.contains(output.name); };
    return user->appends && std::ranges::none_of(user->outputs, is_wanted);
  }
  const auto* join = std::get_if<JoinNode>(&node);
  return join != nullptr && join->kind == JoinKind::kMark && !wanted.contains(join->mark);
}

class PrunedNode {
 public:
  explicit PrunedNode(const PlanPtr& plan) : plan_(plan), wanted_(*plan->schema) {}

  // The output columns that at least one consumer reads.
  ColumnSet& wanted() { return wanted_; }

  // Returns the columns that the node reads of each input. REQUIRES: wanted() is complete.
  const std::vector<ColumnSet>& FindReads() {
    if (!wanted_.is_whole()) {
      trimmed_ = plan_->node;
      std::visit(OutputTrimmer{wanted_}, *trimmed_);
    }
    if (plan_->inputs.empty()) return read_;
    for (const PlanPtr& input : plan_->inputs) read_.emplace_back(*input->schema);
    for (size_t i = 0; i < plan_->schema->size(); ++i) {
      const std::string& name = (*plan_->schema)[i].name;
      if (wanted_.Has(i) && PassesOn(node(), name)) Read(name);
    }
    if (IsAnyOf<UserNode, RecursiveNode>(node())) {
      for (ColumnSet& other : read_ | std::views::drop(1)) other.AddAll();
    }
    if (IsNoOp(node(), wanted_)) return read_;
    const std::function<bool(const Expr&)> note = [this](const Expr& child) {
      if (child.is(Expr::Kind::kColumn)) Read(child.name);
      return false;
    };
    for (const ExprPtr& expr : ExprsOf(node())) AnyNode(expr, note);
    for (const std::string& name : NamedInputs(node(), *plan_->inputs[0]->schema)) Read(name);
    return read_;
  }

  // Rebuilds the node over its pruned inputs, so that it emits only the wanted columns.
  PlanPtr Narrowed(std::vector<PlanPtr> inputs) {
    const bool is_projection = plan_->as<ProjectNode>() != nullptr;
    for (size_t i = 0; i < inputs.size() && !is_projection; ++i) {
      inputs[i] = read_[i].SelectFrom(inputs[i]);
    }
    const auto* aggregate = std::get_if<AggregateNode>(&node());
    if (aggregate != nullptr && aggregate->keys.empty() && aggregate->aggregates.empty()) {
      return SingleRowPlan();
    }
    if (IsNoOp(node(), wanted_)) return wanted_.SelectFrom(inputs[0]);
    if (!trimmed_ && inputs == plan_->inputs) return plan_;
    SchemaPtr schema = KnownSchema(inputs);
    if (!trimmed_) trimmed_ = plan_->node;
    return wanted_.SelectFrom(
        schema ? MakePlanUnchecked(*std::move(trimmed_), std::move(inputs), std::move(schema))
               : Replan(*std::move(trimmed_), std::move(inputs)));
  }

 private:
  const Plan::Node& node() const { return trimmed_ ? *trimmed_ : plan_->node; }

  void Read(const std::string& name) {
    for (ColumnSet& input : read_) input.Add(name);
  }

  // Derives the schema of the common nodes without typing their expressions again. Returns null for
  // the others.
  SchemaPtr KnownSchema(const std::vector<PlanPtr>& inputs) const {
    if (IsAnyOf<FilterNode, SortNode, LimitNode>(node())) return inputs[0]->schema;
    if (!IsAnyOf<ScanNode, ProjectNode, JoinNode, AggregateNode>(node())) return nullptr;
    if (wanted_.is_whole()) return plan_->schema;
    const auto* aggregate = plan_->as<AggregateNode>();
    const size_t keys = aggregate != nullptr ? aggregate->keys.size() : 0;
    const bool is_join = plan_->as<JoinNode>() != nullptr;
    std::vector<Field> fields;
    for (size_t i = 0; i < plan_->schema->size(); ++i) {
      const Field& field = (*plan_->schema)[i];
      const bool is_passed_on =
          is_join && (read_[0].contains(field.name) || read_[1].contains(field.name));
      if (wanted_.Has(i) || i < keys || is_passed_on) fields.push_back(field);
    }
    return MakeSchema(std::move(fields));
  }

  PlanPtr plan_;
  ColumnSet wanted_;
  // A copy of the node without its unwanted outputs. Unset if all are wanted.
  std::optional<Plan::Node> trimmed_;
  std::vector<ColumnSet> read_;
};

}  // namespace

PlanPtr PruneColumns(const PlanPtr& root) {
  const std::vector<PlanPtr> nodes = InputsFirst(root);
  std::unordered_map<const Plan*, PrunedNode> pruned;
  for (const PlanPtr& plan : nodes) pruned.try_emplace(plan.get(), plan);
  pruned.at(root.get()).wanted().AddAll();
  for (const PlanPtr& plan : std::views::reverse(nodes)) {
    const std::vector<ColumnSet>& read = pruned.at(plan.get()).FindReads();
    for (size_t i = 0; i < read.size(); ++i) pruned.at(plan->inputs[i].get()).wanted().Add(read[i]);
  }
  std::unordered_map<const Plan*, PlanPtr> done;
  for (const PlanPtr& plan : nodes) {
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) inputs.push_back(done.at(input.get()));
    done[plan.get()] = pruned.at(plan.get()).Narrowed(std::move(inputs));
  }
  return done.at(root.get());
}

}  // namespace tammar::internal
