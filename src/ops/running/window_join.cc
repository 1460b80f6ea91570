// Both sides' rows are merged by time into one stream, in which a left row stands at the end of its
// frame, as a probe row (see FramedRows). Running functions over that stream then give its results.
#include "ops/running/window_join.h"

#include <algorithm>
#include <array>
#include <deque>

#include "expr/cast.h"
#include "expr/evaluator.h"
#include "expr/print.h"
#include "graph/pending_input.h"
#include "ops/aggregate/group_table.h"
#include "ops/common/batch_columns.h"
#include "ops/ordered/timed_batch.h"
#include "ops/running/running_calls.h"
#include "ops/spill/keyed_operator.h"

namespace tammar::internal {
namespace {

class WindowJoin final : public KeyedOperator {
 public:
  static constexpr int kStreams = 2;
  static constexpr bool kIsOrdered = true;

  WindowJoin(const WindowJoinOptions& options, ChannelContext& context, MemoryMeter& /*meter*/)
      : options_(options),
        run_(context.run()),
        sides_{Side{options.left, options.ahead}, Side{options.right, 0}} {}

  void Push(Batch batch, int stream) override {
    Side& side = sides_[stream];
    side.schema = batch.schema;
    if (batch.rows == 0) return;
    const std::vector<Column> keys = KeyColumns(batch, side.columns.keys);
    if (!keys.empty() && !groups_) groups_.emplace(TypesOf(keys), run_.settings.collide_hashes);
    const Column time =
        Cast(batch.columns[batch.schema->IndexOf(side.columns.time->name)], options_.time_type);
    side.batches.push_back(
        {std::move(batch), ShiftTimes(Ordinals(time), side.shift),
         NumberJoinKeys(groups_, keys, time, stream == 0 ? kNullLeftKey : kNullRightKey)});
    side.frontier = std::max<Int128>(side.frontier, side.batches.back().time_span().back());
  }

  void AdvanceWatermark(Mark mark, int stream) override {
    Side& side = sides_[stream];
    side.watermark = mark;
    if (stream == 0 && !probes_.empty()) ++watermarks_;
    // A mark counts in the ticks of its own column, so it is of use only if that needs no cast.
    if (side.schema && side.schema->TypeOf(side.columns.time->name) == options_.time_type) {
      side.frontier = std::max<Int128>(side.frontier, ShiftTime(mark.time, side.shift));
    }
  }

  void Finish(int stream) override { sides_[stream].frontier = kAfterAllTimes; }

  Poll Pull(Batch& out) override {
    if (!output_ && left_.schema && right_.schema) {
      Bind();
      out = Batch::Empty(output_);
      return Poll::kOutput;
    }
    const bool is_over = left_.Next() == kAfterAllTimes;
    if (!output_) return is_over && !left_.schema ? Poll::kFinished : Poll::kNeedsInput;
    if (merged_rows_ > 0 && (is_over || calls_->IsFull(merged_rows_, bytes_, watermarks_))) {
      ComputeProbes();
    }
    if (finished_.empty()) return is_over ? Poll::kFinished : MergeSides();
    out = std::move(finished_.front());
    finished_.pop_front();
    return Poll::kOutput;
  }

  std::optional<int> WantedStream() const override {
    if (left_.frontier == kAfterAllTimes || right_.frontier == kAfterAllTimes) return std::nullopt;
    if (!output_) return left_.schema ? 1 : 0;
    return right_.Next() <= left_.Next() ? 1 : 0;
  }

  Mark Watermark() const override {
    if (!probes_.empty()) return Mark::At(probes_[0].first, 0);
    if (left_.batches.empty()) return left_.watermark;
    return Mark::At(left_.batches.front().batch, left_.batches.front().next);
  }

  size_t state_bytes() const override {
    return output_ && groups_ ? calls_->bytes() + groups_->bytes() : 0;
  }
  std::vector<Column> KeysOf(const Batch& batch, int stream) const override {
    return ComparableForms(KeyColumns(batch, sides_[stream].columns.keys));
  }
  std::vector<std::vector<Column>> HeldKeys() const override {
    if (!groups_) return {};
    return {groups_->ComparableKeys()};
  }

 private:
  struct Side {
    // The time of the first row that has not been merged, or a lower bound for it.
    Int128 Next() const { return batches.empty() ? frontier : batches.front().next_time(); }
    // The same for the first row after the first batch.
    Int128 AfterFirstBatch() const {
      return batches.size() > 1 ? batches[1].next_time() : frontier;
    }

    const AsofOptions::Side& columns;
    int64_t shift;
    SchemaPtr schema;
    std::deque<TimedBatch> batches;
    Mark watermark;
    Int128 frontier = INT64_MIN;  // No row that is yet to come is earlier.
  };

  void Bind() {
    calls_.emplace(options_.functions, *right_.schema, run_);
    arguments_.emplace(calls_->arguments(), *right_.schema);
    std::vector<Field> fields = left_.schema->fields();
    for (const RunningFunction& function : options_.functions) {
      fields.push_back({function.name, TypeOf(function, *right_.schema)});
    }
    output_ = MakeSchema(std::move(fields));
  }

  // The result of interleaving the first batches of both sides.
  struct Interleaved {
    size_t left_rows;
    size_t right_rows;
    // For each merged row, which of the merged right rows it is. Any of them for a left row.
    IndicesPtr sources;
    // For each left row, its position among the rows that `calls_` has.
    IndicesPtr positions;
  };

