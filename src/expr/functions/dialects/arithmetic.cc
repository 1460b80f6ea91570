// The dialects' operators on numbers and times, and the types of their sums and averages.
#include "expr/functions/dialects/dialect.h"
#include "expr/functions/temporal.h"

namespace tammar::internal {
namespace {

NodePtr NonZero(const NodePtr& divisor) {
  return CheckedNode(divisor, CallNode("<>", {divisor, IntegerNode(0)}), "division by zero");
}

NodePtr BindFloats(SqlDialect dialect, char operation, const NodePtr& left, const NodePtr& right) {
  if (dialect == SqlDialect::kPostgres && operation == '%') return nullptr;
  const Type& a = left->type;
  const Type& b = right->type;
  const bool is_single = dialect == SqlDialect::kTrino
                             ? !a.is(TypeId::kFloat64) && !b.is(TypeId::kFloat64)
                             : a.is(TypeId::kFloat32) && b.is(TypeId::kFloat32) &&
                                   (dialect != SqlDialect::kSpark || operation != '/');
  Nodes operands = CastAll({left, right}, is_single ? TypeId::kFloat32 : TypeId::kFloat64);
  if (dialect != SqlDialect::kTrino && (operation == '/' || operation == '%')) {
    // A null divided by zero is null, not an error.
    const NodePtr checked = NonZero(operands[1]);
    if (checked != operands[1]) {
      operands[1] = CallNode("case", {CallNode("is_null", {left}), operands[1], checked});
    }
  }
  return CallNode({&operation, 1}, operands);
}

NodePtr BindNumbers(SqlDialect dialect, char operation, const NodePtr& left, const NodePtr& right) {
  const bool are_integers = left->type.is_integer() && right->type.is_integer();
  const bool gives_double = are_integers && operation == '/' && dialect == SqlDialect::kSpark;
  if (left->type.is_float() || right->type.is_float() || gives_double) {
    return BindFloats(dialect, operation, left, right);
  }
  if (!are_integers) return DialectDecimals(dialect, operation, left, right);
  const Nodes operands = CastAll({left, right}, *CommonType(left->type, right->type));
  return CastNode(CallNode(operation == '/' ? "//" : std::string{operation}, operands),
                  operands[0]->type);
}

// Spark's intervals with a time of day have another type than those of whole days or months. Here
// the first kind is told apart by having no days: they are counted as 24 hours.
NodePtr WithDaysAsHours(const NodePtr& span) {
  return RowNode(
      TypeId::kInterval, {span},
      [](Interval it) {
        return MakeInterval(it.months, 0, Int128{it.days} * kNanosPerDay + it.nanos);
      },
      kMayFail);
}

NodePtr ShiftDate(SqlDialect dialect, char operation, const NodePtr& date, const NodePtr& span) {
  const std::string symbol{operation};
  if (dialect == SqlDialect::kPostgres) return CallNode(symbol, {date, span});
  const NodePtr interval = CastNode(span, TypeId::kInterval);
  const NodePtr is_whole_days =
      RowNode(TypeId::kBool, {interval}, [](Interval it) { return it.nanos % kNanosPerDay == 0; });
  if (dialect == SqlDialect::kTrino) {
    const NodePtr days = CheckedNode(interval, is_whole_days, "cannot add a time of day to a date");
    return CastNode(CallNode(symbol, {date, days}), TypeId::kDate);
  }
  const NodePtr has_time = RowNode(TypeId::kBool, {interval}, [](Interval it) {
    return it.nanos != 0 || (it.months == 0 && it.days == 0);
  });
  if (interval->is_constant() && !interval->value().is_null() &&
      std::bit_cast<Interval>(interval->value().integer()).nanos == 0) {
    return CastNode(CallNode(symbol, {date, interval}), TypeId::kDate);
  }
  const NodePtr time = CheckedNode(interval, has_time,
                                   "only a constant interval of days or months can be added to a "
                                   "date: use date_add or add_months");
  return CallNode(symbol, {CastNode(date, InstantType()), time});
}

NodePtr BindTimes(SqlDialect dialect, char operation, const NodePtr& left, const NodePtr& right) {
  const bool is_spark = dialect == SqlDialect::kSpark;
  const bool is_sum = operation == '+' || operation == '-';
  const bool is_date = left->type.is(TypeId::kDate);
  if (operation == '+' && IsDateOrTimestamp(*right) && !IsDateOrTimestamp(*left)) {
    return BindTimes(dialect, operation, right, left);
  }
  if (is_sum && is_date && IsSpan(*right)) return ShiftDate(dialect, operation, left, right);
  if (operation == '-' && is_date && right->type.is(TypeId::kDate)) {
    const NodePtr days = CastNode(CallNode("-", {left, right}), TypeId::kInt32);
    return dialect == SqlDialect::kPostgres ? days : CallNode("to_days", {days});
  }
  if (is_sum && is_date && right->type.is_integer()) {
    return CallNode({&operation, 1}, {left, CastNode(right, TypeId::kInt32)});
  }
  if (!is_sum && (IsSpan(*left) || IsSpan(*right))) {
    // The engines differ on what becomes of a part of a month or of a day.
    const NodePtr& factor = IsSpan(*left) ? right : left;
    if (operation != '*' || !factor->type.is_integer()) return nullptr;
    const NodePtr product = CallNode("*", {left, right});
    return is_spark ? WithDaysAsHours(product) : product;
  }
  if (!is_sum) return nullptr;
  const NodePtr result = CallNode({&operation, 1}, {InSessionZone(left), InSessionZone(right)});
  const bool is_difference = IsDateOrTimestamp(*left) && IsDateOrTimestamp(*right);
  return is_spark && is_difference ? WithDaysAsHours(result) : result;
}

// A null takes the other operand's type, and so does a string literal in PostgreSQL. Spark casts
// any text beside a number.
NodePtr WithResolvedType(SqlDialect dialect, char operation, const NodePtr& operand,
                         const Node& other) {
  if (dialect == SqlDialect::kSpark && operand->type.is(TypeId::kString) &&
      other.type.is_numeric()) {
    return DialectCast(dialect, operand,
                       other.type.is_integer() ? TypeId::kInt64 : TypeId::kFloat64);
  }
  const bool is_text = dialect == SqlDialect::kPostgres && IsStringLiteral(*operand);
  if (!is_text && !operand->type.is(TypeId::kNull)) return operand;
  Type type = other.type.is(TypeId::kNull) ? TypeId::kInt32 : other.type;
  if (operation == '+' && IsDateOrTimestamp(other)) type = TypeId::kInterval;
  if (is_text && type.is(TypeId::kDecimal)) type = NumericType();
  return DialectCast(dialect, operand, type);
}

NodePtr BindOperator(SqlDialect dialect, char operation, const Nodes& args) {
  NodePtr result = args[0];
  for (size_t i = 1; result && i < args.size(); ++i) {
    const NodePtr left = WithResolvedType(dialect, operation, result, *args[i]);
    const NodePtr right = WithResolvedType(dialect, operation, args[i], *result);
    if (!left || !right || left->type.is(TypeId::kString) || right->type.is(TypeId::kString)) {
      return nullptr;
    }
    const bool are_numbers = left->type.is_numeric() && right->type.is_numeric();
    const auto bind = are_numbers ? BindNumbers : BindTimes;
    result = bind(dialect, operation, left, right);
  }
  return result;
}

// Binds Spark's DIV, the integral quotient.
NodePtr BindWholeQuotient(const Nodes& args) {
  const auto is_exact = [](const NodePtr& arg) {
    return IsExact(arg->type) || arg->type.is(TypeId::kNull);
  };
  if (!std::ranges::all_of(args, is_exact)) return nullptr;
  if (!args[0]->type.is(TypeId::kDecimal) && !args[1]->type.is(TypeId::kDecimal)) {
    return CallNode("//", CastAll(args, TypeId::kInt64));
  }
  const NodePtr multiple = CallNode("-", {args[0], BindOperator(SqlDialect::kSpark, '%', args)});
  return CastNode(DecimalQuotient(multiple, args[1], Type::Decimal(19, 0)), TypeId::kInt64);
}

// The arguments are Tammar's sum and a witness of what was summed.
NodePtr BindSumResult(SqlDialect dialect, const Nodes& args) {
  const Type& item = args[1]->type;
  const int most = Type::kMaxDecimalDigits;
  if (item.is(TypeId::kBool)) return nullptr;
  if (item.is_integer()) {
    const bool is_numeric = dialect == SqlDialect::kPostgres && item.layout() != Layout::kInt32;
    return CastNode(args[0], is_numeric ? Type::Decimal(most, 0) : TypeId::kInt64);
  }
  if (dialect != SqlDialect::kSpark) {
    return item.is(TypeId::kFloat32) ? CastNode(args[0], item) : args[0];
  }
  if (!item.is(TypeId::kDecimal)) return args[0];
  constexpr int kSparkSumExtraDigits = 10;
  return CastNode(args[0], Type::Decimal(std::min(item.precision() + kSparkSumExtraDigits, most),
                                         item.scale()));
}

// The arguments are Tammar's sum, the count, and a witness of what was summed.
NodePtr BindAverage(SqlDialect dialect, const Nodes& args) {
  const Type& item = args[2]->type;
  if (!item.is_numeric() && !item.is(TypeId::kNull)) return nullptr;
  if (dialect == SqlDialect::kPostgres && IsExact(item)) {
    return DialectDecimals(dialect, '/', args[0], args[1]);
  }
  if (item.is(TypeId::kDecimal)) {
    const int more = dialect == SqlDialect::kSpark ? 4 : 0;
    const auto bounded = [&](int digits) {
      return std::min(digits + more, Type::kMaxDecimalDigits);
    };
    return DecimalQuotient(args[0], args[1],
                           Type::Decimal(bounded(item.precision()), bounded(item.scale())));
  }
  const NodePtr mean = CallNode("/", CastAll({args[0], args[1]}, TypeId::kFloat64));
  return dialect == SqlDialect::kTrino && item.is(TypeId::kFloat32) ? CastNode(mean, item) : mean;
}

// A function of real numbers gives a numeric if its witnesses have one and no float.
NodePtr BindPostgresReal(const Nodes& args) {
  const auto has = [&](auto test) { return std::any_of(args.begin() + 1, args.end(), test); };
  const bool is_numeric = has([](const NodePtr& it) { return it->type.is(TypeId::kDecimal); }) &&
                          !has([](const NodePtr& it) { return it->type.is_float(); });
  return is_numeric ? DialectCast(SqlDialect::kPostgres, args[0], NumericType()) : args[0];
}

// The result has the type that the first argument gets for the comparison.
NodePtr BindPostgresNullIf(const Nodes& args) {
  NodePtr value = args[0];
  if (IsExact(value->type) && args[1]->type.is_float()) {
    value = CastNode(value, TypeId::kFloat64);
  } else if (value->type.is_integer() && args[1]->type.is(TypeId::kDecimal)) {
    value = CastNode(value, AsDecimal(value->type));
  }
  return CallNode("nullif", {value, args[1]});
}

// SQL's power of two integers is a double, which is not exact.
Int128 WholePower(Int128 base, Int128 exponent) {
  if (base == 1 || base == -1) return exponent % 2 == 0 ? 1 : base;
  if (exponent < 0) Fail(Fault::kData, "a negative power of an integer is no integer");
  Int128 power = 1;
  for (; exponent > 0 && power != 0; --exponent) {
    const bool overflows = __builtin_mul_overflow(power, base, &power);
    if (overflows) Fail(Fault::kData, "a power overflows HUGEINT");
  }
  return power;
}

}  // namespace

void AddDialectArithmetic(Registry& registry) {
  for (const auto& [name, operation] : {std::pair{"add", '+'},
                                        {"subtract", '-'},
                                        {"multiply", '*'},
                                        {"divide", '/'},
                                        {"remainder", '%'}}) {
    AddForDialects(
        registry, name, 2, Registry::kAnyCount,
        [operation = operation](SqlDialect dialect, const Nodes& args) {
          return BindOperator(dialect, operation, args);
        },
        {.strictness = ScalarProperties::Strictness::kAll, .preserves_cardinality = true});
  }
  registry.Add("spark_quotient", 2, 2, BindWholeQuotient);
  registry.AddRows(
      "dialect_power", {TypeId::kHugeInt, TypeId::kHugeInt}, TypeId::kHugeInt,
      [](Int128 base, Int128 exponent) { return WholePower(base, exponent); }, kMayFail);
  AddForDialects(registry, "sum", 2, 2, BindSumResult);
  AddForDialects(registry, "average", 3, 3, BindAverage);
  registry.Add("postgres_nullif", 2, 2, BindPostgresNullIf);
  registry.Add("postgres_real", 2, 3, BindPostgresReal);
}

}  // namespace tammar::internal
