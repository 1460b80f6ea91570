// Windows that give a row for each input row: sliding ones, and running aggregates.
#include <algorithm>
#include <deque>

#include "ops/time_window/frame_calls.h"
#include "ops/time_window/live_keys.h"
#include "ops/time_window/sweeping_operator.h"

namespace tammar::internal {
namespace {

// Holds rows in their order of arrival: first answered ones that later frames need, then those
// without an answer.
class RowWindows final : public SweepingOperator {
 public:
  RowWindows(const TimeWindowOptions& options, ChannelContext& context, MemoryMeter& meter)
      : SweepingOperator(context, meter), options_(options) {}

 private:
  SchemaPtr Bind(const SchemaPtr& input) override {
    SchemaPtr schema = WithMarkFields(OutputsOf(options_, *input));
    const std::vector<std::string> arguments = options_.Arguments();
    std::vector<std::string> passed = {options_.time};
    passed.insert(passed.end(), options_.keys.begin(), options_.keys.end());
    passed.insert(passed.end(), {kTimeColumn, kPositionColumn});
    argument_columns_ = input->IndicesOf(arguments);
    passed_columns_ = input->IndicesOf(passed);
    arguments_.emplace(input->Select(arguments));
    calls_.emplace(options_.Calls(), *arguments_->schema(), run());
    keys_.emplace(*input, options_.keys, run().settings);
    grid_.emplace(options_, (*schema)[0].type);
    return schema;
  }

  void Gather(const Batch& batch) override {
    const VectorPtr ticks = TicksOf(batch.columns[passed_columns_[0]], options_.time);
    times_.insert(times_.end(), ticks->values<int64_t>(), ticks->values<int64_t>() + batch.rows);
    keys_->Assign(batch, numbers_);
    arguments_->Append(batch.Project(argument_columns_, arguments_->schema()));
    unanswered_.push_back(batch.Project(passed_columns_, nullptr));
  }

  Swept Sweep(Mark frontier, bool is_last) override {
    const bool slides = options_.kind == TimeWindowOptions::Kind::kSliding;
    // A sliding window holds later rows of the same time too.
    const size_t ready = slides && !is_last
                             ? std::ranges::lower_bound(times_, frontier.time) - times_.begin()
                             : times_.size();
    Swept swept;
    if (ready > answered_) {
      const TimedRows rows{
          {times_.data(), ready}, {numbers_.data(), ready}, keys_->size(), answered_};
      Carry carried;
      Carry* carry = !slides && calls_->can_carry() ? &carried : nullptr;
      const IndicesPtr kept = slides ? Slide(rows, frontier.time)
                                     : ChainRunning(rows, *grid_, frontier.time, chains_, carry);
      const Batch arguments = arguments_->Finish();
      swept.finished = Answer(calls_->Compute(arguments, rows, chains_, carry));
      answered_ = kept->size() - (times_.size() - ready);
      Keep(arguments, *kept);
    }
    swept.bound = unanswered_.empty() ? frontier : MarkOfRow(unanswered_.front(), 0);
    swept.units = times_.size();
    swept.bytes = arguments_->bytes() + keys_->bytes() + calls_->carried_bytes() +
                  times_.size() * (sizeof(int64_t) + sizeof(uint32_t));
    return swept;
  }

  // Returns the rows to keep.
  IndicesPtr Slide(const TimedRows& rows, int64_t now) {
    ChainSliding(rows, grid_->size(), chains_);
    const auto first_kept = std::ranges::partition_point(
        times_, [&](int64_t then) { return IsGone(then, now, grid_->size()); });
    return Indices::Sequence(first_kept - times_.begin(), times_.end() - first_kept);
  }

  std::vector<Batch> Answer(const std::vector<Column>& results) {
    std::vector<Batch> answers;
    const Batch framed{nullptr, results, chains_.frames()};
    for (size_t done = answered_ - chains_.first_framed; done < framed.rows;
         done += answers.back().rows) {
      Batch& waiting = unanswered_.front();
      const size_t rows = std::min(waiting.rows, framed.rows - done);
      Batch& batch = answers.emplace_back(waiting.Slice(0, rows));
      const std::vector<Column> own = framed.Slice(done, rows).columns;
      batch.columns.insert(batch.columns.end() - 2, own.begin(), own.end());
      batch.schema = output();
      if (rows < waiting.rows) {
        waiting = waiting.Slice(rows, waiting.rows - rows);
      } else {
        unanswered_.pop_front();
      }
    }
    return answers;
  }

  void Keep(const Batch& arguments, const Indices& kept) {
    arguments_->Reserve(arguments.rows);
    arguments_->Append(arguments, kept);
    for (size_t i = 0; i < kept.size(); ++i) {
      times_[i] = times_[kept[i]];
      numbers_[i] = numbers_[kept[i]];
    }
    times_.resize(kept.size());
    numbers_.resize(kept.size());
    keys_->Retain(numbers_);
  }

  const TimeWindowOptions& options_;
  std::vector<size_t> argument_columns_;
  std::vector<size_t> passed_columns_;
  std::optional<FrameCalls> calls_;
  std::optional<LiveKeys> keys_;
  std::optional<WindowGrid> grid_;
  // By row.
  std::optional<BatchBuilder> arguments_;
  std::vector<int64_t> times_;
  std::vector<uint32_t> numbers_;
  size_t answered_ = 0;
  // The passed columns of the rows after those.
  std::deque<Batch> unanswered_;
  Chains chains_;
};

}  // namespace

OperatorSpecPtr RowWindowsSpec(std::string description, const TimeWindowOptions& options) {
  return MakeOperatorSpec<RowWindows>(std::move(description), options);
}

}  // namespace tammar::internal
