#pragma once

#include <span>
#include <vector>

#include "graph/operator.h"
#include "graph/pending_input.h"
#include "runtime/meter.h"

namespace tammar::internal {

/// A chain of fused operators, each feeding the next. It is itself an operator.
///
/// Pull walks back along the chain until some operator has output, and then pushes that forward. If
/// the rows are used up before the end of the chain, as by an aggregate, it answers kYield instead
/// of walking back again, so that every call is short. A batch of many bytes goes from one operator
/// to the next in slices.
class Pipeline : public Operator {
 public:
  /// `specs` must not be empty, and `meters` has one entry for each. Both must outlive the
  /// pipeline.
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
  struct Entry {
    std::unique_ptr<Operator> op;
    ChannelCounters* counters;
    bool has_schema = false;
    // The rows that it has emitted and the next operator has yet to get.
    PendingInput emitted;
  };

  static Poll PullSlice(Entry& entry, Batch& out);
  bool PassWatermarkOn();

  std::vector<Entry> chain_;
  // The operator to pull next. All later ones need input.
  size_t current_ = 0;
  // The operators before this one have finished, and have been destroyed.
  size_t first_ = 0;
  // The next operator to get the latest watermark, once the earlier ones have emitted all they can.
  size_t next_to_advance_ = SIZE_MAX;
};

}  // namespace tammar::internal