  // Takes rows of `left` and `right` in order of time, until it would need another batch to go on.
  // Their times, keys and sides go to `times_`, `keys_` and `is_left_`.
  Interleaved Interleave(const TimedBatch& left, const TimedBatch& right) {
    const std::span left_times = left.time_span().subspan(left.next);
    const std::span right_times = right.time_span().subspan(right.next);
    const std::span left_keys = std::span(left.keys).subspan(left.next);
    const std::span right_keys = std::span(right.keys).subspan(right.next);
    const size_t most = left_times.size() + right_times.size();
    times_.resize(most);
    keys_.resize(most);
    is_left_.resize(most);
    const auto sources = Indices::Make(most);
    const auto positions = Indices::Make(most + 1);
    size_t l = 0;
    size_t r = 0;
    // It has no branch on the side, which would be mispredicted.
    const auto take = [&](bool is_left, int64_t time, uint32_t key) {
      const size_t row = l + r;
      positions->data()[l] = merged_rows_ + row;
      sources->data()[row] = is_left ? 0 : r;
      times_[row] = time;
      keys_[row] = key;
      is_left_[row] = is_left ? 1 : 0;
      l += is_left ? 1 : 0;
      r += is_left ? 0 : 1;
    };
    while (l < left_times.size() && r < right_times.size()) {
      const bool is_left = left_times[l] < right_times[r];
      take(is_left, is_left ? left_times[l] : right_times[r],
           is_left ? left_keys[l] : right_keys[r]);
    }
    if (l < left_times.size()) {
      const Int128 limit = right_.AfterFirstBatch();
      while (l < left_times.size() && left_times[l] < limit) {
        take(true, left_times[l], left_keys[l]);
      }
    } else {
      const Int128 limit = left_.AfterFirstBatch();
      while (r < right_times.size() && right_times[r] <= limit) {
        take(false, right_times[r], right_keys[r]);
      }
    }
    sources->Truncate(l + r);
    positions->Truncate(l);
    return {l, r, sources, positions};
  }

  // Gives `calls_` the next rows of the merged stream.
  Poll MergeSides() {
    TimedBatch none;
    TimedBatch& left = left_.batches.empty() ? none : left_.batches.front();
    TimedBatch& right = right_.batches.empty() ? none : right_.batches.front();
    const Interleaved merged = Interleave(left, right);
    const size_t rows = merged.left_rows + merged.right_rows;
    if (rows == 0) return Poll::kNeedsInput;

    std::vector<Column> values;
    if (merged.right_rows > 0) {
      const Batch right_rows = right.batch.Slice(right.next, merged.right_rows);
      values = SelectRows(arguments_->Evaluate(right_rows), merged.sources);
    } else {
      for (const Type& type : arguments_->types()) values.push_back(Column::Nulls(type, rows));
    }
    calls_->Add(values, {keys_.data(), rows}, {times_.data(), rows}, {is_left_.data(), rows});
    merged_rows_ += rows;
    if (merged.left_rows > 0) {
      probes_.emplace_back(left.batch.Slice(left.next, merged.left_rows), merged.positions);
      bytes_ += merged.left_rows * RowBytes(left.batch);
    }
    left.next += merged.left_rows;
    right.next += merged.right_rows;
    for (Side& side : sides_) {
      if (!side.batches.empty() && side.batches.front().is_done()) side.batches.pop_front();
    }
    return Poll::kYield;
  }

  void ComputeProbes() {
    const std::vector<Column> results =
        calls_->Take(CountJoinKeys(groups_), /*shares_with_peers=*/false);
    for (auto& [batch, positions] : std::exchange(probes_, {})) {
      std::ranges::move(SelectRows(results, positions), std::back_inserter(batch.columns));
      batch.schema = output_;
      finished_.push_back(std::move(batch));
    }
    merged_rows_ = 0;
    bytes_ = 0;
    watermarks_ = 0;
  }

  const WindowJoinOptions& options_;
  const RunContext& run_;
  std::array<Side, 2> sides_;
  Side& left_ = sides_[0];
  Side& right_ = sides_[1];
  std::optional<GroupTable> groups_;

  // Set once both schemas are known.
  SchemaPtr output_;
  std::optional<RunningCalls> calls_;
  std::optional<Evaluator> arguments_;

  // The left rows whose results `calls_` has yet to give, and their positions among its rows.
  std::vector<std::pair<Batch, IndicesPtr>> probes_;
  size_t merged_rows_ = 0;
  size_t bytes_ = 0;
  size_t watermarks_ = 0;
  std::deque<Batch> finished_;

  // These describe the rows that the last call of Interleave merged.
  std::vector<int64_t> times_;
  std::vector<uint32_t> keys_;
  std::vector<uint8_t> is_left_;
};

}  // namespace

std::string Describe(const WindowJoinOptions& options) {
  std::vector<std::string> calls;
  for (const RunningFunction& function : options.functions) calls.push_back(ToSql(function.call));
  return Cat("Window join ", JoinText(calls), " around ", ToSql(options.left.time),
             options.left.keys.empty() ? "" : " by ", ToSql(options.left.keys));
}

OperatorSpecPtr WindowJoinSpec(const WindowJoinOptions& options) {
  return MakeKeyedSpec<WindowJoin>(Describe(options), options);
}

}  // namespace tammar::internal
