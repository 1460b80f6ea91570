#include "ops/join/join_rounds.h"

#include "expr/cast.h"
#include "ops/common/memory_pressure.h"

namespace tammar::internal {

JoinRounds::JoinRounds(const JoinOptions& options, const BuildLayout& layout, Matcher& matcher,
                       ChannelContext& context, MemoryMeter& meter)
    : options_(options),
      layout_(layout),
      matcher_(matcher),
      context_(context),
      memory_(*context.run().memory, meter) {}

void JoinRounds::Add(SpillableRows build, SpillableRows probe) {
  Schedule(
      {.build = std::move(build), .probe = std::move(probe), .may_split = !options_.keys.empty()});
}

void JoinRounds::Schedule(Round round) {
  const bool has_output = round.build.rows() > 0
                              ? round.probe.rows() > 0 || KeepsUnmatchedRight(options_.kind)
                              : round.probe.rows() > 0 && KeepsUnmatchedLeft(options_.kind);
  if (has_output) waiting_.push_back(std::move(round));
}

Poll JoinRounds::Pull(Batch& out) {
  switch (phase_) {
    case Phase::kIdle:
      round_ = {};
      if (waiting_.empty()) return Poll::kFinished;
      Begin();
      break;
    case Phase::kLoading:
      Load();
      break;
    case Phase::kSplitting:
      Split();
      break;
    case Phase::kProbing:
      return Probe(out);
    case Phase::kEmittingBuildRows:
      return EmitBuildRows(out);
  }
  return Poll::kYield;
}

void JoinRounds::Begin() {
  round_ = std::move(waiting_.back());
  waiting_.pop_back();
  next_build_ = 0;
  has_matched_ = {};
  phase_ = Phase::kLoading;
}

void JoinRounds::Load() {
  // Splitting writes and reads both sides once more, which costs about as much as reading the
  // probe side for this many blocks.
  constexpr size_t kMaxBlocks = 3;
  if (!is_last_block()) {
    const Batch& batch = block_.emplace_back(round_.build.Read(next_build_));
    ++next_build_;
    block_rows_ += batch.rows;
    const size_t bytes = memory_.bytes() + TableBytes(batch, options_.bounds);
    const bool must_release = MustRelease(context_, memory_, bytes);
    if (!must_release && block_rows_ <= JoinIndex::kNoRow / 2) return;
  }
  // The first block shows how many there would be.
  const bool splits = round_.may_split && round_.build.rows() > kMaxBlocks * block_rows_;
  round_.may_split = false;
  block_rows_ = 0;
  next_probe_ = 0;
  probe_begin_ = 0;
  probe_end_ = 0;
  if (splits) {
    BeginSplit();
    return;
  }
  if (!is_last_block() && matcher_.emits_by_probe_row()) has_matched_.resize(round_.probe.rows());
  table_ = JoinTable::Build(layout_, std::exchange(block_, {}), matcher_.key_types(), options_,
                            context_.run());
  phase_ = Phase::kProbing;
}

void JoinRounds::BeginSplit() {
  block_.clear();
  memory_.Resize(0);
  next_build_ = 0;
  build_partitions_.emplace(context_.run(), round_.level + 1);
  probe_partitions_.emplace(context_.run(), round_.level + 1);
  phase_ = Phase::kSplitting;
}

void JoinRounds::Split() {
  if (next_build_ < round_.build.batches()) {
    const Batch batch = round_.build.Read(next_build_);
    ++next_build_;
    std::vector<Column> keys;
    keys.reserve(layout_.keys.size());
    for (size_t k = 0; k < layout_.keys.size(); ++k) {
      keys.push_back(Cast(batch.columns[layout_.keys[k]], matcher_.key_types()[k]));
    }
    build_partitions_->Add(batch, keys);
    return;
  }
  if (next_probe_ < round_.probe.batches()) {
    const Batch batch = round_.probe.Read(next_probe_);
    ++next_probe_;
    probe_partitions_->Add(batch, matcher_.Keys(batch));
    return;
  }
  build_partitions_->Flush();
  probe_partitions_->Flush();
  for (size_t partition = 0; partition < SpillPartitions::kCount; ++partition) {
    SpillableRows build = build_partitions_->Take(partition);
    // A partition that got most of the rows has a hot key, which another split would not divide.
    const bool may_split = 2 * build.rows() <= round_.build.rows();
    Schedule({std::move(build), probe_partitions_->Take(partition), round_.level + 1, may_split});
  }
  build_partitions_.reset();
  probe_partitions_.reset();
  phase_ = Phase::kIdle;
}

Poll JoinRounds::Probe(Batch& out) {
  if (matcher_.Next(out)) return out.rows > 0 ? Poll::kOutput : Poll::kYield;
  if (!has_matched_.empty() && !is_last_block()) {
    std::copy_n(matcher_.has_matched(), probe_end_ - probe_begin_,
                has_matched_.begin() + static_cast<ptrdiff_t>(probe_begin_));
  }
  if (next_probe_ == round_.probe.batches()) {
    next_build_row_ = EmitsBuildRowsLast(options_.kind) ? 0 : table_->rows().rows;
    phase_ = Phase::kEmittingBuildRows;
    return Poll::kYield;
  }
  Batch batch = round_.probe.Read(next_probe_);
  ++next_probe_;
  probe_begin_ = probe_end_;
  probe_end_ += batch.rows;
  matcher_.Start(std::move(batch), *table_);
  if (!has_matched_.empty()) {
    std::copy_n(has_matched_.begin() + static_cast<ptrdiff_t>(probe_begin_),
                probe_end_ - probe_begin_, matcher_.has_matched());
    if (!is_last_block()) matcher_.WithholdProbeRows();
  }
  return Poll::kYield;
}

Poll JoinRounds::EmitBuildRows(Batch& out) {
  const size_t count =
      std::min(context_.settings().batch_rows, table_->rows().rows - next_build_row_);
  if (count > 0) {
    out = matcher_.BuildRows(*table_, next_build_row_, count);
    next_build_row_ += count;
    return Poll::kOutput;
  }
  table_.reset();
  memory_.Resize(0);
  phase_ = is_last_block() ? Phase::kIdle : Phase::kLoading;
  return Poll::kYield;
}

}  // namespace tammar::internal
