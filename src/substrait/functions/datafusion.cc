// DataFusion's functions that the standard lacks, or defines differently.
#include "core/ascii.h"
#include "expr/calendar.h"
#include "expr/nested.h"
#include "substrait/functions/functions.h"

namespace tammar::internal::substrait {
namespace {

// The third argument is the escape character, and a null stands for a backslash.
ExprPtr LikeWithEscape(Invocation& call) {
  const std::string name(call.function.name);
  const ExprPtr text = call.As(call[0], TypeId::kString);
  const Value& pattern = call[1]->value;
  const Value& given = call[2]->value;
  const bool is_given = !call[2]->is(Expr::Kind::kLiteral) || !given.is_null();
  const bool is_plain = !is_given && pattern.type().is(TypeId::kString) && !pattern.is_null() &&
                        pattern.text().find('\\') == std::string::npos;
  if (is_plain) return Call(name, {text, call[1]});
  return Call(name + "_escape", {text, call[1], is_given ? call[2] : TextLiteral("\\")});
}

ExprPtr RegexTest(Invocation& call) {
  const std::string_view name = call.function.name;
  const ExprPtr matches =
      Call("regexp_matches", {call[0], call[1], TextLiteral(name.ends_with("imatch") ? "i" : "c")});
  return name.starts_with("regex_not") ? Not(matches) : matches;
}

ExprPtr RegexReplaced(Invocation& call) {
  if (call.ConstantAt(2, TypeId::kString).text().find('$') != std::string::npos) {
    call.RefuseWith("a $ in its replacement");
  }
  const std::string flags = call.args.size() == 4 ? call.ConstantAt(3, TypeId::kString).text() : "";
  if (flags.find_first_not_of("gis") != std::string::npos) call.RefuseWith("the flags " + flags);
  return Call("regexp_replace", call.args);
}

// An empty separator splits nothing, where the engine's splits at each character.
ExprPtr SplitPart(Invocation& call) {
  const ExprPtr is_only_part = Call("=", {Call("abs", {call[2]}), IntLiteral(1)});
  const ExprPtr unsplit = Call("repeat", {call[0], CastTo(is_only_part, TypeId::kInt64)});
  return If(Call("=", {call[1], TextLiteral("")}), unsplit, Call("split_part", call.args));
}

// Returns the time unit in the first argument. `known` are those that the engine defines alike.
ExprPtr UnitOf(const Invocation& call, Choices known) {
  const std::string unit = AsciiLower(call.ConstantAt(0, TypeId::kString).text());
  if (std::ranges::find(known, unit) == known.end()) call.RefuseWith(Cat("the unit '", unit, '\''));
  return TextLiteral(unit);
}

// DataFusion's unoptimized plans pass a string where a time is meant.
ExprPtr TimeAt(const Invocation& call, size_t index) {
  const Type type = call.TypeAt(index);
  if (type.is(TypeId::kInterval) || type.is(TypeId::kDuration)) call.RefuseWith(Cat("a ", type));
  return type.is(TypeId::kString) ? CastTo(call[index], TypeId::kTimestamp) : call[index];
}

ExprPtr DatePart(Invocation& call) {
  const ExprPtr unit =
      UnitOf(call, {"year", "isoyear", "quarter", "month", "week", "day", "doy", "dow", "hour",
                    "minute", "second", "millisecond", "microsecond", "epoch"});
  if (unit->value.text() == "epoch") return Call("epoch", {TimeAt(call, 1)});
  return Call("date_part", {unit, TimeAt(call, 1)});
}

ExprPtr DateTrunc(Invocation& call) {
  return Call("date_trunc", {UnitOf(call, {"year", "quarter", "month", "week", "day", "hour",
                                           "minute", "second", "millisecond", "microsecond"}),
                             TimeAt(call, 1)});
}

ExprPtr FieldByName(Invocation& call) {
  ExprPtr value = call[0];
  for (size_t i = 1; i < call.args.size(); ++i) {
    value =
        Call(IsMap(call.type_of(value)) ? "map_extract_value" : "struct_extract", {value, call[i]});
  }
  return value;
}

ExprPtr StructOf(Invocation& call) {
  const bool has_names = call.function.name == "named_struct";
  Exprs values;
  std::vector<Field> fields;
  for (size_t i = has_names ? 1 : 0; i < call.args.size(); i += has_names ? 2 : 1) {
    values.push_back(call[i]);
    fields.push_back(
        {has_names ? call.ConstantAt(i - 1, TypeId::kString).text() : Cat('c', i), call.TypeAt(i)});
  }
  return CastTo(Call("row", values), StructType(fields));
}

ExprPtr TextsJoined(Invocation& call) {
  if (call.TypeAt(0).is(TypeId::kNested) || call.TypeAt(1).is(TypeId::kNested)) {
    call.RefuseWith("a list");
  }
  return Call("||", call.args);
}

std::function<ExprPtr(Invocation&)> AsStandard(std::string_view name) {
  return [name](Invocation& call) {
    Invocation standard = call;
    standard.function = {.name = name};
    standard.producer = Producer::kOther;
    return TranslateScalarCall(std::move(standard));
  };
}

}  // namespace

std::vector<FunctionMapping> DataFusionMappings() {
  constexpr size_t kAny = FunctionMapping::kAny;
  const auto same = [](Invocation& call) {
    return Call(std::string(call.function.name), call.args);
  };
  const auto in_one_type = [](const char* function) {
    return [function](Invocation& call) { return Call(function, InOneType(call.args, call)); };
  };
  return {
      {"like ilike", 3, 3, LikeWithEscape},
      {"regex_match regex_imatch regex_not_match regex_not_imatch regexp_like", 2, 2, RegexTest},
      {"regexp_replace", 3, 4, RegexReplaced},
      {"str_concat", 2, 2, TextsJoined},
      {"concat", 1, kAny, same},
      {"substring substr", 2, 3, SameAs("postgres_substring")},
      {"character_length", 1, 1, SameAs("length")},
      {"btrim", 1, 2, SameAs("trim")},
      {"split_part", 3, 3, SplitPart},
      {"translate", 3, 3, same},
      {"iszero", 1, 1, [](Invocation& call) { return Call("=", {call[0], IntLiteral(0)}); }},
      {"nanvl", 2, 2,
       [](Invocation& call) { return If(Call("isnan", {call[0]}), call[1], call[0]); }},
      {"ascii md5 cbrt cot", 1, 1, same},
      {"chr", 1, 1,
       [](Invocation& call) { return Call("chr", {CastTo(call[0], TypeId::kInt32)}); }},
      {"levenshtein gcd lcm", 2, 2, same},
      {"pi random now current_date", 0, 0, same},
      {"make_date", 3, 3, same},
      {"least", 1, kAny, in_one_type("least")},
      {"greatest", 1, kAny, in_one_type("greatest")},
      {"nvl", 2, 2, in_one_type("coalesce")},
      {"is_unknown", 1, 1, SameAs("is_null")},
      {"is_not_unknown", 1, 1, SameAs("is_not_null")},
      {"signum", 1, 1, AsStandard("sign")},
      {"logb", 1, 1, AsStandard("log10")},
      {"bitwise_shift_left", 2, 2, AsStandard("shift_left")},
      {"bitwise_shift_right", 2, 2, AsStandard("shift_right")},
      {"trunc", 1, 2,
       [](Invocation& call) {
         return Call("trunc", {call[0], call.args.size() == 2 ? call.As(call[1], TypeId::kInt32)
                                                              : IntLiteral(0)});
       }},
      {"date_part", 2, 2, DatePart},
      {"date_trunc", 2, 2, DateTrunc},
      {"get_field", 2, kAny, FieldByName},
      {"struct named_struct", 1, kAny, StructOf},
      {"make_array", 0, kAny, in_one_type("list_value")},
      {"array_element", 2, 2, SameAs("list_extract")},
      {"array_length", 1, 1, same}};
}

}  // namespace tammar::internal::substrait
