// The standard's aggregates and window functions, and the usual ones of other tools.
#include "expr/evaluator.h"
#include "substrait/functions/functions.h"

namespace tammar::internal::substrait {
namespace {

// Collects the engine's aggregates that one measure needs. An exact mean needs a sum and a count.
class AggregateCollector {
 public:
  AggregateCollector(const AggregateCall& clauses, const AggregateTyper& type_of)
      : clauses_(clauses), type_of_(type_of) {}

  // Returns a reference to the column that will hold the aggregate's result.
  ExprPtr Add(std::string function, Exprs args) {
    AggregateCall call = clauses_;
    call.function = std::move(function);
    call.args = std::move(args);
    const std::string name = PrivateName(call.function);
    results_.push_back({name, type_of_(call)});
    calls_.push_back({name, std::move(call)});
    return ColumnRef(name);
  }

  Type TypeOfResult(const ExprPtr& value) const { return TypeOf(value, Schema(results_)); }
  const std::vector<NamedAggregate>& calls() const { return calls_; }

 private:
  const AggregateCall& clauses_;
  const AggregateTyper& type_of_;
  std::vector<NamedAggregate> calls_;
  std::vector<Field> results_;
};

struct AggregateMapping {
  std::string_view names;
  size_t min_args;
  size_t max_args;
  std::function<ExprPtr(Invocation&, AggregateCollector&)> make;
};

// Maps a call to the engine's aggregate `function`, which by default has the call's own name.
std::function<ExprPtr(Invocation&, AggregateCollector&)> SameAggregate(
    std::string_view function = "") {
  return [function](Invocation& call, AggregateCollector& collector) {
    return collector.Add(std::string(function.empty() ? call.function.name : function), call.args);
  };
}

ExprPtr Counted(Invocation& call, AggregateCollector& collector) {
  // The option is accepted and ignored, since no count gets near an overflow.
  ChooseOverflow(call);
  return collector.Add("count", call.args);
}

ExprPtr Total(Invocation& call, AggregateCollector& collector) {
  const Type item = call.TypeAt(0);
  ExprPtr total = collector.Add("sum", call.args);
  if (call.function.name == "sum0") total = Call("coalesce", {total, IntLiteral(0)});
  if (item.is(TypeId::kDecimal)) {
    call.Choose("overflow", {"ERROR", "SILENT"});
    return total;
  }
  const std::string_view overflow = ChooseOverflow(call);
  if (!collector.TypeOfResult(total).is_integer()) return total;
  if (call.stated.is_integer()) return Narrowed(total, call.stated, overflow);
  if (call.stated.is_numeric() || item.is(TypeId::kHugeInt)) return total;
  const bool is_unsigned = item.id() >= TypeId::kUInt8 && item.id() <= TypeId::kUInt64;
  return Narrowed(total, is_unsigned ? TypeId::kUInt64 : TypeId::kInt64, overflow);
}

// The mean is a double, unless the plan states an exact type. Then it is exact too, and truncated
// if that type is an integer.
ExprPtr Mean(Invocation& call, AggregateCollector& collector) {
  ChooseOverflow(call);
  const Type item = call.TypeAt(0);
  const Type& stated = call.stated;
  const bool is_whole = item.is_integer() && stated.is_integer();
  const bool is_decimal = item.is_numeric() && !item.is_float() && stated.is(TypeId::kDecimal);
  if (!is_whole && !is_decimal) return collector.Add("avg", call.args);
  const ExprPtr total = collector.Add("sum", call.args);
  const ExprPtr count = Call("nullif", {collector.Add("count", call.args), IntLiteral(0)});
  if (is_whole) return Call("//", {total, count});
  return Call("dialect_decimal", {TextLiteral("/"), total, count, Literal(Value::Null(stated))});
}

ExprPtr Product(Invocation& call, AggregateCollector& collector) {
  call.Choose("rounding", {"TIE_TO_EVEN"});
  ExprPtr product = Call("coalesce", {collector.Add("product", call.args), IntLiteral(1)});
  if (call.TypeAt(0).is_float()) {
    ChooseOverflow(call);
    return product;
  }
  call.Choose("overflow", {"ERROR", "SILENT"});
  if (!call.TypeAt(0).is_integer()) call.RefuseWith(Cat("a ", call.TypeAt(0)));
  // The engine's product multiplies doubles, which are exact for integers up to this limit.
  const ExprPtr limit = IntLiteral(int64_t{1} << 53, TypeId::kInt64);
  return CastTo(FailUnless(Call("<", {Call("abs", {product}), limit}), product,
                           "a product of integers is beyond 2^53"),
                TypeId::kInt64);
}

ExprPtr Variance(Invocation& call, AggregateCollector& collector) {
  call.Choose("rounding", {"TIE_TO_EVEN"});
  const bool is_sample = call.Choose("distribution", {"SAMPLE", "POPULATION"}) == "SAMPLE";
  return collector.Add(
      Cat(call.function.name.starts_with("std") ? "stddev" : "var", is_sample ? "_samp" : "_pop"),
      call.args);
}

ExprPtr Median(Invocation& call, AggregateCollector& collector) {
  // The exact median serves as an approximate one too.
  call.Choose("precision", {"EXACT", "APPROXIMATE"});
  ExprPtr median = collector.Add("median", call.args);
  if (!call.stated.is_integer()) {
    call.Choose("rounding", {"TIE_TO_EVEN"});
    return median;
  }
  Invocation rounding = call;
  rounding.function = {.name = "round"};
  rounding.args = {median};
  rounding.type_of = [&](const ExprPtr& value) { return collector.TypeOfResult(value); };
  call.options.clear();
  return TranslateScalarCall(std::move(rounding));
}

const std::vector<AggregateMapping>& AggregateMappings() {
  static const std::vector<AggregateMapping> kMappings = {
      {"count", 0, 1, Counted},
      {"sum sum0", 1, 1, Total},
      {"avg mean", 1, 1, Mean},
      {"product", 1, 1, Product},
      {"std_dev variance stddev var", 1, 1, Variance},
      {"median", 1, 1, Median},
      {"min max mode bool_and bool_or approx_count_distinct", 1, 1, SameAggregate()},
      {"string_agg", 2, 2, SameAggregate()},
      {"corr", 2, 2,
       [](Invocation& call, AggregateCollector& collector) {
         call.Choose("rounding", {"TIE_TO_EVEN"});
         return collector.Add("corr", call.args);
       }},
      {"any_value", 1, 1,
       [](Invocation& call, AggregateCollector& collector) {
         const bool ignores_nulls = call.Choose("ignore_nulls", {"TRUE", "FALSE"}) == "TRUE";
         return collector.Add(ignores_nulls ? "any_value" : "first", call.args);
       }},
      // The standard lacks the rest, but the tools that have them agree on what they mean.
      {"stddev_pop var_pop bit_and bit_or bit_xor array_agg", 1, 1, SameAggregate()},
      {"covar_samp covar_pop regr_count regr_avgx regr_avgy regr_sxx regr_sxy regr_syy", 2, 2,
       SameAggregate()},
      {"any", 1, 1, SameAggregate("bool_or")},
      {"all", 1, 1, SameAggregate("bool_and")},
      {"approx_distinct", 1, 1, SameAggregate("approx_count_distinct")},
      {"first_value", 1, 1, SameAggregate("first")},
      {"last_value", 1, 1, SameAggregate("last")}};
  return kMappings;
}

const std::vector<AggregateMapping>& WindowMappings() {
  static const std::vector<AggregateMapping> kMappings = {
      {"row_number rank dense_rank percent_rank cume_dist", 0, 0, SameAggregate()},
      {"ntile first_value last_value", 1, 1, SameAggregate()},
      {"nth_value", 2, 2,
       [](Invocation& call, AggregateCollector& collector) {
         // DataFusion would count a negative number from the end, so that is an error here.
         const ExprPtr is_position = Call(">", {call[1], IntLiteral(0)});
         return collector.Add(
             "nth_value", {call[0], FailUnless(is_position, call[1], "nth_value counts from 1")});
       }},
      {"lead lag", 1, 3, SameAggregate()}};
  return kMappings;
}

}  // namespace

Measure TranslateAggregateCall(Invocation call, const AggregateCall& clauses, bool is_window,
                               const AggregateTyper& type_of) {
  AggregateCollector collector(clauses, type_of);
  const AggregateMapping* entry = is_window ? FindMapping(WindowMappings(), call) : nullptr;
  if (entry == nullptr) entry = FindMapping(AggregateMappings(), call);
  const bool is_known = entry != nullptr && call.function.is_standard();
  if (!is_known && !call.function.is_own()) RefuseFunction(call);
  const ExprPtr value = is_known ? entry->make(call, collector) : SameAggregate()(call, collector);
  call.type_of = [&](const ExprPtr& result) { return collector.TypeOfResult(result); };
  return {collector.calls(), call.Finish(value)};
}

}  // namespace tammar::internal::substrait
