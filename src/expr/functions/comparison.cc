// The comparison operators, IS DISTINCT FROM, greatest and least.
#include "expr/registry.h"

namespace tammar::internal {
namespace {

// Compares the raw values of all rows, including those under nulls.
void Compare(ComparisonInfo::Basic comparison, const Column& a, const Column& b, uint8_t* out) {
  const uint8_t negation = comparison.is_negated ? 1 : 0;
  VisitLayout(a.type().layout(), [&]<class T>() {
    const auto run = [&](auto test) {
      if constexpr (sizeof(T) == 1 || sizeof(T) == 16) {
        const RowReader<T> x(a);
        const RowReader<T> y(b);
        for (size_t i = 0, size = a.size(); i < size; ++i) out[i] = test(x[i], y[i]);
      } else {
        MapPairs<T>(WithoutIndices(a), WithoutIndices(b), out, test);
      }
    };
    if (comparison.is_equality) {
      run([=](const T& x, const T& y) -> uint8_t { return SqlEqual(x, y) ^ negation; });
    } else {
      run([=](const T& x, const T& y) -> uint8_t { return SqlLess(x, y) ^ negation; });
    }
  });
}

NodePtr BindComparison(ComparisonInfo::Basic comparison, const Nodes& args) {
  Nodes operands = ComparableOperands(args, comparison.is_equality);
  if (operands.empty()) return nullptr;
  if (comparison.is_swapped) std::swap(operands[0], operands[1]);
  return KernelNode(TypeId::kBool, std::move(operands), [=](Args columns) {
    auto out = MakeResult(TypeId::kBool, columns);
    Compare(comparison, columns[0], columns[1], out->mutable_values<uint8_t>());
    return Column(std::move(out));
  });
}

NodePtr BindDistinctFrom(uint8_t negation, const Nodes& args) {
  Nodes operands = ComparableOperands(args, true);
  if (operands.empty()) return nullptr;
  return KernelNode(TypeId::kBool, std::move(operands), [=](Args columns) {
    const Column& a = columns[0];
    const Column& b = columns[1];
    auto out = Vector::Make(TypeId::kBool, a.size());
    auto* results = out->mutable_values<uint8_t>();
    Compare({true, false, negation != 0}, a, b, results);
    if (a.vector()->validity() != nullptr || b.vector()->validity() != nullptr) {
      for (size_t i = 0; i < a.size(); ++i) {
        if (!a.IsValid(i) || !b.IsValid(i)) results[i] = (a.IsValid(i) == b.IsValid(i)) ^ negation;
      }
    }
    return Column(std::move(out));
  });
}

// Binds greatest or least, which skip nulls. `beats` is the comparison by which a value replaces
// the best so far.
NodePtr BindExtreme(std::string_view beats, const Nodes& args) {
  const std::optional<Type> type = UnifiedType(args);
  if (!type) return nullptr;
  // Comparing in pairs, round by round, keeps the tree shallow.
  Nodes best = CastAll(args, *type);
  for (; best.size() > 1; best.resize((best.size() + 1) / 2)) {
    for (size_t i = 0; i < best.size(); i += 2) {
      const NodePtr a = best[i];
      const NodePtr b = best[std::min(i + 1, best.size() - 1)];
      const NodePtr wins = CallNode("or", {CallNode(beats, {b, a}), CallNode("is_null", {a})});
      best[i / 2] = ControlNode(Node::Kind::kCase, *type, {wins, b, a});
    }
  }
  return best[0];
}

}  // namespace

void AddComparisons(Registry& registry) {
  const auto add = [&](std::string_view names, ComparisonInfo test) {
    const ComparisonInfo::Basic comparison = test.Reduced();
    registry.Add(names, 2, 2, [=](const Nodes& args) { return BindComparison(comparison, args); });
    registry.Declare(names, {.strictness = ScalarProperties::Strictness::kAll, .comparison = test});
  };
  add("=", {.if_equal = true, .mirror = "="});
  add("<>", {.if_less = true, .if_greater = true, .mirror = "<>"});
  add("<", {.if_less = true, .mirror = ">"});
  add("<=", {.if_less = true, .if_equal = true, .mirror = ">="});
  add(">", {.if_greater = true, .mirror = "<"});
  add(">=", {.if_equal = true, .if_greater = true, .mirror = "<="});
  registry.Add("is_not_distinct_from", 2, 2,
               [](const Nodes& args) { return BindDistinctFrom(0, args); });
  registry.Add("is_distinct_from", 2, 2,
               [](const Nodes& args) { return BindDistinctFrom(1, args); });
  registry.Add("greatest", 1, Registry::kAnyCount,
               [](const Nodes& args) { return BindExtreme(">", args); });
  registry.Add("least", 1, Registry::kAnyCount,
               [](const Nodes& args) { return BindExtreme("<", args); });
}

}  // namespace tammar::internal
