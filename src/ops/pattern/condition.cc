#include "ops/pattern/condition.h"

#include <algorithm>

#include "core/comparable.h"
#include "expr/binder.h"
#include "expr/cast.h"
#include "expr/coercion.h"
#include "expr/properties.h"
#include "expr/ticks.h"

namespace tammar::internal::pattern {
namespace {

// Returns the type in which the raw values of the two operands compare as SQL says, if plain casts
// lead to one.
std::optional<Type> ComparedType(const Expr& comparison, bool is_equality, const Schema& schema) {
  Binder binder(schema);
  const Nodes operands = {binder.Bind(comparison.args[0]), binder.Bind(comparison.args[1])};
  const Type& a = operands[0]->type;
  const Type& b = operands[1]->type;
  if (a == b) return NeedsComparableForm(a) ? std::nullopt : std::optional(a);
  if (!a.is_numeric() || !b.is_numeric()) return std::nullopt;
  const Nodes compared = ComparableOperands(operands, is_equality);
  const std::optional<Type> common = CommonType(a, b);
  return !compared.empty() && common == compared[0]->type ? common : std::nullopt;
}

// Rewrites `x - y <= n` as `x <= y + n`, whose sides each read one row, if that is exactly
// equivalent.
ExprPtr WithoutDifference(const ExprPtr& conjunct, const Schema& schema) {
  if (AsComparison(*conjunct) == nullptr) return conjunct;
  const size_t side = conjunct->args[0]->is_call("-") ? 0 : 1;
  const ExprPtr& difference = conjunct->args[side];
  const ExprPtr& length = conjunct->args[1 - side];
  if (!difference->is_call("-") || difference->args.size() != 2) return conjunct;
  const Type type = TypeOf(difference->args[0], schema);
  const bool has_plain_days = type.zone().empty() || type.zone() == "UTC";
  if (type != TypeOf(difference->args[1], schema) || !has_plain_days || !FixedTicks(length, type)) {
    return conjunct;
  }
  std::vector<ExprPtr> sides(2, Call("+", {difference->args[1], length}));
  sides[side] = difference->args[0];
  return Call(conjunct->name, std::move(sides));
}

}  // namespace

Condition::Condition(const Formula& formula, RowStore& store, size_t note)
    : terms_(formula.terms),
      store_(store),
      note_(note),
      schema_(TermSchema(terms_, store.schema())),
      whole_(formula.exprs[0], *schema_) {
  const auto is_local = [this](const std::string& name) { return TermNamed(name).is_local(); };
  std::vector<ExprPtr> local;
  for (const ExprPtr& conjunct : Conjuncts(formula.exprs[0])) {
    if (std::ranges::all_of(ColumnsOf(conjunct), is_local)) {
      local.push_back(conjunct);
      continue;
    }
    reads_match_ = true;
    bool is_comparison = AddComparison(*conjunct);
    if (!is_comparison) is_comparison = AddComparison(*WithoutDifference(conjunct, *schema_));
    has_other_conjuncts_ |= !is_comparison;
  }
  if (local.empty()) return;
  const ExprPtr screen = CastTo(Conjunction(std::move(local)), TypeId::kBool);
  const NameSet names = ColumnsOf(screen);
  local_schema_ = schema_->Select(std::vector(names.begin(), names.end()));
  local_.emplace(screen, *local_schema_);
}

bool Condition::AddComparison(const Expr& conjunct) {
  const ComparisonInfo* comparison = AsComparison(conjunct);
  if (comparison == nullptr) return false;
  const auto [is_equality, is_swapped, is_negated] = comparison->Reduced();
  const ExprPtr& a = conjunct.args[is_swapped ? 1 : 0];
  const ExprPtr& b = conjunct.args[is_swapped ? 0 : 1];
  const std::optional<RowPointer> a_row = OnlyRow(a);
  const std::optional<RowPointer> b_row = OnlyRow(b);
  const std::optional<Type> type = ComparedType(conjunct, is_equality, *schema_);
  if (!a_row || !b_row || !type) return false;
  comparisons_.push_back({AddOperand(a, *a_row, *type), AddOperand(b, *b_row, *type),
                          type->layout(), is_equality, is_negated});
  return true;
}

std::optional<RowPointer> Condition::OnlyRow(const ExprPtr& value) const {
  std::optional<RowPointer> row;
  for (const std::string& name : ColumnsOf(value)) {
    const Term& term = TermNamed(name);
    if (term.kind > Term::Kind::kExists || row.value_or(term.row) != term.row) return std::nullopt;
    row = term.row;
  }
  return row.value_or(RowPointer{});
}

Condition::Operand Condition::AddOperand(const ExprPtr& value, const RowPointer& row,
                                         const Type& type) {
  std::map<std::string, ExprPtr> inputs;
  for (const std::string& name : ColumnsOf(value)) {
    const Term& term = TermNamed(name);
    const bool is_column = term.kind == Term::Kind::kColumn;
    inputs[name] = is_column ? ColumnRef(term.column) : Literal(Value::Bool(true));
  }
  const ExprPtr plain = Substitute(value, inputs);
  if (plain->is(Expr::Kind::kColumn) && store_.schema().TypeOf(plain->name) == type) {
    return {row, store_.schema().IndexOf(plain->name), false};
  }
  return {row, store_.Derive(CastTo(plain, type)), true};
}

void Condition::Screen(const std::function<std::span<const Slot>(int32_t)>& neighbours) {
  const std::span<const Slot> rows = neighbours(0);
  const auto note_all = [&](ConditionResult result) {
    for (const Slot row : rows) store_.note(row, note_) = static_cast<uint8_t>(result);
  };
  const ConditionResult passed =
      reads_match_ ? ConditionResult::kNeedsCompare : ConditionResult::kTrue;
  if (!local_) {
    note_all(passed);
    return;
  }
  Batch batch{local_schema_, {}, rows.size()};
  for (const Field& field : local_schema_->fields()) {
    const Term& term = TermNamed(field.name);
    batch.columns.push_back(store_.Read(term, neighbours(term.row.moved)));
  }
  IndicesPtr selected;
  try {
    selected = local_->Select(batch);
  } catch (const Error&) {
    note_all(ConditionResult::kNeedsSelect);
    return;
  }
  if (!selected) {
    note_all(passed);
    return;
  }
  for (const uint32_t i : *selected) store_.note(rows[i], note_) = static_cast<uint8_t>(passed);
}

ConditionResult Condition::Test(const Comparison& comparison, Slot a, Slot b) const {
  const ColumnBuilder& left = store_.values(comparison.a.column);
  const ColumnBuilder& right = store_.values(comparison.b.column);
  // A derived null may stand for an error, or for a value that would not be null without its row.
  if (left.validity()[a] == 0) {
    return comparison.a.is_derived ? ConditionResult::kNeedsSelect : ConditionResult::kFalse;
  }
  if (right.validity()[b] == 0) {
    return comparison.b.is_derived ? ConditionResult::kNeedsSelect : ConditionResult::kFalse;
  }
  const bool holds = VisitLayout(comparison.layout, [&]<class T>() {
    const T& x = left.values<T>()[a];
    const T& y = right.values<T>()[b];
    return comparison.is_equality ? SqlEqual(x, y) : SqlLess(x, y);
  });
  return holds != comparison.is_negated ? ConditionResult::kTrue : ConditionResult::kFalse;
}

void CheckCondition(const Formula& formula, const std::string& variable, const Schema& input) {
  const Type type = TypeOf(formula.exprs[0], *TermSchema(formula.terms, input));
  if (type.is(TypeId::kBool) || type.is(TypeId::kNull) || type.is(TypeId::kUnknown)) return;
  Fail(Fault::kQuery, "the condition of '", variable, "' is ", type, ", not BOOLEAN");
}

}  // namespace tammar::internal::pattern
