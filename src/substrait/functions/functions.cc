// Looks up a function's mapping. The mappings of logic, comparisons and lists are here too.
#include "substrait/functions/functions.h"

#include "expr/cast.h"

namespace tammar::internal::substrait {
namespace {

std::function<ExprPtr(Invocation&)> Comparing(std::string symbol) {
  return [symbol = std::move(symbol)](Invocation& call) {
    return Call(symbol, Comparable(call.args, call));
  };
}

std::function<ExprPtr(Invocation&)> TestingTruth(std::string test, bool truth) {
  return [test = std::move(test), truth](Invocation& call) {
    return Call(test, {call[0], BoolLiteral(truth)});
  };
}

ExprPtr Connective(Invocation& call) {
  const std::string name(call.function.name);
  if (call.args.empty()) return BoolLiteral(name == "and");
  return call.args.size() == 1 ? call[0] : Call(name, call.args);
}

ExprPtr ExtremeOrNull(Invocation& call) {
  Exprs nulls;
  for (const ExprPtr& arg : call.args) nulls.push_back(Call("is_null", {arg}));
  return If(Call("or", nulls), NullLiteral(),
            Call(std::string(call.function.name), InOneType(call.args, call)));
}

ExprPtr IndexIn(Invocation& call) {
  ExprPtr is_absent = Call("is_null", {call[0]});
  const bool finds_nan =
      call.Choose("nan_equality", {"NAN_IS_NAN", "NAN_IS_NOT_NAN"}) == "NAN_IS_NAN";
  if (!finds_nan && call.TypeAt(0).is_float()) {
    is_absent = Call("or", {is_absent, Call("isnan", {call[0]})});
  }
  const ExprPtr position = CastTo(Call("list_position", {call[1], call[0]}), TypeId::kInt64);
  return If(is_absent, NullLiteral(), Call("-", {position, IntLiteral(1)}));
}

ExprPtr SortedList(Invocation& call) {
  const std::string_view direction = call.Choose(
      "direction", {"ASC_NULLS_FIRST", "ASC_NULLS_LAST", "DESC_NULLS_FIRST", "DESC_NULLS_LAST"});
  return Call("list_sort",
              {call[0], TextLiteral(direction.starts_with("ASC") ? "ASC" : "DESC"),
               TextLiteral(direction.ends_with("FIRST") ? "NULLS FIRST" : "NULLS LAST")});
}

// Translates any_match and all_match. One item with the `decisive` result settles the outcome, as
// in a chain of ORs or ANDs.
ExprPtr Matching(const Invocation& call, bool decisive) {
  const ExprPtr results = Call("list_transform", call.args);
  const ExprPtr are_all_known = Call("=", {Call("list_count", {results}), Call("len", {results})});
  return Call("case",
              {Call("list_contains", {results, BoolLiteral(decisive)}), BoolLiteral(decisive),
               are_all_known, BoolLiteral(!decisive), NullLiteral()});
}

std::vector<FunctionMapping> StandardMappings() {
  constexpr size_t kAny = FunctionMapping::kAny;
  std::vector<FunctionMapping> all = {
      {"and or", 0, kAny, Connective},
      {"not", 1, 1, SameAs("not")},
      {"xor", 2, 2, SameAs("<>")},
      {"and_not", 2, 2, [](Invocation& call) { return Call("and", {call[0], Not(call[1])}); }},
      {"equal", 2, 2, Comparing("=")},
      {"not_equal", 2, 2, Comparing("<>")},
      {"lt", 2, 2, Comparing("<")},
      {"lte", 2, 2, Comparing("<=")},
      {"gt", 2, 2, Comparing(">")},
      {"gte", 2, 2, Comparing(">=")},
      {"is_distinct_from", 2, 2, Comparing("is_distinct_from")},
      {"is_not_distinct_from", 2, 2, Comparing("is_not_distinct_from")},
      {"between", 3, 3,
       [](Invocation& call) {
         return Call("and", {Call(">=", Comparable({call[0], call[1]}, call)),
                             Call("<=", Comparable({call[0], call[2]}, call))});
       }},
      {"is_true", 1, 1, TestingTruth("is_not_distinct_from", true)},
      {"is_false", 1, 1, TestingTruth("is_not_distinct_from", false)},
      {"is_not_true", 1, 1, TestingTruth("is_distinct_from", true)},
      {"is_not_false", 1, 1, TestingTruth("is_distinct_from", false)},
      {"is_null", 1, 1, SameAs("is_null")},
      {"is_not_null", 1, 1, SameAs("is_not_null")},
      {"is_nan", 1, 1, SameAs("isnan")},
      {"is_finite", 1, 1, SameAs("isfinite")},
      {"is_infinite", 1, 1, SameAs("isinf")},
      {"nullif", 2, 2, Comparing("nullif")},
      {"coalesce", 1, kAny,
       [](Invocation& call) { return Call("coalesce", InOneType(call.args, call)); }},
      {"least greatest", 2, kAny, ExtremeOrNull},
      {"least_skip_null", 1, kAny, SameAs("least")},
      {"greatest_skip_null", 1, kAny, SameAs("greatest")},
      {"index_in", 2, 2, IndexIn},
      {"transform", 2, 2, SameAs("list_transform")},
      {"filter", 2, 2, SameAs("list_filter")},
      {"cardinality", 1, 1, SameAs("array_length")},
      {"sort", 1, 1, SortedList},
      {"any_match", 2, 2, [](Invocation& call) { return Matching(call, true); }},
      {"all_match", 2, 2, [](Invocation& call) { return Matching(call, false); }}};
  for (const auto family : {NumberMappings, TextMappings, TimeMappings}) {
    std::ranges::move(family(), std::back_inserter(all));
  }
  return all;
}

}  // namespace

Exprs Comparable(Exprs values, const Invocation& call) {
  if (call.producer != Producer::kDataFusion) return values;
  // DataFusion reads 0.06 + 0.01 as doubles, and rounds that to 15 places if it meets a decimal.
  const auto is_decimal = [&](const ExprPtr& it) { return call.type_of(it).is(TypeId::kDecimal); };
  if (std::ranges::none_of(values, is_decimal)) return values;
  for (ExprPtr& value : values) {
    if (call.type_of(value).is(TypeId::kFloat64)) value = CastTo(value, Type::Decimal(30, 15));
  }
  return values;
}

Exprs InOneType(Exprs values, const Invocation& call) {
  values = Comparable(std::move(values), call);
  std::optional<Type> type = TypeId::kNull;
  for (size_t i = 0; type && i < values.size(); ++i) {
    type = CommonType(*type, call.type_of(values[i]));
  }
  for (size_t i = 0; type && i < values.size(); ++i) values[i] = call.As(values[i], *type);
  return values;
}

ExprPtr TranslateCast(const ExprPtr& value, const Type& from, const Type& to, bool gives_null,
                      Producer producer) {
  if (from == to) return value;
  // Substrait does not say what becomes of a fraction. SQL rounds it, and DataFusion drops it.
  const bool has_fraction = from.is_float() || from.is(TypeId::kDecimal);
  const bool truncates = producer == Producer::kDataFusion && has_fraction && to.is_integer();
  ExprPtr input = truncates ? Call("trunc", {value}) : value;
  // A plan cannot know a column's zone, so it means UTC.
  if (!from.zone().empty() && to.is(TypeId::kTimestamp)) {
    input = CastTo(input, Type::Timestamp(from.unit(), "UTC"));
  }
  return gives_null ? TryCastTo(input, to) : CastTo(input, to);
}

ExprPtr TranslateScalarCall(Invocation call) {
  if (call.function.is_own()) return call.Finish(Call(std::string(call.function.name), call.args));
  static const std::vector<FunctionMapping> kStandard = StandardMappings();
  static const std::vector<FunctionMapping> kDataFusion = DataFusionMappings();
  const FunctionMapping* mapping = nullptr;
  if (call.function.extension.empty() && call.producer == Producer::kDataFusion) {
    mapping = FindMapping(kDataFusion, call);
  }
  if (mapping == nullptr && call.function.is_standard()) mapping = FindMapping(kStandard, call);
  if (mapping == nullptr) RefuseFunction(call);
  const ExprPtr value = mapping->make(call);
  return call.Finish(value);
}

}  // namespace tammar::internal::substrait
