// Translates Acero's filters into the engine's expressions, to prune a table's fragments by them.
#include <arrow/array/util.h>
#include <arrow/type.h>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"
#include "storage/acero/plans.h"
#include "storage/pruning.h"

namespace tammar::internal::storage {
namespace {

// Returns null unless `operand` is a column, or a constant that both engines compare alike.
ExprPtr OperandOf(const cp::Expression& operand, const arrow::Schema& schema) {
  if (const arrow::FieldRef* reference = operand.field_ref()) {
    const arrow::FieldPath path = Unwrap(reference->FindOne(schema), Fault::kQuery);
    return path.indices().size() == 1 ? ColumnRef(schema.field(path[0])->name()) : nullptr;
  }
  const arrow::Datum* literal = operand.literal();
  if (literal == nullptr || !literal->is_scalar()) return nullptr;
  const Type type = Type::FromArrow(literal->type());
  if (type.is(TypeId::kNested) || type.is_float()) return nullptr;
  return Literal(
      Value::At(ImportArray(Unwrap(arrow::MakeArrayFromScalar(*literal->scalar(), 1))), 0));
}

// Returns a condition that holds wherever `filter` does. What it cannot translate becomes TRUE.
ExprPtr ImpliedBy(const cp::Expression& filter, const arrow::Schema& declared,
                  const Schema& table) {
  static const std::map<std::string, std::string> kComparisons = {{"equal", "="},
                                                                  {"less", "<"},
                                                                  {"less_equal", "<="},
                                                                  {"greater", ">"},
                                                                  {"greater_equal", ">="}};
  ExprPtr anything = Literal(Value::Bool(true));
  const cp::Expression::Call* call = filter.call();
  if (call == nullptr || call->arguments.size() != 2) return anything;
  const std::string& name = call->function_name;
  if (name == "and_kleene" || name == "or_kleene") {
    return Call(name == "and_kleene" ? "and" : "or",
                {ImpliedBy(call->arguments[0], declared, table),
                 ImpliedBy(call->arguments[1], declared, table)});
  }
  const ExprPtr left = OperandOf(call->arguments[0], declared);
  const ExprPtr right = OperandOf(call->arguments[1], declared);
  if (!kComparisons.contains(name) || !left || !right) return anything;
  const auto type_of = [&](const ExprPtr& operand) {
    return operand->is(Expr::Kind::kColumn) ? table.TypeOf(operand->name) : operand->value.type();
  };
  const Type a = type_of(left);
  const Type b = type_of(right);
  const bool are_alike = a == b || (a.is_integer() && b.is_integer());
  return are_alike ? Call(kComparisons.at(name), {left, right}) : anything;
}

}  // namespace

std::vector<int64_t> FragmentsForUse(const TableInfo& table, const TableUse& use) {
  std::vector<ExprPtr> filters;
  for (const cp::Expression& filter : use.filters) {
    filters.push_back(ImpliedBy(filter, *use.schema, *table.schema));
  }
  return FragmentsThatMayMatch(table, filters);
}

}  // namespace tammar::internal::storage
