#include "ops/window/loaded_frames.h"

namespace tammar::internal {
namespace {

// Loads the rows that some frames span. It takes frames until they are about half as many as those
// rows, so that each row is loaded only a few times.
class LoadedFrames {
 public:
  LoadedFrames(const LoadedFunction& function, const LargePartition& partition,
               SliceFrames frames_of)
      : partition_(partition),
        frames_of_(std::move(frames_of)),
        reads_own_row_(function.reads_own_row),
        memory_(*partition.context().run().memory, partition.meter()) {
    const SchemaPtr input = partition.Block(0).schema;
    const std::vector names(function.columns.begin(), function.columns.end());
    columns_ = input->IndicesOf(names);
    schema_ = input->Select(names);
    compute_ = function.bind(*schema_);
  }

  Column Compute(const PartitionSlice& slice) {
    if (slice.first_row == first_row_ + results_.size()) ComputeFrom(slice);
    return results_.Slice(slice.first_row - first_row_, slice.batch.rows);
  }

 private:
  void ComputeFrom(const PartitionSlice& slice) {
    results_ = {};
    first_row_ = slice.first_row;
    const uint32_t block_rows = partition_.block_rows();
    FrameSegments frames;
    Frame span{UINT32_MAX, 0};
    Collect(slice, frames, span);
    for (size_t block = first_row_ / block_rows + 1;
         block < partition_.blocks() && frames[0].size() < span.size() / 2; ++block) {
      Collect(partition_.SliceAt(block), frames, span);
    }
    const uint32_t first = span.begin / block_rows * block_rows;
    for (Frames& segment : frames) {
      for (Frame& frame : segment) frame = {frame.begin - first, frame.end - first};
    }
    BatchBuilder rows(schema_);
    for (size_t block = first / block_rows; block * block_rows < span.end; ++block) {
      rows.Append(partition_.Block(block).Project(columns_, schema_));
    }
    memory_.Resize(rows.bytes());
    results_ = compute_(rows.Finish(), std::move(frames), first_row_ - first);
  }

  // Appends the frames of `slice`, and widens `span` to the rows that they need.
  void Collect(const PartitionSlice& slice, FrameSegments& frames, Frame& span) const {
    const auto widen = [&span](Frame rows) {
      span = {std::min(span.begin, rows.begin), std::max(span.end, rows.end)};
    };
    const FrameSegments more = frames_of_(slice);
    frames.resize(more.size());
    for (size_t segment = 0; segment < more.size(); ++segment) {
      std::ranges::for_each(more[segment], widen);
      frames[segment].insert(frames[segment].end(), more[segment].begin(), more[segment].end());
    }
    const auto end_row = static_cast<uint32_t>(slice.first_row + slice.batch.rows);
    if (reads_own_row_) widen({slice.first_row, end_row});
  }

  const LargePartition& partition_;
  SliceFrames frames_of_;
  bool reads_own_row_;
  Reservation memory_;
  std::vector<size_t> columns_;
  SchemaPtr schema_;
  FrameFunction compute_;
  uint32_t first_row_ = 0;
  Column results_;
};

}  // namespace

SliceKernel OverLoadedFrames(const LoadedFunction& function, const LargePartition& partition,
                             SliceFrames frames_of) {
  const auto loaded = std::make_shared<LoadedFrames>(function, partition, std::move(frames_of));
  return [loaded](const PartitionSlice& slice) { return loaded->Compute(slice); };
}

}  // namespace tammar::internal
