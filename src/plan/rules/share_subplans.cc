// Common subplan elimination: computes aggregations and windows once if they differ only in the
// names of their columns.
//
//   Join                                  Join
//     Aggregate sum(x) AS a by k (t)  =>    A = Aggregate sum(x) AS a by k (t)
//     Aggregate sum(x) AS b by j (t)        Project k AS j, a AS b (A)
//
// Equal subplans are found by value numbering, from the scans up.
#include <algorithm>

#include "expr/evaluator.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// Describes everything about a node but its expressions, its inputs and its column names.
struct NodeShape {
  // Stands for an object that is equal only to itself.
  static std::string Address(const void* object) {
    return Cat(reinterpret_cast<uintptr_t>(object));
  }
  static std::string Of(const std::vector<SortKey>& keys) {
    std::string shape;
    for (const SortKey& key : keys) {
      shape += Cat(key.descending ? 'd' : 'a', key.nulls_first ? 1 : 0);
    }
    return shape;
  }
  static std::string Of(const AggregateCall& call) {
    return Cat(' ', call.function, '@', Address(call.code.get()), '/', call.args.size(),
               call.distinct ? "d" : "", call.filter ? "f" : "", Of(call.order));
  }

  std::string operator()(const ScanNode& scan) const {
    std::string shape = Address(scan.table.get());
    for (const NamedExpr& column : scan.columns) {
      shape += Cat(' ', scan.table->scannable_schema()->IndexOf(column.expr->name));
    }
    return shape;
  }
  std::string operator()(const JoinNode& join) const { return Name(join.kind); }
  std::string operator()(const AggregateNode& node) const {
    std::string shape;
    for (const NamedAggregate& aggregate : node.aggregates) shape += Of(aggregate.call);
    return shape;
  }
  std::string operator()(const FilterNode& /*filter*/) const { return ""; }
  std::string operator()(const ProjectNode& /*project*/) const { return ""; }
  std::string operator()(const UnionNode& all) const { return Of(all.order); }
  std::string operator()(const SortNode& sort) const {
    return Cat(Of(sort.keys), ' ', sort.limit.value_or(SIZE_MAX), sort.is_implied ? "i" : "");
  }
  std::string operator()(const WindowNode& window) const {
    std::string shape = Cat(Of(window.order), window.top.value_or(0));
    for (const auto& [name, call, frame, ignore_nulls] : window.functions) {
      shape += Cat(Of(call), ':', static_cast<int>(frame.unit), static_cast<int>(frame.start.kind),
                   static_cast<int>(frame.end.kind), static_cast<int>(frame.exclusion),
                   ignore_nulls ? 1 : 0);
    }
    return shape;
  }
  std::string operator()(const auto& other) const { return Address(&other); }
};

// Gives the same number to plans that differ only in the names of their columns.
class SubplanNumbering {
 public:
  size_t Of(const PlanPtr& plan) {
    const auto known = numbers_.find(plan);
    if (known != numbers_.end()) return known->second;
    const size_t number = FindOrAssign(plan);
    numbers_[plan] = number;
    return number;
  }

 private:
  size_t FindOrAssign(const PlanPtr& plan) {
    std::string shape = Cat(plan->node.index(), ' ', std::visit(NodeShape{}, plan->node));
    Replacements positions;
    for (const PlanPtr& input : plan->inputs) {
      shape += Cat(" <", Of(input));
      for (const Field& field : input->schema->fields()) {
        positions.emplace(field.name, ColumnRef(Cat(positions.size())));
      }
    }
    Exprs exprs = ExprsOf(plan->node);
    if (std::ranges::any_of(exprs, IsVolatile)) shape += NodeShape::Address(plan.get());
    for (ExprPtr& expr : exprs) expr = Substitute(expr, positions);
    auto& candidates = by_shape_[shape];
    for (const auto& [other, number] : candidates) {
      const auto same = [](const ExprPtr& a, const ExprPtr& b) { return *a == *b; };
      if (std::ranges::equal(exprs, other, same)) return number;
    }
    const size_t number = numbers_.size();
    candidates.emplace_back(std::move(exprs), number);
    return number;
  }

  std::unordered_map<PlanPtr, size_t> numbers_;
  std::map<std::string, std::vector<std::pair<Exprs, size_t>>> by_shape_;
};

bool IsWorthSharing(const PlanPtr& plan) {
  return plan->as<AggregateNode>() != nullptr || plan->as<WindowNode>() != nullptr;
}

class SubplanSharer {
 public:
  PlanPtr Share(const PlanPtr& plan) {
    PlanPtr& result = done_[plan.get()];
    if (result) return result;
    PlanPtr* first = IsWorthSharing(plan) ? &first_of_[numbering_.Of(plan)] : nullptr;
    if (first != nullptr && *first) {
      std::vector<NamedExpr> columns = ColumnRefs((*first)->schema->names());
      for (size_t i = 0; i < columns.size(); ++i) columns[i].name = (*plan->schema)[i].name;
      result = Projected(*first, std::move(columns));
      return result;
    }
    std::vector<PlanPtr> inputs;
    for (const PlanPtr& input : plan->inputs) inputs.push_back(Share(input));
    result = WithInputs(plan, std::move(inputs));
    if (first != nullptr) *first = result;
    return result;
  }

 private:
  SubplanNumbering numbering_;
  std::unordered_map<size_t, PlanPtr> first_of_;
  std::unordered_map<const Plan*, PlanPtr> done_;
};

}  // namespace

PlanPtr ShareSubplans(const PlanPtr& root) {
  if (std::ranges::count_if(InputsFirst(root), IsWorthSharing) < 2) return root;
  return SubplanSharer().Share(root);
}

}  // namespace tammar::internal
