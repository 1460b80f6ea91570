#include <algorithm>
#include <array>
#include <bit>

#include "api/access.h"
#include "core/arrow_bridge.h"
#include "expr/print.h"

namespace tammar {

using internal::Access;
using internal::Fail;
using internal::Type;
using internal::TypeId;
using internal::Value;
using internal::Wrap;

namespace {

Expression LiteralOf(Value value) { return Wrap(internal::Literal(std::move(value))); }

Expression CastTo(const Expression& value, const Type& type) {
  return Wrap(internal::CastTo(Access::Get(value), type));
}

Expression Case(std::vector<Expression> branches, const Expression& otherwise) {
  branches.push_back(otherwise);
  return Function("case", branches);
}

struct Unit {
  std::string_view symbol;
  const char* name;
  internal::Interval length;
};

const Unit& UnitOf(const std::string& symbol) {
  constexpr int64_t kSecond = 1'000'000'000;
  static constexpr std::array<Unit, 8> kUnits = {{{"ms", "millisecond", {0, 0, kSecond / 1000}},
                                                  {"s", "second", {0, 0, kSecond}},
                                                  {"m", "minute", {0, 0, 60 * kSecond}},
                                                  {"h", "hour", {0, 0, 3600 * kSecond}},
                                                  {"d", "day", {0, 1, 0}},
                                                  {"w", "week", {0, 7, 0}},
                                                  {"M", "month", {1, 0, 0}},
                                                  {"y", "year", {12, 0, 0}}}};
  const auto* unit = std::ranges::find(kUnits, symbol, &Unit::symbol);
  if (unit == kUnits.end()) {
    Fail(Fault::kQuery, "unknown unit '", symbol, "'; choose from: ms, s, m, h, d, w, M, y");
  }
  return *unit;
}

}  // namespace

namespace internal {

std::vector<ExprPtr> ToExprs(const std::vector<Expression>& expressions) {
  std::vector<ExprPtr> exprs;
  exprs.reserve(expressions.size());
  for (const Expression& expression : expressions) exprs.push_back(Access::Get(expression));
  return exprs;
}

std::vector<NamedExpr> ToNamedExprs(const std::vector<Expression>& expressions) {
  std::vector<NamedExpr> named;
  named.reserve(expressions.size());
  for (const Expression& each : expressions) named.push_back({each.name(), Access::Get(each)});
  return named;
}

std::vector<SortKey> ToSortKeys(const std::vector<OrderBy>& order) {
  std::vector<SortKey> keys;
  keys.reserve(order.size());
  for (const OrderBy& by : order) {
    keys.push_back({Access::Get(by.key), by.descending, by.nulls_first});
  }
  return keys;
}

}  // namespace internal

Expression::Expression(double value) : impl_(internal::Literal(Value::Double(value))) {}
Expression::Expression(std::string text)
    : impl_(internal::Literal(Value::String(std::move(text)))) {}

Expression Expression::Boolean(bool value) { return LiteralOf(Value::Bool(value)); }

Expression Expression::Integer(__int128_t value) {
  if (value == static_cast<int32_t>(value)) return LiteralOf(Value::Integer(TypeId::kInt32, value));
  const bool is_signed = value == static_cast<int64_t>(value);
  return LiteralOf(Value::Integer(is_signed ? TypeId::kInt64 : TypeId::kUInt64, value));
}

Expression Expression::Alias(std::string name) const {
  Expression named(impl_);
  named.alias_ = std::move(name);
  return named;
}

Expression Expression::Cast(const ArrowType& type, bool strict) const {
  if (!type) Fail(Fault::kQuery, "the type of a cast is a null pointer");
  const Type to = Type::FromArrow(type);
  return strict ? CastTo(*this, to) : Wrap(internal::TryCastTo(impl_, to));
}

Expression Expression::IsNull() const { return Function("is_null", {*this}); }
Expression Expression::IsNotNull() const { return Function("is_not_null", {*this}); }
Expression Expression::FillNull(const Expression& value) const {
  return Function("coalesce", {*this, value});
}

Expression Expression::IsIn(const std::vector<Expression>& values) const {
  // The result is just false, but it uses this expression so that its names are still checked.
  if (values.empty()) return IsNull() && false;
  std::vector<Expression> args = {*this};
  args.insert(args.end(), values.begin(), values.end());
  return Function("in", args);
}

Expression Expression::IsBetween(const Expression& low, const Expression& high) const {
  return *this >= low && *this <= high;
}

StringMethods Expression::str() const { return StringMethods(*this); }
TimeMethods Expression::dt() const { return TimeMethods(*this); }

std::string Expression::name() const {
  if (alias_) return *alias_;
  return impl_->is(internal::Expr::Kind::kColumn) ? impl_->name : Sql();
}

std::string Expression::Sql() const { return internal::ToSql(impl_); }

std::set<std::string> Expression::RequiredColumns() const {
  const internal::NameSet names = internal::ColumnsOf(impl_);
  return {names.begin(), names.end()};
}

Expression Col(std::string name) { return Wrap(internal::ColumnRef(std::move(name))); }

Expression Lit(const std::shared_ptr<arrow::Array>& single) {
  const internal::Column column = single ? internal::ImportArray(single) : internal::Column();
  if (column.size() != 1) Fail(Fault::kQuery, "a literal is one value, not ", column.size());
  if (column.type().is(TypeId::kNested) && column.IsValid(0)) {
    Fail(Fault::kQuery, "a literal cannot have the type ", column.type());
  }
  return LiteralOf(Value::At(column, 0));
}

Expression Date(std::string text) { return CastTo(std::move(text), TypeId::kDate); }

Expression Function(std::string name, const std::vector<Expression>& args) {
  return Wrap(internal::Call(std::move(name), internal::ToExprs(args)));
}

Expression Aggregate(std::string name, const std::vector<Expression>& args, bool distinct) {
  return Wrap(internal::AggregateRef({std::move(name), internal::ToExprs(args), distinct}));
}

Expression Summary(const std::string& column, const std::string& operation) {
  if (column != "*") {
    const std::string function = operation == "mean" ? "avg" : operation;
    return Aggregate(function, {Col(column)}).Alias(column + "_" + operation);
  }
  if (operation != "count") Fail(Fault::kQuery, "'*' can only be counted; got '", operation, "'");
  return Aggregate("count", {}).Alias("count");
}

Expression operator+(const Expression& a, const Expression& b) { return Function("+", {a, b}); }
Expression operator-(const Expression& a, const Expression& b) { return Function("-", {a, b}); }
Expression operator*(const Expression& a, const Expression& b) { return Function("*", {a, b}); }
Expression operator/(const Expression& a, const Expression& b) { return Function("/", {a, b}); }
Expression operator%(const Expression& a, const Expression& b) { return Function("%", {a, b}); }
Expression operator==(const Expression& a, const Expression& b) { return Function("=", {a, b}); }
Expression operator!=(const Expression& a, const Expression& b) { return Function("<>", {a, b}); }
Expression operator<(const Expression& a, const Expression& b) { return Function("<", {a, b}); }
Expression operator<=(const Expression& a, const Expression& b) { return Function("<=", {a, b}); }
Expression operator>(const Expression& a, const Expression& b) { return Function(">", {a, b}); }
Expression operator>=(const Expression& a, const Expression& b) { return Function(">=", {a, b}); }
Expression operator&&(const Expression& a, const Expression& b) { return Function("and", {a, b}); }
Expression operator||(const Expression& a, const Expression& b) { return Function("or", {a, b}); }
Expression operator!(const Expression& a) { return Function("not", {a}); }
Expression operator-(const Expression& a) { return Function("neg", {a}); }

When::Branches When::Then(const Expression& value) const {
  std::vector<Expression> parts = parts_;
  parts.push_back(value);
  return Branches(std::move(parts));
}

When::Branches::Branches(std::vector<Expression> parts)
    : Expression(Case(parts, LiteralOf({}))), parts_(std::move(parts)) {}

When When::Branches::When(const Expression& condition) const {
  tammar::When next(condition);
  next.parts_.insert(next.parts_.begin(), parts_.begin(), parts_.end());
  return next;
}

Expression When::Branches::Otherwise(const Expression& value) const { return Case(parts_, value); }

Expression StringMethods::ToUppercase() const { return Function("upper", {text_}); }
Expression StringMethods::ToLowercase() const { return Function("lower", {text_}); }
Expression StringMethods::Length() const { return Function("length", {text_}); }
Expression StringMethods::Hash() const { return Function("hash", {text_}); }
Expression StringMethods::Strip() const { return Function("trim", {text_}); }
Expression StringMethods::Contains(const Expression& part) const {
  return Function("contains", {text_, part});
}
Expression StringMethods::StartsWith(const Expression& prefix) const {
  return Function("starts_with", {text_, prefix});
}
Expression StringMethods::EndsWith(const Expression& suffix) const {
  return Function("ends_with", {text_, suffix});
}
Expression StringMethods::Like(const Expression& pattern) const {
  return Function("like", {text_, pattern});
}
Expression StringMethods::Matches(const Expression& pattern) const {
  return Function("regexp_matches", {text_, pattern});
}
Expression StringMethods::ReplaceAll(const Expression& part, const Expression& replacement) const {
  return Function("replace", {text_, part, replacement});
}
Expression StringMethods::JsonExtract(const std::string& field) const {
  return Function("json_extract_string", {text_, field});
}

Expression StringMethods::Slice(int32_t offset, std::optional<uint32_t> length) const {
  std::vector<Expression> args = {text_, offset < 0 ? offset : int64_t{offset} + 1};
  if (length) args.emplace_back(*length);
  return Function("substring", args);
}

Expression StringMethods::Strptime(const std::string& kind) const {
  if (kind == "datetime") return CastTo(text_, TypeId::kTimestamp);
  if (kind == "date") return CastTo(text_, TypeId::kDate);
  if (kind == "time") return CastTo(text_, TypeId::kTime);
  Fail(Fault::kQuery, "strptime takes 'datetime', 'date' or 'time', not '", kind, "'");
}

Expression TimeMethods::Year() const { return Function("year", {time_}); }
Expression TimeMethods::Quarter() const { return Function("quarter", {time_}); }
Expression TimeMethods::Month() const { return Function("month", {time_}); }
Expression TimeMethods::Week() const { return Function("week", {time_}); }
Expression TimeMethods::Day() const { return Function("day", {time_}); }
Expression TimeMethods::Weekday() const { return Function("dayofweek", {time_}); }
Expression TimeMethods::Hour() const { return Function("hour", {time_}); }
Expression TimeMethods::Minute() const { return Function("minute", {time_}); }
Expression TimeMethods::Second() const { return Function("second", {time_}); }
Expression TimeMethods::Millisecond() const { return Function("millisecond", {time_}); }
Expression TimeMethods::Microsecond() const { return Function("microsecond", {time_}); }

Expression TimeMethods::Strftime(const std::optional<std::string>& format) const {
  return format ? Function("strftime", {time_, *format}) : CastTo(time_, TypeId::kString);
}

Expression TimeMethods::OffsetBy(int64_t count, const std::string& unit) const {
  internal::Interval offset = UnitOf(unit).length;
  bool overflows = __builtin_mul_overflow(offset.months, count, &offset.months);
  overflows |= __builtin_mul_overflow(offset.days, count, &offset.days);
  overflows |= __builtin_mul_overflow(offset.nanos, count, &offset.nanos);
  if (overflows) Fail(Fault::kQuery, "an offset of ", count, ' ', unit, " is out of range");
  return time_ + LiteralOf(Value::Integer(TypeId::kInterval, std::bit_cast<__int128_t>(offset)));
}

Expression TimeMethods::Truncate(const std::string& unit) const {
  return Function("date_trunc", {UnitOf(unit).name, time_});
}

}  // namespace tammar
