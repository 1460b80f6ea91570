#include "ops/window/large_aggregate.h"

#include "ops/aggregate/aggregate.h"
#include "ops/window/frame_aggregate.h"
#include "ops/window/kept_values.h"
#include "ops/window/state_tree.h"

namespace tammar::internal {
namespace {

AggregateCall WithoutFilter(AggregateCall call) {
  call.filter = nullptr;
  return call;
}

// Holds a state for each block. A frame is its head, then whole blocks, then its tail, and only
// the blocks of heads and tails are read again.
class BlockStates {
 public:
  BlockStates(const AggregateCall& call, const LargePartition& partition)
      : run_(partition.context().run()),
        of_parts_({WithoutFilter(call)}, run_),
        of_frames_({WithoutFilter(call)}, run_) {
    StoreInputs(call, partition);
    const PagedRows& inputs = inputs_->values();
    std::vector<ColumnBuilder> states;
    for (size_t block = 0; block < inputs.size() / inputs.block_rows(); ++block) {
      const std::vector<Column> state =
          AggregateFrames(of_parts_, inputs.Block(block).columns, inputs.block_rows(),
                          {{0, inputs.block_rows()}}, run_);
      for (size_t i = 0; i < state.size(); ++i) {
        if (block == 0) states.emplace_back(state[i].type());
        states[i].Append(state[i]);
      }
    }
    for (ColumnBuilder& state : states) states_.emplace_back(state.Finish());
  }

  Column Compute(Frames frames) {
    inputs_->Renumber(frames);
    const IndicesPtr frame_of_row = DropRepeats(frames);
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
    AddParts(heads);
    if (!states_.empty()) {
      const IndicesPtr middle_of = DropRepeats(middles);
      Add(MergeFrames(of_parts_, states_, states_[0].size(), middles, run_), middle_of,
          *Indices::Sequence(0, frames.size()), frames.size());
    }
    AddParts(tails);
    const std::vector<Column> state = of_frames_.Export(0, frames.size());
    of_frames_.Clear();
    return of_frames_.Finish(state, frames.size())[0].Select(frame_of_row);
  }

 private:
  void StoreInputs(const AggregateCall& call, const LargePartition& partition) {
    const SchemaPtr input = partition.Block(0).schema;
    Evaluator evaluator(of_parts_.inputs(), *input);
    of_parts_.BindInputs(evaluator.types());
    of_frames_.BindInputs(evaluator.types());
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

  // Each part lies within a block.
  void AddParts(const Frames& parts) {
    const uint32_t rows = inputs_->values().block_rows();
    std::vector<uint32_t> blocks;
    blocks.reserve(parts.size());
    for (const Frame& part : parts) blocks.push_back(part.size() > 0 ? part.begin / rows : kNoRow);
    inputs_->values().VisitBlocks(
        blocks, [&](const Batch& block, std::span<const uint32_t> places) {
          const uint32_t first = blocks[places[0]] * rows;
          Frames within;
          within.reserve(places.size());
          for (const uint32_t i : places)
            within.push_back({parts[i].begin - first, parts[i].end - first});
          const IndicesPtr part_of = DropRepeats(within);
          Add(AggregateFrames(of_parts_, block.columns, block.rows, within, run_), part_of, places,
              parts.size());
        });
  }

  void Add(std::span<const Column> states, const IndicesPtr& rows, std::span<const uint32_t> frames,
           size_t frame_count) {
    of_frames_.Merge(SelectRows(states, rows), Assignment(frames, frame_count, false));
  }

  const RunContext& run_;
  Aggregator of_parts_;
  Aggregator of_frames_;
  std::optional<KeptValues> inputs_;
  std::vector<Column> states_;  // A row for each whole block.
};

// Loads the rows that some frames span. It takes frames until they are about as many as those rows,
// so that a row is loaded only a few times.
class LoadedFrames {
 public:
  LoadedFrames(const AggregateCall& call, const LargePartition& partition, StretchFrames frames_of)
      : partition_(partition),
        frames_of_(std::move(frames_of)),
        memory_(*partition.context().run().memory, partition.meter()) {
    const SchemaPtr input = partition.Block(0).schema;
    const NameSet used = ColumnsOf(AggregateRef(call));
    const std::vector names(used.begin(), used.end());
    columns_ = input->IndicesOf(names);
    schema_ = input->Select(names);
    aggregator_.emplace(call, *schema_, partition.context().run());
  }

  Column Compute(const Stretch& stretch) {
    if (stretch.first_row == first_row_ + results_.size()) ComputeFrom(stretch);
    return results_.Slice(stretch.first_row - first_row_, stretch.batch.rows);
  }

 private:
  void ComputeFrom(const Stretch& stretch) {
    results_ = {};
    first_row_ = stretch.first_row;
    const uint32_t block_rows = partition_.block_rows();
    Frames frames;
    Frame span{UINT32_MAX, 0};
    for (size_t block = first_row_ / block_rows;
         block < partition_.blocks() && (frames.empty() || frames.size() < span.size() / 2);
         ++block) {
      for (const Frame& frame :
           frames_of_(frames.empty() ? stretch : partition_.StretchAt(block))) {
        span = {std::min(span.begin, frame.begin), std::max(span.end, frame.end)};
        frames.push_back(frame);
      }
    }
    const uint32_t first = span.begin / block_rows * block_rows;
    for (Frame& frame : frames) frame = {frame.begin - first, frame.end - first};
    BatchBuilder rows(schema_);
    for (size_t block = first / block_rows; block * block_rows < span.end; ++block) {
      rows.Append(partition_.Block(block).Project(columns_, schema_));
    }
    memory_.Resize(rows.bytes());
    results_ = aggregator_->Compute(rows.Finish(), std::move(frames));
  }

  const LargePartition& partition_;
  StretchFrames frames_of_;
  Reservation memory_;
  std::vector<size_t> columns_;
  SchemaPtr schema_;
  std::optional<FrameAggregator> aggregator_;
  size_t first_row_ = 0;
  Column results_;
};

}  // namespace

StretchKernel AggregateWholePartition(const AggregateCall& call, const LargePartition& partition) {
  AggregateCall exact = call;
  if (call.function == "approx_quantile") exact.function = "quantile_disc";  // As in any window.
  const OperatorSpecPtr spec = AggregateSpec({{}, {{"value", std::move(exact)}}, kSingle});
  const std::unique_ptr<Operator> aggregation = spec->Open(partition.context(), partition.meter());
  VectorPtr value;
  for (size_t block = 0; !value;) {
    Batch out;
    if (aggregation->Pull(out) != Poll::kNeedsInput) {
      if (out.rows > 0) value = out.columns[0].Flat();
    } else if (block < partition.blocks()) {
      aggregation->Push(partition.Block(block++), 0);
    } else {
      aggregation->Finish(0);
    }
  }
  return [value](const Stretch& stretch) { return Column::Constant(value, stretch.batch.rows); };
}

StretchKernel AggregateLargeFrames(const AggregateCall& call, const LargePartition& partition,
                                   StretchFrames frames_of) {
  if (FunctionOf(call).from_ranks != nullptr ||
      Aggregator({call}, partition.context().run()).keeps_rows()) {
    const auto loaded = std::make_shared<LoadedFrames>(call, partition, std::move(frames_of));
    return [loaded](const Stretch& stretch) { return loaded->Compute(stretch); };
  }
  return [states = std::make_shared<BlockStates>(call, partition),
          frames_of = std::move(frames_of)](const Stretch& stretch) {
    return states->Compute(frames_of(stretch));
  };
}

}  // namespace tammar::internal
