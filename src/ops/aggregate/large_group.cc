#include "ops/aggregate/large_group.h"

#include <numeric>

#include "core/comparable.h"
#include "ops/common/flat_lists.h"
#include "ops/sort/row_compare.h"

namespace tammar::internal {

std::unique_ptr<LargeGroup> LargeGroup::Find(const AggregateOptions& options,
                                             const Aggregator& aggregator, const Batch& state,
                                             ChannelContext& context, MemoryMeter& meter) {
  std::vector<size_t> sizes(state.rows);
  for (size_t call = 0; call < options.aggregates.size(); ++call) {
    const auto kept = aggregator.KeptRowsOf(call);
    if (!kept) continue;
    const FlatLists lists = FlatLists::Of(state.columns[options.keys.size() + kept->first_state]);
    for (size_t i = 0; i < state.rows; ++i) sizes[i] += lists.offsets[i + 1] - lists.offsets[i];
  }
  const auto largest = std::ranges::max_element(sizes);
  if (sizes.empty() || 2 * *largest < std::reduce(sizes.begin(), sizes.end())) return nullptr;
  return std::make_unique<LargeGroup>(options, state.Slice(largest - sizes.begin(), 1), context,
                                      meter);
}

LargeGroup::LargeGroup(const AggregateOptions& options, const Batch& group, ChannelContext& context,
                       MemoryMeter& meter)
    : key_count_(options.keys.size()), rest_(options, *group.schema, true, context.run()) {
  for (const Column& key : KeysOf(group)) {
    ColumnBuilder copy(key.type());
    copy.Append(key);
    key_.emplace_back(copy.Finish());
  }
  for (size_t call = 0; call < options.aggregates.size(); ++call) {
    const auto kept = rest_.aggregator().KeptRowsOf(call);
    if (!kept) continue;
    std::vector<Type> types;
    types.reserve(kept->state_width);
    for (size_t i = 0; i < kept->state_width; ++i) {
      types.push_back(ElementType(group.columns[key_count_ + kept->first_state + i].type()));
    }
    calls_.push_back({call, *kept,
                      std::make_unique<SpillingCall>(options.aggregates[call].call, *kept, types,
                                                     context, meter)});
  }
}

std::vector<Column> LargeGroup::KeysOf(const Batch& state) const {
  std::vector<Column> keys;
  keys.reserve(key_count_);
  for (size_t k = 0; k < key_count_; ++k) keys.push_back(ComparableForm(state.columns[k]));
  return keys;
}

Batch LargeGroup::Absorb(const Batch& state) {
  const std::vector<Column> keys = KeysOf(state);
  const std::vector<SortOrder> orders(key_count_);
  for (size_t row = 0; row < state.rows; ++row) {
    if (CompareRows(keys, row, key_, 0, orders) != 0) continue;
    Add(state.Slice(row, 1));
    const auto others = Indices::Sequence(0, state.rows - 1);
    for (size_t i = row; i < others->size(); ++i) ++others->data()[i];
    return state.Select(others);
  }
  return state;
}

void LargeGroup::Add(Batch group) {
  const std::vector<Column> given = group.columns;
  for (const Call& call : calls_) {
    std::vector<Column> values;
    for (size_t i = 0; i < call.columns.state_width; ++i) {
      const size_t column = key_count_ + call.columns.first_state + i;
      values.push_back(FlatLists::Of(given[column]).values);
      group.columns[column] = FlatLists{values.back().Slice(0, 0), {0, 0}}.ToColumn();
    }
    call.rows->Add(std::move(values));
  }
  rest_.AddState(group);
}

Batch LargeGroup::Finish() {
  Batch result = rest_.Finish(rest_.Drain(1));
  for (Call& call : calls_) {
    result.columns[key_count_ + call.number] = call.rows->Finish();
    call.rows.reset();
  }
  return result;
}

}  // namespace tammar::internal
