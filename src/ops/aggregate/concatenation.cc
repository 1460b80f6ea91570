// The functions that put a group's values together: array_agg and string_agg.
#include "ops/aggregate/concatenation.h"

#include "expr/cast.h"
#include "expr/text.h"
#include "ops/common/flat_lists.h"

namespace tammar::internal {
namespace {

Column FinishList(const FinalState& state) {
  return FlatLists{state.columns[0], {state.offsets.begin(), state.offsets.end()}}.ToColumn(true);
}

Value SeparatorOf(const AggregateCall& call) {
  if (call.args.size() < 2) return Value::String(",");
  return Value::At(Cast(ConstantArgument(call, 1), TypeId::kString), 0);
}

void CheckJoinedSizes(const FinalState& state, const Column& texts, size_t separator_bytes) {
  for (size_t group = 0; group < state.groups; ++group) {
    Int128 size = 0;
    for (size_t row = state.offsets[group]; row < state.offsets[group + 1]; ++row) {
      if (texts.IsValid(row)) size += texts.At<StringView>(row).size() + separator_bytes;
    }
    CheckTextSize(size - separator_bytes);
  }
}

Column FinishText(const FinalState& state) {
  const Value separator = SeparatorOf(state.call);
  if (separator.is_null()) return Column::Nulls(TypeId::kString, state.groups);
  const Column texts = Cast(state.columns[0], TypeId::kString);
  CheckJoinedSizes(state, texts, separator.text().size());
  const auto result = Vector::Make(TypeId::kString, state.groups);
  std::string joined;
  for (size_t group = 0; group < state.groups; ++group) {
    joined.clear();
    bool has_values = false;
    for (size_t row = state.offsets[group]; row < state.offsets[group + 1]; ++row) {
      if (!texts.IsValid(row)) continue;
      if (has_values) joined += separator.text();
      has_values = true;
      joined += texts.At<StringView>(row).view();
    }
    result->mutable_values<StringView>()[group] = result->heap().Copy(joined);
    if (!has_values) result->mutable_validity()[group] = 0;
  }
  return Column(result);
}

}  // namespace

std::optional<JoinedSizes> JoinedSizes::For(const AggregateCall& call) {
  if (FunctionOf(call).finish != FinishText || call.distinct) return std::nullopt;
  const Value separator = SeparatorOf(call);
  if (separator.is_null()) return std::nullopt;
  return JoinedSizes(separator.text().size());
}

void JoinedSizes::Add(const Column& values, const Column* filter, const GroupAssignment& rows) {
  if (!values.type().is(TypeId::kString)) return;
  if (filter != nullptr && !filter->type().is(TypeId::kBool)) return;
  for (size_t row = 0; row < values.size(); ++row) {
    const size_t bytes = values.At<StringView>(row).size();
    if (bytes < kShortestCounted || !values.IsValid(row)) continue;
    if (filter != nullptr && (!filter->IsValid(row) || filter->At<uint8_t>(row) == 0)) continue;
    const size_t group = rows.ids[row];
    if (sizes_.size() <= group) sizes_.resize(rows.groups);
    CheckTextSize(Int128{sizes_[group]} + bytes);
    sizes_[group] += bytes + separator_bytes_;
  }
}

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
