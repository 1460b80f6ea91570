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

// Returns a number for each row that it shares with exactly the rows that have its keys.
std::vector<uint32_t> KeyNumbers(std::span<const Column> keys, const RunContext& run) {
  constexpr size_t kStep = 4096;
  const size_t rows = keys[0].size();
  GroupTable table(TypesOf(keys), run.settings.collide_hashes);
  std::vector<uint32_t> numbers;
  for (size_t first = 0; first < rows; first += kStep) {
    run.CheckCancelled();
    const size_t count = std::min(kStep, rows - first);
    const uint32_t* ids = table.Assign(SelectRows(keys, Indices::Sequence(first, count)));
    numbers.insert(numbers.end(), ids, ids + count);
  }
  return numbers;
}

// A row, and a range of frames that hold it.
struct RowInFrames {
  uint32_t row;
  Frame frames;
};

// Finds, for each row and segment, the frames that hold the row in that segment. The result is
// sorted by the first of those frames. The segments must move forward.
std::vector<RowInFrames> FramesOfRows(size_t rows, const FrameSegments& segments) {
  std::vector<RowInFrames> frame_ranges;
  for (const Frames& segment : segments) {
    const auto earlier = std::ssize(frame_ranges);
    Frame holding{};
    for (uint32_t row = 0; row < rows; ++row) {
      while (holding.begin < segment.size() && segment[holding.begin].end <= row) ++holding.begin;
      while (holding.end < segment.size() && segment[holding.end].begin <= row) ++holding.end;
      if (holding.begin < holding.end) frame_ranges.push_back({row, holding});
    }
    std::ranges::inplace_merge(frame_ranges, frame_ranges.begin() + earlier, {},
                               [](const RowInFrames& entry) { return entry.frames.begin; });
  }
  return frame_ranges;
}

// Chooses rows, and a range of frames for each, so that every frame gets each of its keys exactly
// once.
std::pair<IndicesPtr, Frames> OnePerKey(std::span<const Column> keys, const FrameSegments& segments,
                                        const RunContext& run) {
  const std::vector<uint32_t> numbers = KeyNumbers(keys, run);
  // By key: the end of the frames that already have it.
  std::vector<uint32_t> covered(numbers.size());
  std::vector<uint32_t> rows;
  Frames frame_ranges;
  for (const auto [row, frames] : FramesOfRows(numbers.size(), segments)) {
    uint32_t& end = covered[numbers[row]];
    if (frames.end <= end) continue;
    rows.push_back(row);
    frame_ranges.push_back({std::max(frames.begin, end), frames.end});
    end = frames.end;
  }
  return {Indices::Copy(rows), std::move(frame_ranges)};
}

// A sketch for each frame would cost more than the exact answer.
AggregateCall Exact(const AggregateCall& call) {
  const auto exact_form = FunctionOf(call).exact_form;
  return exact_form != nullptr ? exact_form(call) : call;
}

AggregateCall Unfiltered(AggregateCall call, bool is_distinct) {
  call.filter = nullptr;
  call.distinct = is_distinct;
  return call;
}

// Counts the different ones among the first `most` arguments, since equal ones are one input of an
// aggregator.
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

  SliceKernel Over(const LargePartition& partition) override {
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
      plain_aggregator_({Unfiltered(call_, false)}, run_),
      distinct_aggregator_({Unfiltered(call_, call_.distinct)}, run_),
      evaluator_(plain_aggregator_.inputs(), input) {
  plain_aggregator_.BindInputs(evaluator_.types());
  distinct_aggregator_.BindInputs(evaluator_.types());
  if (call_.filter) filter_.emplace(call_.filter, input);
}

Column FrameAggregator::Compute(Batch batch, FrameSegments frames) {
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

Column FrameAggregator::FromRanks(const Column& values, FrameSegments& frames) const {
  const IndicesPtr valid = KeepRows(frames, ValidRows(values));
  SlidingRanks ranks(values.Select(valid), frames, call_.distinct, run_);
  return function_.from_ranks(call_, ranks);
}

Column FrameAggregator::FromStates(std::span<const Column> inputs, size_t rows,
                                   const FrameSegments& frames) {
  const size_t count = frames[0].size();
  if (!call_.distinct || !function_.depends_on_duplicates ||
      !std::ranges::all_of(frames, MovesForward)) {
    return distinct_aggregator_.Finish(StatesOf(inputs, rows, frames), count)[0];
  }
  const size_t keys = DifferentArguments(call_, function_.row_args);
  const auto [chosen, frame_ranges] = OnePerKey(inputs.first(keys), frames, run_);
  return plain_aggregator_.Finish(
      AggregateByRow(plain_aggregator_, SelectRows(inputs, chosen), frame_ranges, count, run_),
      count)[0];
}

std::vector<Column> FrameAggregator::StatesOf(std::span<const Column> inputs, size_t rows,
                                              const FrameSegments& frames) {
  if (frames.size() == 1) {
    return AggregateFrames(distinct_aggregator_, inputs, rows, frames[0], run_);
  }
  std::vector<std::vector<Column>> states;
  for (Frames segment : frames) {
    const IndicesPtr segment_of = DropRepeats(segment);
    states.push_back(
        SelectRows(AggregateFrames(distinct_aggregator_, inputs, rows, segment, run_), segment_of));
  }
  const size_t count = frames[0].size();
  const IndicesPtr all = Indices::Sequence(0, count);
  for (const std::vector<Column>& state : states) {
    distinct_aggregator_.Merge(state, GroupAssignment(*all, count, false));
  }
  std::vector<Column> merged = distinct_aggregator_.Export(0, count);
  distinct_aggregator_.Clear();
  return merged;
}

WindowKernelPtr BindAggregate(const WindowBinding& binding) {
  return std::make_unique<FrameAggregate>(binding);
}

}  // namespace tammar::internal
