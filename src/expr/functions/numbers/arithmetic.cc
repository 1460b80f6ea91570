// + - * / // % and negation, on numbers.
#include <cmath>

#include "expr/numeric.h"
#include "expr/print.h"
#include "expr/registry.h"

namespace tammar::internal {
namespace {

enum class Op : uint8_t { kAdd, kSubtract, kMultiply, kDivide, kQuotient, kRemainder };

const char* SymbolOf(Op op) {
  return std::array{"+", "-", "*", "/", "//", "%"}[static_cast<int>(op)];
}

// The fast path, which checks for overflow once for the column instead of once for each row.
// `operation` wraps around, and the same vectorized loop ORs together the magnitudes of each
// operand, which bounds them. Returns whether those bounds rule out overflow. If not, the caller
// computes again with checks.
template <class T, class Operation>
bool ComputeBounded(Op op, Args args, Vector& out, Operation operation) {
  using Bits = std::make_unsigned_t<T>;
  const auto [a, b] = VisitOperands<T>(args[0], args[1], [&](auto x, auto y) {
    return Vectorized([=, values = out.mutable_values<T>(), size = out.size()] {
      T* __restrict results = values;
      T x_bits = 0;
      T y_bits = 0;
      for (size_t i = 0; i < size; ++i) {
        const T left = x[i];
        const T right = y[i];
        results[i] = static_cast<T>(operation(static_cast<Bits>(left), static_cast<Bits>(right)));
        x_bits |= left ^ (left >> std::numeric_limits<T>::digits);
        y_bits |= right ^ (right >> std::numeric_limits<T>::digits);
      }
      return std::pair<Int128, Int128>(Int128{x_bits} + 1, Int128{y_bits} + 1);
    });
  });
  const Range range = RangeOf(out.type());
  return (op == Op::kMultiply ? a * b : a + b) <= range.max &&
         (op != Op::kSubtract || range.min < 0);
}

// A positive divisor needs no checks.
template <class T>
bool DivideByConstant(Op op, Args args, Vector& out) {
  if (args[0].is_constant() || !args[1].is_constant() || args[1].At<T>(0) <= 0) return false;
  const T divisor = args[1].At<T>(0);
  const T* values = args[0].vector()->values<T>();
  T* results = out.mutable_values<T>();
  for (size_t i = 0, size = out.size(); i < size; ++i) {
    results[i] = op == Op::kQuotient ? values[i] / divisor : values[i] % divisor;
  }
  return true;
}

template <class T>
bool TryFastPath(Op op, Args args, Vector& out) {
  if (op == Op::kAdd) return ComputeBounded<T>(op, args, out, std::plus());
  if (op == Op::kSubtract) return ComputeBounded<T>(op, args, out, std::minus());
  if (op == Op::kMultiply) return ComputeBounded<T>(op, args, out, std::multiplies());
  return DivideByConstant<T>(op, args, out);
}

template <class T>
bool Overflows(Op op, T a, T b, T& result) {
  if (op == Op::kAdd) return __builtin_add_overflow(a, b, &result);
  if (op == Op::kSubtract) return __builtin_sub_overflow(a, b, &result);
  if (op == Op::kMultiply) return __builtin_mul_overflow(a, b, &result);
  if (b == 0) Fail(Fault::kData, "division by zero");
  if (b == -1) return __builtin_mul_overflow(a, op == Op::kQuotient ? -1 : 0, &result);
  result = op == Op::kQuotient ? a / b : a % b;
  return false;
}

template <class T>
void ComputeChecked(Op op, Args args, Vector& out) {
  const RowReader<T> a(args[0]);
  const RowReader<T> b(args[1]);
  const Range range = RangeOf(out.type());
  T* results = out.mutable_values<T>();
  for (size_t i = 0, size = out.size(); i < size; ++i) {
    T result = 0;
    if (out.IsValid(i)) {
      const bool overflows = Overflows(op, a[i], b[i], result);
      if (overflows || !range.Holds(result)) {
        Fail(Fault::kData, ToSql(Value::At(args[0], i)), ' ', SymbolOf(op), ' ',
             ToSql(Value::At(args[1], i)), " overflows ", out.type());
      }
    }
    results[i] = result;
  }
}

template <class T>
void ComputeNarrow(Op op, Args args, Vector& out) {
  const bool is_done = TryFastPath<T>(op, args, out);
  if (!is_done) ComputeChecked<T>(op, args, out);
}

// The operands have the layout of `type`.
Column ComputeExact(Op op, const Type& type, Args operands) {
  const std::array args{WithoutIndices(operands[0]), WithoutIndices(operands[1])};
  auto out = MakeResult(type, args);
  if (type.layout() == Layout::kInt32) {
    ComputeNarrow<int32_t>(op, args, *out);
  } else if (type.layout() == Layout::kInt64) {
    ComputeNarrow<int64_t>(op, args, *out);
  } else {
    ComputeChecked<Int128>(op, args, *out);
  }
  return Column(std::move(out));
}

Column ComputeFloat(Op op, const Type& type, Args operands) {
  const std::array args{WithoutIndices(operands[0]), WithoutIndices(operands[1])};
  const auto& [a, b] = args;
  auto out = MakeResult(type, args);
  auto* results = out->mutable_values<double>();
  const size_t size = out->size();
  for (size_t i = 0; op == Op::kQuotient && i < size; ++i) {
    if (out->IsValid(i) && b.At<double>(i) == 0) Fail(Fault::kData, "division by zero");
  }
  if (op == Op::kAdd) {
    MapPairs<double>(a, b, results, std::plus());
  } else if (op == Op::kSubtract) {
    MapPairs<double>(a, b, results, std::minus());
  } else if (op == Op::kMultiply) {
    MapPairs<double>(a, b, results, std::multiplies());
  } else if (op == Op::kRemainder) {
    for (size_t i = 0; i < size; ++i) results[i] = std::fmod(a.At<double>(i), b.At<double>(i));
  } else {
    MapPairs<double>(a, b, results, std::divides());
  }
  // A double has more than twice a float's digits, so rounding twice gives the float result.
  if (type.is(TypeId::kFloat32)) {
    for (size_t i = 0; i < size; ++i) results[i] = static_cast<float>(results[i]);
  }
  return Column(std::move(out));
}

bool IsSafeDivisor(const Node& node) {
  if (!node.is_constant()) return false;
  const Value value = node.value();
  return value.is_null() || (node.type.is_float() ? value.real() != 0 : value.integer() > 0);
}

NodePtr ArithmeticNode(Op op, const Type& type, Nodes operands, bool may_overflow) {
  bool may_fail = may_overflow && !type.is_float();
  if (op == Op::kQuotient || (op == Op::kRemainder && !type.is_float())) {
    may_fail = !IsSafeDivisor(*operands[1]);
  }
  const auto compute = type.is_float() ? ComputeFloat : ComputeExact;
  return KernelNode(
      type, std::move(operands), [=](Args args) { return compute(op, type, args); },
      may_fail ? Effect::kMayFail : Effect::kNone);
}

NodePtr DecimalProduct(const Nodes& args, const Type& a, const Type& b) {
  constexpr int kShort = Type::kShortDecimalDigits;
  const int scale = a.scale() + b.scale();
  if (scale > Type::kMaxDecimalDigits) {
    Fail(Fault::kQuery, "the product of ", a, " and ", b,
         " has more than 38 decimal places: cast an operand to DOUBLE");
  }
  const int needed = a.precision() + b.precision();
  const bool stays_short = a.precision() <= kShort && b.precision() <= kShort && scale < kShort;
  const Type type =
      Type::Decimal(std::min(needed, stays_short ? kShort : Type::kMaxDecimalDigits), scale);
  const auto operand = [&](const NodePtr& node, const Type& own) {
    if (node->type.is(TypeId::kDecimal) && own.layout() == type.layout()) return node;
    return CastNode(node, Type::Decimal(type.precision(), own.scale()));
  };
  return ArithmeticNode(Op::kMultiply, type, {operand(args[0], a), operand(args[1], b)},
                        needed > type.precision());
}

NodePtr DecimalArithmetic(Op op, const Nodes& args, const Type& common) {
  const auto own = [&](const NodePtr& arg) {
    return IsExact(arg->type) ? AsDecimal(arg->type) : common;
  };
  const Type a = own(args[0]);
  const Type b = own(args[1]);
  if (op == Op::kMultiply) return DecimalProduct(args, a, b);
  const int scale = std::max(a.scale(), b.scale());
  const int needed = std::max(a.precision() - a.scale(), b.precision() - b.scale()) + scale +
                     (op == Op::kRemainder ? 0 : 1);
  const bool is_capped = needed > Type::kMaxDecimalDigits;
  const Type type = is_capped && op == Op::kRemainder
                        ? TypeId::kFloat64
                        : Type::Decimal(std::min(needed, Type::kMaxDecimalDigits), scale);
  return ArithmeticNode(op, type, CastAll(args, type), is_capped);
}

NodePtr BindArithmetic(Op op, const Nodes& args) {
  std::optional<Type> type = UnifiedType(args);
  if (type && type->is(TypeId::kNull)) type = TypeId::kInt64;
  const Type& a = args[0]->type;
  const Type& b = args[1]->type;
  if (!type || !type->is_numeric() || a.is(TypeId::kBool) || b.is(TypeId::kBool)) return nullptr;
  if (!type->is_float() && (op == Op::kDivide || (op == Op::kQuotient && !type->is_integer()))) {
    type = TypeId::kFloat64;
  } else if (type->is(TypeId::kDecimal)) {
    return DecimalArithmetic(op, args, *type);
  } else if (type->is_integer() && !type->is(TypeId::kHugeInt) && *type != a && *type != b) {
    type = TypeId::kInt64;
  }
  return ArithmeticNode(op, *type, CastAll(args, *type), true);
}

NodePtr BindNegation(const Nodes& args) {
  const Type type = args[0]->type.is(TypeId::kNull) ? TypeId::kInt64 : args[0]->type;
  if (type.is_float()) return RowNode(type, args, [](double value) { return -value; });
  if (!IsExact(type)) return nullptr;
  const NodePtr zero = ConstantNode(Value::Integer(type, 0));
  return ArithmeticNode(Op::kSubtract, type, {zero, CastNode(args[0], type)}, type.is_integer());
}

}  // namespace

void AddArithmetic(Registry& registry) {
  for (const auto& [names, op] : {std::pair{"+ add", Op::kAdd},
                                  {"- subtract", Op::kSubtract},
                                  {"* multiply", Op::kMultiply},
                                  {"/", Op::kDivide},
                                  {"// divide", Op::kQuotient},
                                  {"% mod", Op::kRemainder}}) {
    registry.Add(names, 2, 2, [op = op](const Nodes& args) { return BindArithmetic(op, args); });
    registry.Declare(names, {.strictness = ScalarProperties::Strictness::kAll,
                             .preserves_cardinality = op == Op::kAdd || op == Op::kSubtract});
  }
  registry.Add("neg subtract", 1, 1, BindNegation);
  registry.Add("pos add", 1, 1, [](const Nodes& args) {
    if (args[0]->type.is(TypeId::kNull)) return CastNode(args[0], TypeId::kInt64);
    return args[0]->type.is_numeric() ? args[0] : nullptr;
  });
  registry.Declare("neg pos", {.strictness = ScalarProperties::Strictness::kAll});
  registry.Add("#double_unless_time", 1, 1, [](const Nodes& args) {
    const TypeId type = args[0]->type.id();
    const bool is_time = type >= TypeId::kDate && type <= TypeId::kDuration;
    return is_time ? args[0] : CastNode(args[0], TypeId::kFloat64);
  });
}

}  // namespace tammar::internal
