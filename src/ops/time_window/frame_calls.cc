#include "ops/time_window/frame_calls.h"

#include <algorithm>

#include "core/builder.h"
#include "ops/aggregate/live_keys.h"
#include "ops/window/state_tree.h"

namespace tammar::internal {

FrameCalls::Entry::Entry(const AggregateCall& call, const Schema& input, const RunContext& run)
    : aggregator({call}, run), inputs(aggregator.inputs(), input), from_rows(call, input, run) {
  aggregator.BindInputs(inputs.types());
  scans = ScansOf(call, inputs.types().empty() ? TypeId::kNull : inputs.types()[0]);
  state_type = aggregator.Export(0, 0)[0].type();
  aggregator.Clear();
}

FrameCalls::FrameCalls(const std::vector<AggregateCall>& calls, const Schema& input,
                       const RunContext& run)
    : run_(run) {
  for (const AggregateCall& call : calls) {
    entries_.push_back(std::make_unique<Entry>(call, input, run));
    // A sketch for each row would cost more than the rows.
    if (entries_.back()->aggregator.keeps_rows() || FunctionOf(call).exact_form != nullptr) {
      can_carry_ = false;
    }
  }
}

std::vector<Column> FrameCalls::Compute(const Batch& arguments, const TimedRows& rows,
                                        const Chains& chains, const Carry* carry) {
  std::vector<Column> results;
  std::vector<Shared> known;
  std::optional<Ranges> ranges;
  for (const auto& entry : entries_) {
    std::vector<Column> state;
    if (entry->scans.empty()) {
      if (!ranges) ranges = ToRanges(arguments, rows, chains);
      const auto& [sorted, frames, of_frame] = *ranges;
      if (carry == nullptr) {
        results.push_back(entry->from_rows.Compute(sorted, {frames}).Select(of_frame));
        continue;
      }
      const std::vector<Column> inputs = entry->inputs.Evaluate(sorted);
      for (const Column& column :
           AggregateFrames(entry->aggregator, inputs, sorted.rows, frames, run_)) {
        state.emplace_back(column.Select(of_frame).Flat());
      }
    } else {
      state = Scanned(*entry, arguments, chains, known);
    }
    if (carry != nullptr) Continue(*entry, *carry, chains.frames(), state);
    results.push_back(entry->aggregator.Finish(state, chains.frames())[0]);
  }
  return results;
}

FrameCalls::Ranges FrameCalls::ToRanges(const Batch& arguments, const TimedRows& rows,
                                        const Chains& chains) {
  const IndicesPtr order = RowsByKey(rows.keys, rows.key_count).rows;
  std::vector<uint32_t> places(order->size());
  for (uint32_t place = 0; place < places.size(); ++place) places[(*order)[place]] = place;
  const Column sizes = ScanFrames(ScanKind::kCount, nullptr, chains, TypeId::kInt64, scratch_)[0];
  const auto of_frame = Indices::Make(chains.frames());
  Frames frames;
  frames.reserve(chains.frames());
  for (const uint32_t row : *order) {
    if (row < chains.first_framed) continue;
    const uint32_t frame = row - chains.first_framed;
    const uint32_t newest = chains.newest[frame];
    const uint32_t end = places[newest != chains.none ? newest : row] + 1;
    of_frame->data()[frame] = frames.size();
    frames.push_back({end - static_cast<uint32_t>(sizes.At<int64_t>(frame)), end});
  }
  return {arguments.Select(order).Compact(), std::move(frames), of_frame};
}

std::vector<Column> FrameCalls::Scanned(Entry& entry, const Batch& arguments, const Chains& chains,
                                        std::vector<Shared>& known) {
  if (entry.aggregator.inputs().empty()) {
    return ScanFrames(ScanKind::kCount, nullptr, chains, entry.state_type, scratch_);
  }
  const ExprPtr& argument = entry.aggregator.inputs()[0];
  auto shared =
      std::ranges::find_if(known, [&](const Shared& one) { return *one.argument == *argument; });
  if (shared == known.end()) {
    shared = known.insert(shared, {argument, entry.inputs.Evaluate(arguments)[0].Flat()});
  }
  std::vector<Column> state;
  for (const ScanKind kind : entry.scans) {
    std::vector<Column>& columns = shared->states[kind];
    if (columns.empty()) {
      columns = ScanFrames(kind, shared->values.get(), chains, entry.state_type, scratch_);
    }
    state.insert(state.end(), columns.begin(), columns.end());
  }
  return state;
}

void FrameCalls::Continue(Entry& entry, const Carry& carry, size_t frames,
                          std::vector<Column>& state) {
  if (!carry.from.empty()) {
    entry.aggregator.Merge(SelectRows(entry.carried, Indices::Copy(carry.from)),
                           GroupAssignment(carry.to, frames, false));
    entry.aggregator.Merge(state, GroupAssignment(*Indices::Sequence(0, frames), frames, false));
    state = entry.aggregator.Export(0, frames);
    entry.aggregator.Clear();
  }
  entry.carried.clear();
  for (const Column& column : state) {
    ColumnBuilder kept(column.type());
    kept.Append(column, carry.kept);
    entry.carried.emplace_back(kept.Finish());
  }
}

size_t FrameCalls::carried_bytes() const {
  size_t bytes = 0;
  for (const auto& entry : entries_) {
    for (const Column& column : entry->carried) bytes += column.Bytes();
  }
  return bytes;
}

}  // namespace tammar::internal
