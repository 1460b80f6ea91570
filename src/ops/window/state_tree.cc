#include "ops/window/state_tree.h"

namespace tammar::internal {
namespace {

constexpr uint32_t kFanOut = 4;

// Rows or states, to be added to groups.
struct Units {
  std::span<const Column> columns;
  bool is_state;
};

// Collects pairs of a unit and a group, and hands them to an aggregator a batch at a time.
class Feeder {
 public:
  Feeder(Aggregator& aggregator, size_t groups, const RunContext& run)
      : aggregator_(aggregator), groups_(groups), run_(run) {}

  // Sets what the units of the following pairs refer to.
  void From(Units units) {
    Flush();
    units_ = units;
  }

  void Add(uint32_t unit, uint32_t group) {
    pending_units_[count_] = unit;
    pending_groups_[count_] = group;
    ++count_;
    if (count_ == kBatch) Flush();
  }

  void AddUnits(Frame units, uint32_t group) {
    for (uint32_t unit = units.begin; unit < units.end; ++unit) Add(unit, group);
  }
  void AddToGroups(uint32_t unit, Frame groups) {
    for (uint32_t group = groups.begin; group < groups.end; ++group) Add(unit, group);
  }

  std::vector<Column> Finish() {
    Flush();
    std::vector<Column> state = aggregator_.Export(0, groups_);
    aggregator_.Clear();
    return state;
  }

 private:
  static constexpr size_t kBatch = 4096;

  void Flush() {
    if (count_ == 0) return;
    run_.CheckCancelled();
    const auto columns = SelectRows(units_.columns, Indices::Copy({pending_units_.data(), count_}));
    const GroupAssignment rows({pending_groups_.data(), count_}, groups_, false);
    if (units_.is_state) {
      aggregator_.Merge(columns, rows);
    } else {
      aggregator_.Update(columns, rows);
    }
    count_ = 0;
  }

  Aggregator& aggregator_;
  size_t groups_;
  const RunContext& run_;
  Units units_{};
  std::vector<uint32_t> pending_units_ = std::vector<uint32_t>(kBatch);
  std::vector<uint32_t> pending_groups_ = std::vector<uint32_t>(kBatch);
  size_t count_ = 0;
};

// The whole blocks that lie within a frame. The rows before them are its head, and those after them
// its tail.
Frame BlocksOf(Frame frame) {
  const uint32_t begin = (frame.begin + kFanOut - 1) / kFanOut;
  const uint32_t end = frame.end / kFanOut;
  return begin < end ? Frame{begin, end} : Frame{};
}
Frame HeadOf(Frame frame) {
  const Frame blocks = BlocksOf(frame);
  return blocks.size() == 0 ? frame : Frame{frame.begin, blocks.begin * kFanOut};
}
Frame TailOf(Frame frame) {
  const Frame blocks = BlocksOf(frame);
  return blocks.size() == 0 ? Frame{} : Frame{blocks.end * kFanOut, frame.end};
}

// Whether another level would cost more than it saves.
bool IsLastLevel(const Aggregator& aggregator, const Frames& frames, size_t units) {
  size_t total = 0;
  for (const Frame& frame : frames) total += frame.size();
  return aggregator.keeps_rows() || total <= units + 2 * kFanOut * frames.size();
}

Frames BlocksOf(const Frames& frames) {
  Frames blocks;
  blocks.reserve(frames.size());
  for (const Frame& frame : frames) blocks.push_back(BlocksOf(frame));
  return blocks;
}

// Neighbouring frames mostly span the same blocks, so each level has fewer frames than the last.
std::vector<Column> Combine(Aggregator& aggregator, Units units, size_t count, const Frames& frames,
                            const RunContext& run) {
  Feeder feeder(aggregator, frames.size(), run);
  feeder.From(units);
  if (IsLastLevel(aggregator, frames, count)) {
    for (uint32_t i = 0; i < frames.size(); ++i) feeder.AddUnits(frames[i], i);
    return feeder.Finish();
  }
  const size_t blocks = count / kFanOut;
  Feeder to_blocks(aggregator, blocks, run);
  to_blocks.From(units);
  for (uint32_t unit = 0; unit < blocks * kFanOut; ++unit) to_blocks.Add(unit, unit / kFanOut);
  Frames spans = BlocksOf(frames);
  const IndicesPtr span_of = DropRepeats(spans);
  const auto middles = Combine(aggregator, {to_blocks.Finish(), true}, blocks, spans, run);

  for (uint32_t i = 0; i < frames.size(); ++i) feeder.AddUnits(HeadOf(frames[i]), i);
  feeder.From({middles, true});
  for (uint32_t i = 0; i < frames.size(); ++i) feeder.Add((*span_of)[i], i);
  feeder.From(units);
  for (uint32_t i = 0; i < frames.size(); ++i) feeder.AddUnits(TailOf(frames[i]), i);
  return feeder.Finish();
}

}  // namespace

std::vector<Column> AggregateFrames(Aggregator& aggregator, std::span<const Column> inputs,
                                    size_t rows, const Frames& frames, const RunContext& run) {
  return Combine(aggregator, {inputs, false}, rows, frames, run);
}

std::vector<Column> MergeFrames(Aggregator& aggregator, std::span<const Column> states,
                                size_t count, const Frames& frames, const RunContext& run) {
  return Combine(aggregator, {states, true}, count, frames, run);
}

std::vector<Column> AggregateByRow(Aggregator& aggregator, std::span<const Column> inputs,
                                   const Frames& frames_of_row, size_t frames,
                                   const RunContext& run) {
  Feeder feeder(aggregator, frames, run);
  feeder.From({inputs, false});
  if (IsLastLevel(aggregator, frames_of_row, frames)) {
    for (uint32_t row = 0; row < frames_of_row.size(); ++row) {
      feeder.AddToGroups(row, frames_of_row[row]);
    }
    return feeder.Finish();
  }
  const size_t blocks = frames / kFanOut;
  const auto shared = AggregateByRow(aggregator, inputs, BlocksOf(frames_of_row), blocks, run);
  for (uint32_t row = 0; row < frames_of_row.size(); ++row) {
    feeder.AddToGroups(row, HeadOf(frames_of_row[row]));
    feeder.AddToGroups(row, TailOf(frames_of_row[row]));
  }
  feeder.From({shared, true});
  for (uint32_t frame = 0; frame < blocks * kFanOut; ++frame) feeder.Add(frame / kFanOut, frame);
  return feeder.Finish();
}

}  // namespace tammar::internal
