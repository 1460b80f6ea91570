// The standard's functions of dates and times.
#include "substrait/functions/functions.h"

namespace tammar::internal::substrait {
namespace {

bool IsZoned(const Type& type) { return !type.zone().empty(); }

// Returns the first argument as a local time in the zone that the argument `zone` names, if the
// call has that argument.
ExprPtr LocalTime(const Invocation& call, size_t zone) {
  if (zone >= call.args.size()) return call[0];
  if (!IsZoned(call.TypeAt(0))) call.RefuseWith(Cat("a zone for a ", call.TypeAt(0)));
  return Call("timezone", {call[zone], call[0]});
}

// A week belongs to the year of one of its days. This returns that day, `offset` days into the
// week.
ExprPtr DecidingDay(const ExprPtr& time, bool starts_on_monday, int offset) {
  const ExprPtr into_week = starts_on_monday ? Call("-", {Call("isodow", {time}), IntLiteral(1)})
                                             : Call("dayofweek", {time});
  const ExprPtr days = CastTo(Call("-", {IntLiteral(offset), into_week}), TypeId::kInt32);
  return Call("+", {CastTo(time, TypeId::kDate), days});
}

ExprPtr WeekOf(const ExprPtr& day) {
  return Call("//", {Call("+", {Call("dayofyear", {day}), IntLiteral(6)}), IntLiteral(7)});
}

// Returns a component that counts from 1, or null for any other component.
ExprPtr OrdinalComponent(std::string_view component, const ExprPtr& time) {
  if (component == "QUARTER") return Call("quarter", {time});
  if (component == "MONTH") return Call("month", {time});
  if (component == "DAY") return Call("day", {time});
  if (component == "DAY_OF_YEAR") return Call("dayofyear", {time});
  if (component == "MONDAY_DAY_OF_WEEK") return Call("isodow", {time});
  if (component == "SUNDAY_DAY_OF_WEEK") {
    return Call("+", {Call("dayofweek", {time}), IntLiteral(1)});
  }
  if (component == "ISO_WEEK") return Call("week", {time});
  if (component == "MONDAY_WEEK") return WeekOf(DecidingDay(time, true, 0));
  if (component == "SUNDAY_WEEK") return WeekOf(DecidingDay(time, false, 0));
  if (component == "US_WEEK") return WeekOf(DecidingDay(time, false, 3));
  return nullptr;
}

ExprPtr WholeSeconds(const ExprPtr& time) {
  return CastTo(Call("epoch", {Call("date_trunc", {TextLiteral("second"), time})}), TypeId::kInt64);
}

ExprPtr Extracted(Invocation& call) {
  const std::string_view component = call.Choose("component", {"",
                                                               "YEAR",
                                                               "ISO_YEAR",
                                                               "US_YEAR",
                                                               "QUARTER",
                                                               "MONTH",
                                                               "DAY",
                                                               "HOUR",
                                                               "DAY_OF_YEAR",
                                                               "MONDAY_WEEK",
                                                               "SUNDAY_WEEK",
                                                               "MONDAY_DAY_OF_WEEK",
                                                               "US_WEEK",
                                                               "MINUTE",
                                                               "ISO_WEEK",
                                                               "MILLISECOND",
                                                               "MICROSECOND",
                                                               "SUNDAY_DAY_OF_WEEK",
                                                               "SECOND",
                                                               "NANOSECOND",
                                                               "SUBSECOND",
                                                               "UNIX_TIME",
                                                               "TIMEZONE_OFFSET"});
  const ExprPtr time = LocalTime(call, 1);
  if (ExprPtr ordinal = OrdinalComponent(component, time)) {
    if (call.Choose("indexing", {"ONE", "ZERO"}) == "ONE") return ordinal;
    return Call("-", {ordinal, IntLiteral(1)});
  }
  const auto part = [&](const char* function, int modulus) {
    return Call("%", {Call(function, {time}), IntLiteral(modulus)});
  };
  if (component == "YEAR") return Call("year", {time});
  if (component == "ISO_YEAR") return Call("isoyear", {time});
  if (component == "US_YEAR") return Call("year", {DecidingDay(time, false, 3)});
  if (component == "HOUR") return Call("hour", {time});
  if (component == "MINUTE") return Call("minute", {time});
  if (component == "SECOND") return Call("second", {time});
  if (component == "MILLISECOND") return part("millisecond", 1000);
  if (component == "MICROSECOND") return part("microsecond", 1000);
  if (component == "NANOSECOND") return part("nanosecond", 1000);
  if (component == "SUBSECOND") return part("microsecond", 1'000'000);
  if (component == "UNIX_TIME") return WholeSeconds(call[0]);
  if (component == "TIMEZONE_OFFSET" && call.args.size() == 2) {
    return Call("-", {WholeSeconds(time), WholeSeconds(call[0])});
  }
  call.RefuseWith(call.enums.empty() ? "no component" : Cat("the component ", call.enums[0]));
}

ExprPtr IsInLeapYear(Invocation& call) {
  call.Choose("component", {"IS_LEAP_YEAR"});
  const ExprPtr last_day =
      Call("make_date", {Call("year", {LocalTime(call, 1)}), IntLiteral(12), IntLiteral(31)});
  return Call("=", {Call("dayofyear", {last_day}), IntLiteral(366)});
}

// The standard's formats are C's. The codes to which the engine gives another meaning are refused.
ExprPtr FormatAt(const Invocation& call, size_t index) {
  const std::string format = call.ConstantAt(index, TypeId::kString).text();
  for (size_t at = format.find('%'); at != std::string::npos; at = format.find('%', at + 2)) {
    const std::string_view code = std::string_view(format).substr(at, 2);
    if (std::string_view("cgnxzZ").find(code.back()) != std::string_view::npos) {
      call.RefuseWith(Cat("the code ", code));
    }
  }
  return TextLiteral(format);
}

ExprPtr Parsed(const Invocation& call) { return Call("strptime", {call[0], FormatAt(call, 1)}); }

ExprPtr ParsedInstant(Invocation& call) {
  const bool has_zone = call.args.size() > 2 && call.TypeAt(2).is(TypeId::kString);
  return Call("timezone", {has_zone ? call[2] : TextLiteral("UTC"), Parsed(call)});
}

ExprPtr Formatted(Invocation& call) {
  ExprPtr time = LocalTime(call, 2);
  if (call.TypeAt(0).is(TypeId::kTime)) time = Call("+", {IntLiteral(0, TypeId::kDate), time});
  return Call("strftime", {time, FormatAt(call, 1)});
}

ExprPtr InAssumedZone(Invocation& call) {
  if (IsZoned(call.TypeAt(0))) call.RefuseWith(Cat("a ", call.TypeAt(0)));
  const bool is_date = call.TypeAt(0).is(TypeId::kDate);
  return Call("timezone", {call[1], is_date ? CastTo(call[0], TypeId::kTimestamp) : call[0]});
}

// Drops the interval's fraction of a day, as DataFusion does when it adds one to a date.
ExprPtr InWholeDays(const ExprPtr& interval) {
  const auto part = [&](const char* name) { return Call(name, {interval}); };
  const ExprPtr months = Call("+", {Call("*", {part("year"), IntLiteral(12)}), part("month")});
  const ExprPtr days = Call("+", {part("day"), Call("//", {part("hour"), IntLiteral(24)})});
  return Call("+", {Call("to_months", {CastTo(months, TypeId::kInt32)}),
                    Call("to_days", {CastTo(days, TypeId::kInt32)})});
}

}  // namespace

ExprPtr TimeArithmetic(const std::string& symbol, Invocation& call) {
  // Arrow's plans state this option for any sum. A time that is out of range is always an error.
  call.Choose("overflow", {"ERROR", "SILENT"});
  if (call.args.size() == 3) {
    return Call("timezone", {call[2], Call(symbol, {LocalTime(call, 2), call[1]})});
  }
  // Without a zone a day has 24 hours, whatever the zone of a table's column. DataFusion goes by
  // that zone, though its plans do not show it.
  const Type type = call.TypeAt(0);
  const bool is_in_utc = IsZoned(type) && call.producer != Producer::kDataFusion;
  const ExprPtr left = is_in_utc ? call.As(call[0], Type::Timestamp(type.unit(), "UTC")) : call[0];
  if (call.producer == Producer::kDataFusion && call.stated.is(TypeId::kDate) &&
      call.TypeAt(1).is(TypeId::kInterval)) {
    return Call(symbol, {left, InWholeDays(call[1])});
  }
  const bool counts_days = type.is(TypeId::kDate) && call.TypeAt(1).is_integer();
  return Call(symbol, {left, counts_days ? call.As(call[1], TypeId::kInt32) : call[1]});
}

std::vector<FunctionMapping> TimeMappings() {
  return {
      {"extract", 1, 2, Extracted},
      {"extract_boolean", 1, 2, IsInLeapYear},
      {"add_intervals", 2, 2, SameAs("+")},
      {"assume_timezone", 2, 3, InAssumedZone},
      {"local_timestamp", 2, 2, [](Invocation& call) { return LocalTime(call, 1); }},
      {"strptime_date", 2, 2, [](Invocation& call) { return CastTo(Parsed(call), TypeId::kDate); }},
      {"strptime_time", 2, 3, [](Invocation& call) { return CastTo(Parsed(call), TypeId::kTime); }},
      {"strptime_timestamp", 2, 4, ParsedInstant},
      {"strftime", 2, 3, Formatted}};
}

}  // namespace tammar::internal::substrait
