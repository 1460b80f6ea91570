// The time windows that give a row for each input row: sliding windows, and running aggregates
// within sessions or tumbling windows.
#include <algorithm>
#include <deque>

#include "ops/common/memory_pressure.h"
#include "ops/common/row_order.h"
#include "ops/time_window/frame_calls.h"
#include "ops/time_window/sorted_slide.h"
#include "ops/time_window/sweeping_operator.h"

namespace tammar::internal {
namespace {

// Holds rows in their order of arrival. The first ones already have results, and are kept because
// later frames need them. The rest are still without a result.
class RowWindows final : public SweepingOperator {
 public:
  RowWindows(const TimeWindowOptions& options, ChannelContext& context, MemoryMeter& meter)
      : SweepingOperator(options.keys, context, meter), options_(options) {}

  // Moves the state of sliding windows into a SortedSlide. Call it only while the operator needs
  // input. Afterwards, only AsRows may be called.
  std::unique_ptr<SortedSlide> MoveToDisk(ChannelContext& context, MemoryMeter& meter) {
    auto sorted = std::make_unique<SortedSlide>(options_, grid_->size(), output(), context, meter);
    const Batch arguments = arguments_->Finish();
    const std::vector<Column> row_keys = SelectRows(keys().All(), Indices::Copy(numbers_));
    const Column ticks(
        Vector::Borrow(TypeId::kInt64, times_.size(), times_.data(), nullptr, nullptr));
    size_t first = 0;
    const auto add = [&](size_t count, std::vector<Column> passed) {
      SortedSlide::Rows rows{
          arguments.Slice(first, count), {}, CopyOf(ticks.Slice(first, count)), std::move(passed)};
      for (const Column& key : row_keys) rows.keys.push_back(CopyOf(key.Slice(first, count)));
      sorted->Add(std::move(rows));
      first += count;
    };
    add(answered_, {});
    for (const Batch& passed : std::exchange(unanswered_, {})) add(passed.rows, passed.columns);
    times_ = std::vector<int64_t>();
    numbers_ = std::vector<uint32_t>();
    chains_ = {};
    keys().Retain(numbers_);
    return sorted;
  }

  SortedSlide::Rows AsRows(const Batch& batch) const {
    return {batch.Project(argument_columns_, arguments_->schema()), keys().Of(batch),
            Column(TicksOf(batch.columns[passed_columns_[0]], options_.time)),
            batch.Project(passed_columns_, nullptr).columns};
  }

 private:
  static Column CopyOf(const Column& column) {
    ColumnBuilder copy(column.type());
    copy.Append(column);
    return Column(copy.Finish());
  }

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
    grid_.emplace(options_, (*schema)[0].type);
    return schema;
  }

  void Gather(const Batch& batch) override {
    const VectorPtr ticks = TicksOf(batch.columns[passed_columns_[0]], options_.time);
    times_.insert(times_.end(), ticks->values<int64_t>(), ticks->values<int64_t>() + batch.rows);
    keys().Assign(batch, numbers_);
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
          {times_.data(), ready}, {numbers_.data(), ready}, keys().size(), answered_};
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
    swept.bytes = arguments_->bytes() + keys().bytes() + calls_->carried_bytes() +
                  times_.size() * (sizeof(int64_t) + sizeof(uint32_t));
    return swept;
  }

  // Chains the frames, and returns the rows that later frames still need.
  IndicesPtr Slide(const TimedRows& rows, int64_t now) {
    ChainSliding(rows, grid_->size(), chains_);
    const auto first_kept = std::ranges::partition_point(
        times_, [&](int64_t then) { return IsExpired(then, now, grid_->size()); });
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
    keys().Retain(numbers_);
  }

  const TimeWindowOptions& options_;
  std::vector<size_t> argument_columns_;
  std::vector<size_t> passed_columns_;
  std::optional<FrameCalls> calls_;
  std::optional<WindowGrid> grid_;
  // The next three have an entry for each row that is held.
  std::optional<BatchBuilder> arguments_;
  std::vector<int64_t> times_;
  std::vector<uint32_t> numbers_;
  size_t answered_ = 0;
  // The columns that are passed to the output, for the rows that have no result yet.
  std::deque<Batch> unanswered_;
  Chains chains_;
};

// Streams while memory lasts, and then falls back to sorting. Even a few keys can have any number
// of rows in their windows, so diverting keys to disk would not be enough.
class SlidingWindows final : public Operator {
 public:
  SlidingWindows(const TimeWindowOptions& options, ChannelContext& context, MemoryMeter& meter)
      : context_(context),
        meter_(meter),
        reservation_(*context.run().memory, meter),
        streaming_(options, context, meter) {}

  void Push(Batch batch, int stream) override {
    if (!sorted_) {
      const bool must_release = MustRelease(context_, reservation_, streaming_.state_bytes());
      if (must_release) {
        sorted_ = streaming_.MoveToDisk(context_, meter_);
        reservation_.Resize(0);
      }
    }
    if (sorted_) {
      sorted_->Add(streaming_.AsRows(batch));
      return;
    }
    streaming_.Push(std::move(batch), stream);
  }
  void Finish(int stream) override {
    if (sorted_) {
      sorted_->Finish();
      return;
    }
    streaming_.Finish(stream);
  }
  Poll Pull(Batch& out) override { return sorted_ ? sorted_->Pull(out) : streaming_.Pull(out); }
  void AdvanceWatermark(Mark mark, int stream) override {
    streaming_.AdvanceWatermark(mark, stream);
  }
  // Once it has fallen back to sorting, the watermark stays where the last sweep left it.
  Mark Watermark() const override { return streaming_.Watermark(); }

 private:
  ChannelContext& context_;
  MemoryMeter& meter_;
  Reservation reservation_;
  RowWindows streaming_;
  std::unique_ptr<SortedSlide> sorted_;
};

}  // namespace

OperatorSpecPtr RowWindowsSpec(std::string description, const TimeWindowOptions& options) {
  if (options.kind == TimeWindowOptions::Kind::kSliding) {
    return MakeOperatorSpec<SlidingWindows>(std::move(description), options);
  }
  return MakeKeyedSpec<RowWindows>(std::move(description), options);
}

}  // namespace tammar::internal
