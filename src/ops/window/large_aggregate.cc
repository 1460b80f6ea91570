#include "ops/window/large_aggregate.h"

#include "ops/aggregate/aggregate.h"
#include "ops/window/frame_aggregate.h"
#include "ops/window/kept_values.h"
#include "ops/window/loaded_frames.h"
#include "ops/window/state_tree.h"

namespace tammar::internal {
namespace {

AggregateCall WithoutFilter(AggregateCall call) {
  call.filter = nullptr;
  return call;
}

// Holds a state for each block. A frame consists of a head, whole blocks and a tail, and only the
// blocks of heads and tails are read again.
class BlockStates {
 public:
  BlockStates(const AggregateCall& call, const LargePartition& partition)
      : run_(partition.context().run()),
        range_aggregator_({WithoutFilter(call)}, run_),
        frame_aggregator_({WithoutFilter(call)}, run_) {
    StoreInputs(call, partition);
    const PagedRows& inputs = inputs_->values();
    std::vector<ColumnBuilder> states;
    for (size_t block = 0; block < inputs.size() / inputs.block_rows(); ++block) {
      const std::vector<Column> state =
          AggregateFrames(range_aggregator_, inputs.Block(block).columns, inputs.block_rows(),
                          {{0, inputs.block_rows()}}, run_);
      for (size_t i = 0; i < state.size(); ++i) {
        if (block == 0) states.emplace_back(state[i].type());
        states[i].Append(state[i]);
      }
    }
    for (ColumnBuilder& state : states) states_.emplace_back(state.Finish());
  }

  Column Compute(FrameSegments frames) {
    inputs_->Renumber(frames);
    const IndicesPtr frame_of_row = DropRepeats(frames);
    for (const Frames& segment : frames) AddFrames(segment);
    const size_t count = frames[0].size();
    const std::vector<Column> state = frame_aggregator_.Export(0, count);
    frame_aggregator_.Clear();
    return frame_aggregator_.Finish(state, count)[0].Select(frame_of_row);
  }

 private:
  void AddFrames(const Frames& frames) {
    const uint32_t rows = inputs_->values().block_rows();
    Frames heads = frames;
    Frames middles(frames.size());
    Frames tails(frames.size());
    for (size_t i = 0; i < frames.size(); ++i) {
      const Frame blocks{(frames[i].begin + rows - 1) / rows, frames[i].end / rows};
      if (blocks.begin > blocks.end) continue;
      heads[i].end = blocks.begin * rows;
      middles[i] = blocks;
      tails[i] = {blocks.end * rows, frames[i].end};
    }
    AddWithinBlocks(heads);
    if (!states_.empty()) {
      const IndicesPtr middle_of = DropRepeats(middles);
      Add(MergeFrames(range_aggregator_, states_, states_[0].size(), middles, run_), middle_of,
          *Indices::Sequence(0, frames.size()), frames.size());
    }
    AddWithinBlocks(tails);
  }

  void StoreInputs(const AggregateCall& call, const LargePartition& partition) {
    const SchemaPtr input = partition.Block(0).schema;
    Evaluator evaluator(range_aggregator_.inputs(), *input);
    range_aggregator_.BindInputs(evaluator.types());
    frame_aggregator_.BindInputs(evaluator.types());
    std::vector<Field> fields;
    for (const Type& type : evaluator.types()) fields.push_back({Cat(fields.size()), type});
    const SchemaPtr schema = MakeSchema(std::move(fields));
    std::optional<Predicate> filter;
    if (call.filter) filter.emplace(call.filter, *input);
    inputs_.emplace(partition, [&](const Batch& block) {
      const IndicesPtr passed = filter ? filter->Select(block) : nullptr;
      const Batch rows = passed ? block.Select(passed) : block;
      return std::pair(Batch{schema, evaluator.Evaluate(rows), rows.rows}, passed);
    });
  }

  // Adds one range of rows to each frame. Each range lies within one block.
  void AddWithinBlocks(const Frames& ranges) {
    const uint32_t rows = inputs_->values().block_rows();
    std::vector<uint32_t> blocks;
    blocks.reserve(ranges.size());
    for (const Frame& range : ranges) {
      blocks.push_back(range.size() > 0 ? range.begin / rows : kNoRow);
    }
    inputs_->values().VisitBlocks(
        blocks, [&](const Batch& block, std::span<const uint32_t> places) {
          const uint32_t first = blocks[places[0]] * rows;
          Frames within;
          within.reserve(places.size());
          for (const uint32_t i : places) {
            within.push_back({ranges[i].begin - first, ranges[i].end - first});
          }
          const IndicesPtr range_of = DropRepeats(within);
          Add(AggregateFrames(range_aggregator_, block.columns, block.rows, within, run_), range_of,
              places, ranges.size());
        });
  }

  void Add(std::span<const Column> states, const IndicesPtr& rows, std::span<const uint32_t> frames,
           size_t frame_count) {
    frame_aggregator_.Merge(SelectRows(states, rows), GroupAssignment(frames, frame_count, false));
  }

  const RunContext& run_;
  Aggregator range_aggregator_;
  Aggregator frame_aggregator_;
  std::optional<KeptValues> inputs_;
  std::vector<Column> states_;  // A row for each whole block.
};

}  // namespace

SliceKernel AggregateWholePartition(const AggregateCall& call, const LargePartition& partition) {
  const OperatorSpecPtr spec = AggregateSpec({{}, {{"value", call}}, kSingle});
  const std::unique_ptr<Operator> aggregation = spec->Open(partition.context(), partition.meter());
  VectorPtr value;
  for (size_t block = 0; !value;) {
    Batch out;
    if (aggregation->Pull(out) != Poll::kNeedsInput) {
      if (out.rows > 0) value = out.columns[0].Flat();
    } else if (block < partition.blocks()) {
      aggregation->Push(partition.Block(block), 0);
      ++block;
    } else {
      aggregation->Finish(0);
    }
  }
  return [value](const PartitionSlice& slice) { return Column::Constant(value, slice.batch.rows); };
}

SliceKernel AggregateLargeFrames(const AggregateCall& call, const LargePartition& partition,
                                 SliceFrames frames_of) {
  if (FunctionOf(call).from_ranks != nullptr ||
      Aggregator({call}, partition.context().run()).keeps_rows()) {
    const auto bind = [&](const Schema& loaded) -> FrameFunction {
      return
          [aggregator = std::make_shared<FrameAggregator>(call, loaded, partition.context().run())](
              Batch rows, FrameSegments frames, uint32_t /*first_row*/) {
            return aggregator->Compute(std::move(rows), std::move(frames));
          };
    };
    return OverLoadedFrames({ColumnsOf(AggregateRef(call)), false, bind}, partition,
                            std::move(frames_of));
  }
  return [states = std::make_shared<BlockStates>(call, partition),
          frames_of = std::move(frames_of)](const PartitionSlice& slice) {
    return states->Compute(frames_of(slice));
  };
}

}  // namespace tammar::internal
