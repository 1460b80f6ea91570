// Makes a scan read the struct fields that the query uses as columns of their own. PruneColumns
// then drops the whole struct, and PushFilters can push conditions on the fields into the scan.
//
//   Project address.city        =>   Project city
//     Scan t [address]                 Scan t [address, address.city AS city]
//
// A "chain" is a series of field accesses on a column, such as `a.b.c`.
#include <algorithm>

#include "expr/properties.h"
#include "plan/rules/rules.h"

namespace tammar::internal {
namespace {

// The chains that a consumer wants as further columns.
using WantedFields = std::vector<NamedExpr>;

bool IsFieldAccess(const Expr& expr) {
  return PropertiesOf(expr).extracts_field && expr.args.size() == 2 &&
         expr.args[1]->is(Expr::Kind::kLiteral) && !expr.args[1]->value.is_null() &&
         expr.args[1]->value.type().is(TypeId::kString);
}

// Returns the column at the start of a chain, or null if `expr` is neither a chain nor a column.
const Expr* BaseColumnOf(const Expr& expr) {
  if (IsFieldAccess(expr)) return BaseColumnOf(*expr.args[0]);
  return expr.is(Expr::Kind::kColumn) ? &expr : nullptr;
}

// The column of the table's scannable schema that such a chain stands for.
std::optional<size_t> ScannableColumn(const Expr& chain, const FieldColumns& fields) {
  if (!IsFieldAccess(chain)) return fields.schema()->Find(chain.name);
  const std::optional<size_t> parent = ScannableColumn(*chain.args[0], fields);
  return parent ? fields.Find(*parent, chain.args[1]->value.text()) : std::nullopt;
}

// The chain in terms of what defines its column.
ExprPtr Defined(const ExprPtr& chain, const std::vector<NamedExpr>& columns) {
  const std::string& base = BaseColumnOf(*chain)->name;
  return Substitute(chain, {{base, std::ranges::find(columns, base, &NamedExpr::name)->expr}});
}

// Whether it emits the columns of its inputs as they are, however many there are.
bool CarriesColumns(const Plan::Node& node) {
  return IsAnyOf<FilterNode, JoinNode, SortNode, LimitNode, WindowNode, UnnestNode>(node);
}

class FieldPusher : public TopDownRule<WantedFields> {
 public:
  using TopDownRule::TopDownRule;

 private:
  // Whether a scan beneath `plan` can read `chain` as a column.
  bool CanSupply(const PlanPtr& plan, const ExprPtr& chain) const {
    const Expr* base = BaseColumnOf(*chain);
    if (base == nullptr || IsShared(plan) || !plan->schema->Find(base->name)) return false;
    if (const auto* scan = plan->as<ScanNode>()) {
      const FieldColumns* fields = scan->table->field_columns();
      return fields != nullptr && ScannableColumn(*Defined(chain, scan->columns), *fields);
    }
    if (const auto* project = plan->as<ProjectNode>()) {
      return CanSupply(plan->inputs[0], Defined(chain, project->columns));
    }
    const auto supplies = [&](const PlanPtr& input) { return CanSupply(input, chain); };
    return CarriesColumns(plan->node) && std::ranges::any_of(plan->inputs, supplies);
  }

  // Emits the columns of `plan`, and then the wanted ones.
  PlanPtr Rewrite(const PlanPtr& plan, WantedFields wanted) override {
    if (const auto* scan = plan->as<ScanNode>()) return RewriteScan(*scan, plan, wanted);
    if (!CarriesColumns(plan->node) && !IsAnyOf<ProjectNode, AggregateNode>(plan->node)) {
      return WithInputs(plan, VisitInputs(plan, {}));
    }
    std::vector<std::string> names = plan->schema->names();
    std::vector<WantedFields> of_inputs(plan->inputs.size());
    Plan::Node node = plan->node;
    for (const NamedExpr& field : wanted) {
      names.push_back(field.name);
      if (auto* project = std::get_if<ProjectNode>(&node)) {
        project->columns.push_back({field.name, Defined(field.expr, project->columns)});
      } else {
        of_inputs[CanSupply(plan->inputs[0], field.expr) ? 0 : 1].push_back(field);
      }
    }
    node = MapExprs(std::move(node), [&](const ExprPtr& expr) {
      return WithSuppliedFields(expr, plan->inputs, of_inputs);
    });
    const bool is_unchanged = std::ranges::all_of(of_inputs, &WantedFields::empty);
    std::vector<PlanPtr> inputs;
    for (size_t i = 0; i < of_inputs.size(); ++i) {
      inputs.push_back(Visit(plan->inputs[i], of_inputs[i]));
    }
    if (is_unchanged) return WithInputs(plan, std::move(inputs));
    return Selected(Replan(std::move(node), std::move(inputs)), names);
  }

  // Replaces the longest chains that an input can supply, and asks it for them.
  ExprPtr WithSuppliedFields(const ExprPtr& expr, const std::vector<PlanPtr>& inputs,
                             std::vector<WantedFields>& of_inputs) const {
    for (size_t i = 0; i < inputs.size() && IsFieldAccess(*expr); ++i) {
      if (!CanSupply(inputs[i], expr)) continue;
      WantedFields& fields = of_inputs[i];
      auto known =
          std::ranges::find_if(fields, [&](const NamedExpr& f) { return *f.expr == *expr; });
      if (known == fields.end()) {
        known = fields.insert(known, {PrivateName(expr->args[1]->value.text()), expr});
      }
      return ColumnRef(known->name);
    }
    return MapChildren(
        expr, [&](const ExprPtr& child) { return WithSuppliedFields(child, inputs, of_inputs); });
  }

  static PlanPtr RewriteScan(ScanNode scan, const PlanPtr& plan, const WantedFields& wanted) {
    if (wanted.empty()) return plan;
    const FieldColumns& fields = *scan.table->field_columns();
    for (const auto& [name, chain] : wanted) {
      const size_t column = ScannableColumn(*Defined(chain, scan.columns), fields).value();
      scan.columns.push_back({name, ColumnRef((*fields.schema())[column].name)});
    }
    return Replan(std::move(scan), {});
  }
};

}  // namespace

PlanPtr PushStructFields(const PlanPtr& root) {
  const auto has_fields = [](const PlanPtr& plan) {
    const auto* scan = plan->as<ScanNode>();
    const FieldColumns* fields = scan != nullptr ? scan->table->field_columns() : nullptr;
    return fields != nullptr && fields->has_fields();
  };
  return std::ranges::any_of(InputsFirst(root), has_fields) ? FieldPusher(root).Visit(root, {})
                                                            : root;
}

}  // namespace tammar::internal
