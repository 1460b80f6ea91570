// The functions that put a group's values together: array_agg and string_agg.
#include "expr/cast.h"
#include "ops/aggregate/function.h"
#include "ops/aggregate/lists.h"

namespace tammar::internal {
namespace {

Column FinishList(const FinalState& state) {
  return ListParts{state.columns[0], {state.offsets.begin(), state.offsets.end()}}.ToColumn(true);
}

Column FinishText(const FinalState& state) {
  const Value separator =
      state.call.args.size() < 2
          ? Value::String(",")
          : Value::At(Cast(ConstantArgument(state.call, 1), TypeId::kString), 0);
  if (separator.is_null()) return Column::Nulls(TypeId::kString, state.groups);
  const Column texts = Cast(state.columns[0], TypeId::kString);
  const auto result = Vector::Make(TypeId::kString, state.groups);
  std::string joined;
  for (size_t group = 0; group < state.groups; ++group) {
    joined.clear();
    bool has_values = false;
    for (size_t row = state.offsets[group]; row < state.offsets[group + 1]; ++row) {
      if (!texts.IsValid(row)) continue;
      if (std::exchange(has_values, true)) joined += separator.text();
      joined += texts.At<StringView>(row).view();
    }
    result->mutable_values<StringView>()[group] = result->heap().Copy(joined);
    if (!has_values) result->mutable_validity()[group] = 0;
  }
  return Column(result);
}

}  // namespace

std::vector<AggregateFunction> ConcatenationFunctions() {
  return {
      {.names = {"list", "array_agg"}, .finish = FinishList, .depends_on_order = true},
      {.names = {"string_agg", "group_concat", "listagg"},
       .finish = FinishText,
       .max_args = 2,
       .depends_on_order = true},
  };
}

}  // namespace tammar::internal
