#include "ops/aggregate/aggregator.h"

#include <algorithm>

#include "core/comparable.h"
#include "expr/evaluator.h"
#include "expr/print.h"
#include "ops/aggregate/aggregate.h"
#include "ops/aggregate/row_collector.h"
#include "ops/aggregate/user_accumulator.h"
#include "ops/common/flat_lists.h"
#include "ops/sort/sort_rows.h"

namespace tammar::internal {
namespace {

// Runs a function's accumulators over rows that were kept. `ids` has the group of each row.
std::vector<Column> Accumulate(const AggregateCall& call, std::span<const Column> args,
                               const Indices& ids, size_t groups, const RunContext& run) {
  constexpr size_t kStep = size_t{1} << 16;
  std::vector<Column> state;
  for (const AccumulatorKind* kind : FunctionOf(call).accumulators) {
    const AccumulatorPtr accumulator =
        call.code ? MakeUserAccumulator(*call.code, run) : kind->make(TypesOf(args));
    accumulator->Resize(groups);
    for (size_t first = 0; first < ids.size(); first += kStep) {
      run.CheckCancelled();
      const size_t count = std::min(kStep, ids.size() - first);
      std::vector<Column> slices;
      for (const Column& arg : args) slices.push_back(arg.Slice(first, count));
      Feed(*accumulator, false, slices, kind->skip, nullptr,
           GroupAssignment({ids.data() + first, count}, groups, false));
    }
    accumulator->Export(0, groups, state);
  }
  return state;
}

}  // namespace

void FailForeignState() {
  Fail(Fault::kQuery,
       "an aggregation that takes state needs the unchanged output of a partial one ",
       "with the same keys and aggregates");
}

Aggregator::Aggregator(const std::vector<AggregateCall>& calls, const RunContext& run) : run_(run) {
  for (const AggregateCall& call : calls) AddCall(call);
}

void Aggregator::AddCall(const AggregateCall& call) {
  const AggregateFunction& function = FunctionOf(call);
  const auto order = std::span(call.order).first(function.depends_on_order ? call.order.size() : 0);
  const bool is_distinct = call.distinct && function.depends_on_duplicates;
  std::vector<size_t> inputs;
  for (size_t i = 0; i < std::min(call.args.size(), function.row_args); ++i) {
    inputs.push_back(AddInput(call.args[i]));
  }
  if (!function.constant_input.is_null()) {
    inputs.push_back(AddInput(Literal(function.constant_input)));
  }
  std::optional<size_t> filter;
  if (call.filter) filter = AddInput(call.filter);

  std::vector<size_t> slots;
  if (is_distinct || !order.empty() || function.accumulators.empty()) {
    const size_t distinct_inputs = is_distinct ? inputs.size() : 0;
    for (const SortKey& key : order) inputs.push_back(AddInput(key.expr));
    const bool counts = function.counts_values && !is_distinct;
    slots.push_back(AddSlot({nullptr, inputs, filter, distinct_inputs, counts}));
  } else {
    for (const auto* kind : function.accumulators) {
      slots.push_back(AddSlot({kind, inputs, filter, 0, false, call.code.get()}));
    }
  }
  entries_.push_back({call, order.size(), &function, std::move(slots), JoinedSizes::For(call)});
}

size_t Aggregator::AddInput(const ExprPtr& expr) {
  const auto same = std::ranges::find_if(inputs_, [&](const ExprPtr& e) { return *e == *expr; });
  if (same != inputs_.end()) return same - inputs_.begin();
  inputs_.push_back(expr);
  return inputs_.size() - 1;
}

size_t Aggregator::AddSlot(Slot slot) {
  const auto same = std::ranges::find_if(slots_, [&](const Slot& other) {
    return other.kind == slot.kind && other.inputs == slot.inputs && other.filter == slot.filter &&
           other.distinct_inputs == slot.distinct_inputs && other.counts == slot.counts &&
           other.code == slot.code;
  });
  if (same != slots_.end()) return same - slots_.begin();
  slots_.push_back(std::move(slot));
  return slots_.size() - 1;
}

void Aggregator::CheckTypes(const Entry& entry, std::span<const Type> types) const {
  const auto check = [&](size_t input, bool (*accepts)(const Type&)) {
    if (accepts == nullptr || types[input].is(TypeId::kNull) || accepts(types[input])) return;
    Fail(Fault::kQuery, "cannot compute ", ToSql(entry.call), ": ", ToSql(inputs_[input]),
         " has the type ", types[input]);
  };
  const Slot& slot = slots_[entry.slots[0]];
  for (size_t i = 0; i + entry.sort_keys < slot.inputs.size(); ++i) {
    check(slot.inputs[i], entry.function->accepts);
  }
  if (slot.filter) check(*slot.filter, IsBoolean);
}

void Aggregator::BindInputs(std::span<const Type> types) {
  for (const Entry& entry : entries_) CheckTypes(entry, types);
  size_t next = 0;
  for (Slot& slot : slots_) {
    for (const size_t input : slot.inputs) slot.types.push_back(types[input]);
    next = Allocate(slot, next);
  }
}

void Aggregator::BindState(std::span<const Type> types) {
  size_t next = 0;
  for (Slot& slot : slots_) {
    const bool borrows_types = slot.kind != nullptr && !slot.kind->tells_types;
    if (borrows_types) {
      const auto uses_it = [&](const Entry& entry) {
        return std::ranges::count(entry.slots, &slot - slots_.data()) > 0;
      };
      slot.types = slots_[std::ranges::find_if(entries_, uses_it)->slots[0]].types;
    }
    const size_t typed_columns = borrows_types || slot.code != nullptr ? 0 : slot.inputs.size();
    if (next + typed_columns > types.size()) FailForeignState();
    for (const Type& type : types.subspan(next, typed_columns)) {
      if (slot.kind == nullptr && !IsList(type)) FailForeignState();
      slot.types.push_back(slot.kind != nullptr ? type : ElementType(type));
    }
    next = Allocate(slot, next);
  }
  if (!std::ranges::equal(TypesOf(Export(0, 0)), types)) FailForeignState();
  Clear();
}

AccumulatorPtr Aggregator::MakeAccumulator(const Slot& slot) const {
  if (slot.code != nullptr) return MakeUserAccumulator(*slot.code, run_);
  if (slot.kind != nullptr) return slot.kind->make(slot.types);
  if (slot.counts) return MakeValueCounter(slot.types[0], run_.settings.collide_hashes);
  return MakeRowCollector(slot.types, slot.distinct_inputs, run_.settings.collide_hashes);
}

size_t Aggregator::Allocate(Slot& slot, size_t first_state) {
  std::vector<Column> state;
  MakeAccumulator(slot)->Export(0, 0, state);
  slot.first_state = first_state;
  slot.state_width = state.size();
  slot.accumulator = MakeAccumulator(slot);
  return first_state + state.size();
}

void Aggregator::Update(std::span<const Column> inputs, const GroupAssignment& rows) {
  for (Entry& entry : entries_) {
    if (!entry.joined_sizes) continue;
    const Slot& slot = slots_[entry.slots[0]];
    entry.joined_sizes->Add(inputs[slot.inputs[0]], slot.filter ? &inputs[*slot.filter] : nullptr,
                            rows);
  }
  std::vector<Column> args;
  for (Slot& slot : slots_) {
    args.clear();
    for (const size_t input : slot.inputs) args.push_back(inputs[input]);
    Feed(*slot.accumulator, false, args, slot.skip(), slot.filter ? &inputs[*slot.filter] : nullptr,
         rows);
  }
}

void Aggregator::Merge(std::span<const Column> state, const GroupAssignment& rows) {
  for (Slot& slot : slots_) {
    Feed(*slot.accumulator, true, state.subspan(slot.first_state, slot.state_width), slot.skip(),
         nullptr, rows);
  }
}

std::vector<Column> Aggregator::Export(size_t first, size_t count) {
  std::vector<Column> state;
  for (Slot& slot : slots_) {
    slot.accumulator->Resize(first + count);
    slot.accumulator->Export(first, count, state);
  }
  return state;
}

std::vector<Column> Aggregator::Finish(std::span<const Column> state, size_t groups) const {
  std::vector<Column> results;
  for (const Entry& entry : entries_) {
    std::vector<Column> own;
    for (const size_t index : entry.slots) {
      const auto columns = state.subspan(slots_[index].first_state, slots_[index].state_width);
      own.insert(own.end(), columns.begin(), columns.end());
    }
    results.push_back(slots_[entry.slots[0]].kind == nullptr
                          ? FinishCollected(entry, own, groups)
                          : entry.function->finish({entry.call, groups, own, {}, run_}));
  }
  return results;
}

Column Aggregator::FinishCollected(const Entry& entry, std::span<const Column> state,
                                   size_t groups) const {
  std::vector<Column> args;
  FlatLists lists;
  for (const Column& column : state) {
    lists = FlatLists::Of(column);
    args.push_back(lists.values);
  }
  if (const std::vector<SortKey>& order = entry.call.order; entry.sort_keys > 0) {
    std::vector<Column> keys;
    for (const Column& key : std::span(args).last(order.size())) {
      keys.push_back(ComparableForm(key));
    }
    args.resize(args.size() - order.size());
    args = SelectRows(args, SortSegments(keys, OrdersOf(order), lists.offsets, run_));
  }
  const AggregateFunction& function = *entry.function;
  if (!function.accumulators.empty()) {
    args = Accumulate(entry.call, args, *lists.ParentIndices(), groups, run_);
  }
  return function.finish({entry.call, groups, args, lists.offsets, run_});
}

void Aggregator::Clear() {
  for (Slot& slot : slots_) slot.accumulator = MakeAccumulator(slot);
  for (Entry& entry : entries_) {
    if (entry.joined_sizes) entry.joined_sizes->Clear();
  }
}

size_t Aggregator::bytes() const {
  size_t bytes = 0;
  for (const Slot& slot : slots_) bytes += slot.accumulator->bytes();
  return bytes;
}

bool Aggregator::keeps_rows() const {
  return std::ranges::any_of(slots_, [](const Slot& slot) { return slot.kind == nullptr; });
}

std::optional<Aggregator::KeptRows> Aggregator::KeptRowsOf(size_t call) const {
  const Slot& slot = slots_[entries_[call].slots[0]];
  if (slot.kind != nullptr) return std::nullopt;
  return KeptRows{slot.first_state, slot.state_width, slot.distinct_inputs,
                  entries_[call].sort_keys};
}

Type TypeOf(const AggregateCall& call, const Schema& input) {
  const RunContext no_run({}, nullptr);
  Aggregator aggregator({call}, no_run);
  for (const SortKey& key : call.order) TypeOf(key.expr, input);
  std::vector<Type> types;
  for (const ExprPtr& expr : aggregator.inputs()) types.push_back(TypeOf(expr, input));
  if (std::ranges::count(types, TypeId::kUnknown, &Type::id) > 0) return TypeId::kUnknown;
  aggregator.BindInputs(types);
  return aggregator.Finish(aggregator.Export(0, 0), 0)[0].type();
}

}  // namespace tammar::internal
