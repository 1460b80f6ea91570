// Aggregates as window functions.
#include "ops/window/frame_aggregate.h"

#include <algorithm>

#include "ops/aggregate/group_table.h"
#include "ops/window/kernel.h"
#include "ops/window/large_aggregate.h"
#include "ops/window/sliding_ranks.h"
#include "ops/window/state_tree.h"

namespace tammar::internal {
namespace {

bool MovesForward(const Frames& frames) {
  return std::ranges::is_sorted(frames, {}, &Frame::begin) &&
         std::ranges::is_sorted(frames, {}, &Frame::end);
}

// For each row, the frames in which no earlier row has its keys. The frames move forward.
Frames FirstOccurrences(std::span<const Column> keys, const Frames& frames, const RunContext& run) {
  constexpr size_t kStep = 4096;
  const size_t rows = keys[0].size();
  GroupTable table(TypesOf(keys), run.settings.collide_hashes);
  std::vector<uint32_t> covered;  // By key: the frames that begin at or before its latest row.
  Frames reaches(rows);
  Frame holding{};
  for (size_t first = 0; first < rows; first += kStep) {
    run.CheckCancelled();
    const size_t count = std::min(kStep, rows - first);
    const uint32_t* ids = table.Assign(SelectRows(keys, Indices::Sequence(first, count)));
    covered.resize(table.size());
    for (size_t row = first; row < first + count; ++row) {
      while (holding.begin < frames.size() && frames[holding.begin].end <= row) ++holding.begin;
      while (holding.end < frames.size() && frames[holding.end].begin <= row) ++holding.end;
      const uint32_t earlier = std::exchange(covered[ids[row - first]], holding.end);
      reaches[row] = {std::max(holding.begin, earlier), holding.end};
    }
  }
  return reaches;
}

// A sketch for each frame would cost more than the exact answer.
AggregateCall Exact(AggregateCall call) {
  if (call.function == "approx_count_distinct") {
    call.function = "count";
    call.distinct = true;
  }
  return call;
}

AggregateCall Unfiltered(AggregateCall call, bool is_distinct) {
  call.filter = nullptr;
  call.distinct = is_distinct;
  return call;
}

// Equal arguments are one input of an aggregator.
size_t DifferentArguments(const AggregateCall& call, size_t most) {
  const auto args = std::span(call.args).first(std::min(most, call.args.size()));
  size_t count = 0;
  for (size_t i = 0; i < args.size(); ++i) {
    const auto is_same = [&](const ExprPtr& earlier) { return *earlier == *args[i]; };
    if (std::ranges::none_of(args.first(i), is_same)) ++count;
  }
  return count;
}

class FrameAggregate final : public WindowKernel {
 public:
  explicit FrameAggregate(const WindowBinding& binding)
      : call_(Exact(binding.function.call)),
        finder_(binding.function.frame, binding.order, binding.input),
        aggregator_(binding.function.call, binding.input, binding.run) {}

  Column Compute(const Partitions& partitions) override {
    return aggregator_.Compute(partitions.batch, finder_.Find(partitions));
  }

  StretchKernel Over(const LargePartition& partition) override {
    if (finder_.IsWhole(partition)) return AggregateWholePartition(call_, partition);
    return AggregateLargeFrames(call_, partition, finder_.Over(partition));
  }

 private:
  AggregateCall call_;
  FrameFinder finder_;
  FrameAggregator aggregator_;
};

}  // namespace

FrameAggregator::FrameAggregator(const AggregateCall& call, const Schema& input,
                                 const RunContext& run)
    : call_(Exact(call)),
      function_(FunctionOf(call_)),
      run_(run),
      of_all_({Unfiltered(call_, false)}, run_),
      of_distinct_({Unfiltered(call_, call_.distinct)}, run_),
      evaluator_(of_all_.inputs(), input) {
  of_all_.BindInputs(evaluator_.types());
  of_distinct_.BindInputs(evaluator_.types());
  if (call_.filter) filter_.emplace(call_.filter, input);
}

Column FrameAggregator::Compute(Batch batch, Frames frames) {
  if (const IndicesPtr passed = filter_ ? filter_->Select(batch) : nullptr) {
    std::vector<uint8_t> is_kept(batch.rows);
    for (const uint32_t row : *passed) is_kept[row] = 1;
    batch = batch.Select(KeepRows(frames, is_kept));
  }
  const std::vector<Column> inputs = evaluator_.Evaluate(batch);
  const IndicesPtr frame_of_row = DropRepeats(frames);
  const Column results = function_.from_ranks != nullptr ? FromRanks(inputs[0], frames)
                                                         : FromStates(inputs, batch.rows, frames);
  return results.Select(frame_of_row);
}

Column FrameAggregator::FromRanks(const Column& values, Frames& frames) const {
  const IndicesPtr valid = KeepRows(frames, ValidRows(values));
  SlidingRanks ranks(values.Select(valid), frames, call_.distinct, run_);
  return function_.from_ranks(call_, ranks);
}

Column FrameAggregator::FromStates(std::span<const Column> inputs, size_t rows,
                                   const Frames& frames) {
  if (!call_.distinct || !function_.depends_on_duplicates || !MovesForward(frames)) {
    return of_distinct_.Finish(AggregateFrames(of_distinct_, inputs, rows, frames, run_),
                               frames.size())[0];
  }
  const size_t keys = DifferentArguments(call_, function_.row_args);
  const Frames reaches = FirstOccurrences(inputs.first(keys), frames, run_);
  return of_all_.Finish(AggregateReaches(of_all_, inputs, reaches, frames.size(), run_),
                        frames.size())[0];
}

WindowKernelPtr BindAggregate(const WindowBinding& binding) {
  return std::make_unique<FrameAggregate>(binding);
}

}  // namespace tammar::internal
