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

// For each row, a number that it shares with the rows that have its keys.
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

// A row, and some frames that hold it.
struct Reach {
  uint32_t row;
  Frame frames;
};

// Where each row lies in each part, by the first frame. The parts move forward.
std::vector<Reach> ReachesOf(size_t rows, const FrameParts& parts) {
  std::vector<Reach> reaches;
  for (const Frames& part : parts) {
    const auto earlier = std::ssize(reaches);
    Frame holding{};
    for (uint32_t row = 0; row < rows; ++row) {
      while (holding.begin < part.size() && part[holding.begin].end <= row) ++holding.begin;
      while (holding.end < part.size() && part[holding.end].begin <= row) ++holding.end;
      if (holding.begin < holding.end) reaches.push_back({row, holding});
    }
    std::ranges::inplace_merge(reaches, reaches.begin() + earlier, {},
                               [](const Reach& reach) { return reach.frames.begin; });
  }
  return reaches;
}

// Picks rows, and frames for each, so that a frame gets each of its keys once.
std::pair<IndicesPtr, Frames> OnePerKey(std::span<const Column> keys, const FrameParts& parts,
                                        const RunContext& run) {
  const std::vector<uint32_t> numbers = KeyNumbers(keys, run);
  std::vector<uint32_t> covered(numbers.size());  // By key: the end of the frames that have it.
  std::vector<uint32_t> rows;
  Frames reaches;
  for (const auto [row, frames] : ReachesOf(numbers.size(), parts)) {
    uint32_t& end = covered[numbers[row]];
    if (frames.end <= end) continue;
    rows.push_back(row);
    reaches.push_back({std::max(frames.begin, end), frames.end});
    end = frames.end;
  }
  return {Indices::Copy(rows), std::move(reaches)};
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

Column FrameAggregator::Compute(Batch batch, FrameParts frames) {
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

Column FrameAggregator::FromRanks(const Column& values, FrameParts& frames) const {
  const IndicesPtr valid = KeepRows(frames, ValidRows(values));
  SlidingRanks ranks(values.Select(valid), frames, call_.distinct, run_);
  return function_.from_ranks(call_, ranks);
}

Column FrameAggregator::FromStates(std::span<const Column> inputs, size_t rows,
                                   const FrameParts& frames) {
  const size_t count = frames[0].size();
  if (!call_.distinct || !function_.depends_on_duplicates ||
      !std::ranges::all_of(frames, MovesForward)) {
    return of_distinct_.Finish(StatesOf(inputs, rows, frames), count)[0];
  }
  const size_t keys = DifferentArguments(call_, function_.row_args);
  const auto [picked, reaches] = OnePerKey(inputs.first(keys), frames, run_);
  return of_all_.Finish(AggregateReaches(of_all_, SelectRows(inputs, picked), reaches, count, run_),
                        count)[0];
}

std::vector<Column> FrameAggregator::StatesOf(std::span<const Column> inputs, size_t rows,
                                              const FrameParts& frames) {
  if (frames.size() == 1) return AggregateFrames(of_distinct_, inputs, rows, frames[0], run_);
  std::vector<std::vector<Column>> states;
  for (Frames part : frames) {
    const IndicesPtr part_of = DropRepeats(part);
    states.push_back(SelectRows(AggregateFrames(of_distinct_, inputs, rows, part, run_), part_of));
  }
  const size_t count = frames[0].size();
  const IndicesPtr all = Indices::Sequence(0, count);
  for (const std::vector<Column>& state : states)
    of_distinct_.Merge(state, Assignment(*all, count, false));
  std::vector<Column> merged = of_distinct_.Export(0, count);
  of_distinct_.Clear();
  return merged;
}

WindowKernelPtr BindAggregate(const WindowBinding& binding) {
  return std::make_unique<FrameAggregate>(binding);
}

}  // namespace tammar::internal
