#pragma once

#include <chrono>
#include <span>
#include <vector>

#include "graph/operator.h"
#include "graph/pending_input.h"

namespace tammar::internal {

/// What one reader or operator has done, over all its channels.
struct Meter {
  std::atomic<size_t> rows = 0;
  std::atomic<int64_t> nanos = 0;
  MemoryMeter memory;
};

/// One channel's share of a Meter, kept apart until destruction so that threads share no counter.
class Tally {
 public:
  explicit Tally(Meter& meter) : meter_(meter) {}
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  ~Tally() {
    meter_.rows += rows;
    meter_.nanos += time.count();
  }

  /// Adds the time since `since` and moves that to now.
  void Charge(std::chrono::steady_clock::time_point& since) {
    const auto now = std::chrono::steady_clock::now();
    time += now - std::exchange(since, now);
  }

  size_t rows = 0;
  std::chrono::nanoseconds time{};

 private:
  Meter& meter_;
};

/// Fused operators, each feeding the next. It is itself an operator, which answers kYield whenever
/// an operator before the last has made a batch for nothing, so that every call is short. A batch
/// of many bytes goes from one operator to the next in pieces.
class Pipeline : public Operator {
 public:
  /// `specs` is not empty, and `meters` has one entry for each. Both outlive the pipeline.
  Pipeline(std::span<const OperatorSpecPtr> specs, std::span<Meter> meters,
           ChannelContext& context);

  void Push(Batch batch, int stream) override;
  void Finish(int stream) override;
  Poll Pull(Batch& out) override;
  std::optional<int> WantedStream() const override;
  void AdvanceWatermark(Mark mark, int stream) override;
  Mark Watermark() const override;
  bool TransferState(Archive& archive) override;

 private:
  struct Stage {
    std::unique_ptr<Operator> op;
    std::unique_ptr<Tally> tally;
    bool has_schema = false;
    // What it has emitted and the next stage has yet to get.
    PendingInput emitted;
  };

  static Poll PullPiece(Stage& stage, Batch& out);
  bool PassWatermarkOn();

  std::vector<Stage> stages_;
  // The stage to pull next. Those behind it need input; those before `first_` have finished.
  size_t current_ = 0;
  size_t first_ = 0;
  // The next stage to hear the latest watermark, once those before it have emitted what they can.
  size_t next_to_advance_ = SIZE_MAX;
};

}  // namespace tammar::internal
