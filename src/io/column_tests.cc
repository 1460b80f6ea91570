#include "io/column_tests.h"

#include "expr/cast.h"
#include "expr/evaluator.h"
#include "expr/properties.h"

namespace tammar::internal {
namespace {

// Other engines have limits on the size and the depth of a condition.
constexpr size_t kMaxOperands = 200;
constexpr int kDeepestTest = 16;

// Converts `constant` to `type`, if the result compares with every value as `constant` does.
std::optional<Value> AsValueOf(const Type& type, const ExprPtr& constant) {
  if (!ColumnsOf(constant).empty() || IsVolatile(constant)) return std::nullopt;
  if (type.is(TypeId::kNested) || type.is(TypeId::kEnum)) return std::nullopt;
  try {
    const Type own = TypeOf(constant, Schema({}));
    const std::optional<Type> common = ComparisonType(type, own);
    const bool is_exact = type.is_numeric() && own.is_numeric() && common && !common->is_float();
    if (!is_exact && common != type) return std::nullopt;
    const Value value = EvaluateConstant(constant);
    if (value.is_null()) return std::nullopt;
    return Cast(value, type, is_exact ? CastMode::kLossless : CastMode::kStrict);
  } catch (const Error&) {
    return std::nullopt;  // The filter raises this error itself, if any row reaches it.
  }
}

std::optional<ColumnTest> TestOfValues(const std::string& function, const ExprPtr& column,
                                       std::span<const ExprPtr> constants, const Schema& schema) {
  if (!column->is(Expr::Kind::kColumn)) return std::nullopt;
  ColumnTest test{function, column->name};
  for (const ExprPtr& constant : constants) {
    std::optional<Value> value = AsValueOf(schema.TypeOf(column->name), constant);
    if (!value) return std::nullopt;
    test.values.push_back(*std::move(value));
  }
  return test;
}

std::string NameOfComparison(const ComparisonInfo& test) {
  return Cat(test.if_less ? "<" : "", test.if_greater ? ">" : "", test.if_equal ? "=" : "");
}

std::optional<ColumnTest> TestOf(const ExprPtr& filter, const Schema& schema) {
  const std::vector<ExprPtr>& args = filter->args;
  if (filter->is(Expr::Kind::kColumn)) {
    const bool is_flag = schema.TypeOf(filter->name).is(TypeId::kBool);
    return is_flag ? std::optional(ColumnTest{"=", filter->name, {Value::Bool(true)}})
                   : std::nullopt;
  }
  if (args.empty() || args.size() > kMaxOperands || filter->depth > kDeepestTest) {
    return std::nullopt;
  }
  if (filter->is_call("and") || filter->is_call("or")) {
    ColumnTest test{.function = filter->name, .operands = ColumnTestsOf(args, schema)};
    const size_t needed = filter->is_call("or") ? args.size() : 1;
    return test.operands.size() >= needed ? std::optional(test) : std::nullopt;
  }
  if (const ComparisonInfo* found = AsComparison(*filter)) {
    ComparisonInfo comparison = *found;
    const size_t column = args[0]->is(Expr::Kind::kColumn) ? 0 : 1;
    if (column == 1) std::swap(comparison.if_less, comparison.if_greater);
    return TestOfValues(NameOfComparison(comparison), args[column], {&args[1 - column], 1}, schema);
  }
  const bool is_known = (filter->is_call("in") && args.size() > 1) || filter->is_call("is_null") ||
                        filter->is_call("is_not_null");
  if (!is_known) return std::nullopt;
  return TestOfValues(filter->name, args[0], std::span(args).subspan(1), schema);
}

}  // namespace

std::vector<ColumnTest> ColumnTestsOf(const std::vector<ExprPtr>& filters, const Schema& schema) {
  std::vector<ColumnTest> tests;
  for (const ExprPtr& filter : filters) {
    std::optional<ColumnTest> test = TestOf(filter, schema);
    if (test && tests.size() < kMaxOperands) tests.push_back(*std::move(test));
  }
  return tests;
}

}  // namespace tammar::internal
