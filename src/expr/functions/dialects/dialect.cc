#include "expr/functions/dialects/dialect.h"

namespace tammar::internal {
namespace {

// Casts the first argument to the common type of the witnesses. Unlike an operand, a literal among
// them keeps its type.
NodePtr BindAs(const Nodes& args) {
  std::optional<Type> type = args[1]->type;
  for (size_t i = 2; type && i < args.size(); ++i) type = CommonType(*type, args[i]->type);
  if (!type) return nullptr;
  return type->is(TypeId::kNull) ? args[0] : CastNode(args[0], *type);
}

}  // namespace

void AddForDialects(Registry& registry, std::string_view name, size_t least, size_t most,
                    const DialectOverload& overload, const ScalarProperties& properties) {
  for (const auto& [prefix, dialect] : {std::pair{"spark_", SqlDialect::kSpark},
                                        {"postgres_", SqlDialect::kPostgres},
                                        {"trino_", SqlDialect::kTrino}}) {
    registry.Add(
        prefix + std::string(name), least, most,
        [overload, dialect = dialect](const Nodes& args) { return overload(dialect, args); });
    registry.Declare(prefix + std::string(name), properties);
  }
}

NodePtr CheckedNode(const NodePtr& value, const NodePtr& condition, std::string problem) {
  const auto check = [problem = std::move(problem)](Args args) {
    const RowReader<bool> holds(args[1]);
    for (size_t row = 0; row < args[1].size(); ++row) {
      if (args[1].IsValid(row) && !holds[row]) Fail(Fault::kData, problem);
    }
    return args[0];
  };
  const NodePtr truth = CastNode(condition, TypeId::kBool);
  if (truth->is_constant() && (truth->value().is_null() || truth->value().integer() != 0)) {
    return value;
  }
  return KernelNode(value->type, {value, truth}, check, Effect::kMayFail);
}

NodePtr InSessionZone(const NodePtr& value) {
  const Type& type = value->type;
  if (!type.is(TypeId::kTimestamp) || type.zone().empty()) return value;
  return CastNode(value, Type::Timestamp(type.unit(), "UTC"));
}

void AddDialects(Registry& registry) {
  for (const auto add : {AddDialectArithmetic, AddDialectCasts, AddDialectDecimals, AddDialectLists,
                         AddDialectRounding, AddDialectTexts, AddDialectTimes}) {
    add(registry);
  }
  // SQL's binder replaces this by the null where it can, so that the plan drops the argument.
  registry.Add("dialect_witness", 1, 1,
               [](const Nodes& args) { return CastNode(ConstantNode(Value()), args[0]->type); });
  registry.Add("dialect_as", 2, Registry::kAnyCount, BindAs);
  registry.Add("dialect_expect", 3, 3, [](const Nodes& args) {
    return CheckedNode(args[0], args[1], ConstantText(args[2], "the problem"));
  });
}

}  // namespace tammar::internal
