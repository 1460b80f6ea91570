// The dialects' functions of dates and times.
#include <cmath>

#include "expr/calendar.h"
#include "expr/functions/dialects/dialect.h"
#include "expr/functions/plain.h"

namespace tammar::internal {
namespace {

// Java takes the earlier of the two instants at which the clocks show a time, and Tammar the later.
NodePtr BindEarlierInstant(const Nodes& args) {
  const NodePtr& local = args[0];
  const NodePtr& zone = args[1];
  const auto clock = [&](const NodePtr& instant) { return CallNode("timezone", {zone, instant}); };
  const NodePtr later = InSessionZone(CallNode("timezone", {zone, local}));
  const NodePtr day_before = CallNode("-", {later, CallNode("to_hours", {IntegerNode(24)})});
  const NodePtr by_old_offset =
      CallNode("+", {day_before, CallNode("-", {local, clock(day_before)})});
  return CallNode("case", {CallNode("=", {clock(by_old_offset), local}), by_old_offset, later});
}

// Rounds to a number of places of a second.
NodePtr BindRoundedTime(const Nodes& args) {
  if (!args[0]->type.is(TypeId::kTimestamp) || !IsIntegerConstant(*args[1])) return nullptr;
  const Int128 places = args[1]->value().integer();
  if (places < 0 || places > 6) return nullptr;
  const Type type = Type::Timestamp(TimeUnit::kMicro, args[0]->type.zone());
  const Int128 step = PowerOfTen(6 - static_cast<int>(places));
  return RowNode(
      type, {CastNode(args[0], type)},
      [step](int64_t micros) {
        return Narrow<int64_t>(FloorDivide<Int128>(micros + step / 2, step) * step, "a timestamp");
      },
      Effect::kMayFail);
}

int64_t MonthNumber(const CivilDate& date) { return date.year * 12 + date.month; }

// The last day of a month is no different from the others here.
int64_t SparkWholeMonths(int64_t from, int64_t to) {
  const int64_t first_day = FloorDivide(from, kMicrosPerDay);
  int64_t last_day = FloorDivide(to, kMicrosPerDay);
  const int64_t time = FloorModulo(to, kMicrosPerDay) - FloorModulo(from, kMicrosPerDay);
  if (last_day > first_day && time < 0) --last_day;
  if (last_day < first_day && time > 0) ++last_day;
  const CivilDate first = ToCivil(first_day);
  const CivilDate last = ToCivil(last_day);
  return ((MonthNumber(last) - MonthNumber(first)) * 32 + last.day - first.day) / 32;
}

// What is left over counts in months of 31 days, to eight places.
double SparkMonthsBetween(int64_t to, int64_t from) {
  const CivilDate first = ToCivil(FloorDivide(from, kMicrosPerDay));
  const CivilDate last = ToCivil(FloorDivide(to, kMicrosPerDay));
  const auto months = static_cast<double>(MonthNumber(last) - MonthNumber(first));
  const auto ends_month = [](const CivilDate& it) {
    return it.day == DaysInMonth(it.year, it.month);
  };
  if (first.day == last.day || (ends_month(first) && ends_month(last))) return months;
  const auto second = [](int64_t micros) {
    return FloorModulo(micros, kMicrosPerDay) / kMicrosPerSecond;
  };
  const int64_t rest = (last.day - first.day) * kSecondsPerDay + second(to) - second(from);
  return std::floor((months + static_cast<double>(rest) / (31 * kSecondsPerDay)) * 1e8 + 0.5) / 1e8;
}

// Binds unix_timestamp without a pattern, which accepts text in only one format.
NodePtr BindUnixSeconds(const Nodes& args) {
  NodePtr value = args[0];
  if (value->type.is(TypeId::kString)) {
    value = CallNode("dialect_matching", {value, TextNode(R"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)"),
                                          TextNode("does not match yyyy-MM-dd HH:mm:ss")});
  }
  const NodePtr instant = DialectCast(SqlDialect::kSpark, value, InstantType());
  if (!instant) return nullptr;
  return RowNode(TypeId::kInt64, {instant},
                 [](int64_t micros) { return micros / kMicrosPerSecond; });
}

}  // namespace

void AddDialectTimes(Registry& registry) {
  registry.Add("dialect_clock", 1, 1, [](const Nodes& args) { return InSessionZone(args[0]); });
  registry.Add("dialect_rounded_time", 2, 2, BindRoundedTime);
  registry.Add("dialect_instant", {TypeId::kTimestamp, TypeId::kString}, BindEarlierInstant);
  // Where PostgreSQL needs a timestamp, it prefers one with a zone.
  registry.Add("postgres_moment", 1, 1, [](const Nodes& args) {
    const bool needs_cast = args[0]->type.is(TypeId::kDate) || args[0]->type.is(TypeId::kNull);
    return needs_cast ? CastNode(args[0], InstantType()) : InSessionZone(args[0]);
  });
  const std::vector<Type> two = {TypeId::kTimestamp, TypeId::kTimestamp};
  registry.AddKernel("spark_whole_months", two, TypeId::kInt64,
                     PlainKernel(TypeId::kInt64, SparkWholeMonths));
  registry.AddKernel("spark_months_between", two, TypeId::kFloat64,
                     PlainKernel(TypeId::kFloat64, SparkMonthsBetween));
  // The second argument is the first, read by a pattern. Spark ignores that for a date or a time.
  registry.Add("spark_parsed", 2, 2, [](const Nodes& args) {
    const bool is_time = args[0]->type.is(TypeId::kDate) || args[0]->type.is(TypeId::kTimestamp);
    return is_time ? CastNode(InSessionZone(args[0]), TypeId::kTimestamp) : args[1];
  });
  registry.Add("spark_unix_seconds", 1, 1, BindUnixSeconds);
}

}  // namespace tammar::internal
