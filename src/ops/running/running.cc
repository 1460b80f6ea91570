#include "ops/running/running.h"

#include <algorithm>
#include <deque>

#include "expr/evaluator.h"
#include "expr/print.h"
#include "graph/pending_input.h"
#include "ops/aggregate/live_keys.h"
#include "ops/ordered/timed_batch.h"
#include "ops/running/running_calls.h"
#include "ops/spill/keyed_operator.h"
#include "ops/window/window.h"

namespace tammar::internal {
namespace {

// Rows of the same time are peers. If a frame goes by time it includes all of them, so they wait
// until a later time has come.
class Running final : public KeyedOperator {
 public:
  static constexpr int kStreams = 1;
  static constexpr bool kIsOrdered = true;

  Running(const RunningOptions& options, ChannelContext& context, MemoryMeter& /*meter*/)
      : options_(options),
        run_(context.run()),
        waits_for_peers_(std::ranges::any_of(options.functions, &RunningFunction::is_by_time)) {}

  void Push(Batch batch, int /*stream*/) override {
    if (!output_) Bind(*batch.schema);
    if (batch.rows == 0) return;
    TimedBatch timed{.times = waits_for_peers_ ? Ordinals(batch.columns[time_]) : nullptr};
    keys_->Assign(batch, timed.keys);
    timed.batch = std::move(batch);
    if (waits_for_peers_) {
      SplitAtLastTime(timed);
    } else {
      Admit(timed);
    }
    ComputeIfDue();
  }

  void AdvanceWatermark(Mark mark, int /*stream*/) override {
    watermark_ = mark;
    if (!peers_.empty() && mark.time > Mark::At(peers_[0].batch, 0).time) AdmitPeers();
    if (admitted_.empty()) return;
    ++watermarks_;
    ComputeIfDue();
  }

  void Finish(int /*stream*/) override {
    AdmitPeers();
    ComputeAdmitted();
    has_ended_ = true;
  }

  Poll Pull(Batch& out) override {
    if (finished_.empty()) return has_ended_ ? Poll::kFinished : Poll::kNeedsInput;
    out = std::move(finished_.front());
    finished_.pop_front();
    return Poll::kOutput;
  }

  Mark Watermark() const override {
    if (!admitted_.empty()) return Mark::At(admitted_[0], 0);
    return peers_.empty() ? watermark_ : Mark::At(peers_[0].batch, 0);
  }
  size_t state_bytes() const override {
    return output_ ? calls_->bytes() + keys_->bytes() + peer_bytes_ : 0;
  }
  std::vector<Column> KeysOf(const Batch& batch, int /*stream*/) const override {
    return keys_->Of(batch);
  }
  std::vector<std::vector<Column>> HeldKeys() const override { return keys_->Tables(); }

 private:
  struct Time {
    bool is_null = false;
    int64_t tick = 0;

    friend bool operator==(const Time&, const Time&) = default;
  };

  void Bind(const Schema& input) {
    keys_.emplace(input, options_.keys, run_.settings);
    calls_.emplace(options_.functions, input, run_);
    arguments_.emplace(calls_->arguments(), input);
    if (waits_for_peers_) time_ = input.IndexOf(options_.time);
    std::vector<Field> fields = input.fields();
    for (const RunningFunction& function : options_.functions) {
      fields.push_back({function.name, TypeOf(function, input)});
    }
    output_ = MakeSchema(std::move(fields));
    finished_.push_back(Batch::Empty(output_));
  }

  // Admits the rows that are earlier than the batch's last row, and holds the others as peers.
  void SplitAtLastTime(const TimedBatch& timed) {
    const auto time_at = [&](size_t row) {
      return Time{!timed.batch.columns[time_].IsValid(row), timed.times->values<int64_t>()[row]};
    };
    const size_t rows = timed.batch.rows;
    const Time last = time_at(rows - 1);
    size_t end = rows;
    while (end > 0 && time_at(end - 1) == last) --end;
    if (last != now_) AdmitPeers();
    if (end > 0) Admit(timed.Slice(0, end));
    // Nulls come last, and are within no distance of a time.
    if (last.is_null && !now_.is_null) {
      ComputeAdmitted();
      calls_->ForgetTimes();
    }
    now_ = last;
    peers_.push_back(timed.Slice(end, rows));
    peer_bytes_ += (rows - end) * RowBytes(timed.batch);
  }

  void AdmitPeers() {
    for (const TimedBatch& timed : std::exchange(peers_, {})) Admit(timed);
    peer_bytes_ = 0;
  }

  void Admit(const TimedBatch& timed) {
    calls_->Add(arguments_->Evaluate(timed.batch), timed.keys, timed.time_span());
    rows_ += timed.batch.rows;
    bytes_ += timed.batch.rows * RowBytes(timed.batch);
    admitted_.push_back(timed.batch);
  }

  void ComputeIfDue() {
    if (calls_->IsFull(rows_, bytes_, watermarks_)) ComputeAdmitted();
  }

  void ComputeAdmitted() {
    if (admitted_.empty()) return;
    const Batch results{nullptr, calls_->Take(keys_->size(), waits_for_peers_), rows_};
    size_t first = 0;
    for (Batch& batch : std::exchange(admitted_, {})) {
      std::ranges::move(results.Slice(first, batch.rows).columns,
                        std::back_inserter(batch.columns));
      batch.schema = output_;
      first += batch.rows;
      finished_.push_back(std::move(batch));
    }
    rows_ = 0;
    bytes_ = 0;
    watermarks_ = 0;
  }

  const RunningOptions& options_;
  const RunContext& run_;
  const bool waits_for_peers_;
  SchemaPtr output_;
  size_t time_ = 0;
  std::optional<LiveKeys> keys_;
  std::optional<RunningCalls> calls_;
  std::optional<Evaluator> arguments_;

  // The latest rows, which all have the time `now_`.
  std::vector<TimedBatch> peers_;
  Time now_;
  size_t peer_bytes_ = 0;
  // The rows before those. `calls_` has them, and has not yet given their results.
  std::vector<Batch> admitted_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
  size_t watermarks_ = 0;
  std::deque<Batch> finished_;
  Mark watermark_;
  bool has_ended_ = false;
};

std::string Describe(const RunningFunction& function) {
  const std::string reach =
      function.reach ? Cat(" back ", *function.reach, function.is_by_time ? " ticks" : " rows")
                     : "";
  return Cat(ToSql(function.call), reach, " AS ", ToSql(ColumnRef(function.name)));
}

}  // namespace

Type TypeOf(const RunningFunction& function, const Schema& input) {
  if (!IsDecayFunction(function.call.function)) {
    return TypeOf(WindowFunction{function.name, function.call}, {}, input);
  }
  const Type type = TypeOf(function.call.args.at(0), input);
  if (!type.is_numeric() && type.id() > TypeId::kBool) {
    Fail(Fault::kQuery, function.call.function, " takes numbers, not ", type);
  }
  return TypeId::kFloat64;
}

OperatorSpecPtr RunningSpec(const RunningOptions& options) {
  std::vector<std::string> functions;
  for (const RunningFunction& function : options.functions) functions.push_back(Describe(function));
  return MakeKeyedSpec<Running>(Cat("Running ", JoinText(functions),
                                    options.keys.empty() ? "" : " by ", JoinText(options.keys)),
                                options);
}

}  // namespace tammar::internal
