// The contract between the runtime and everything that computes on batches.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/batch.h"
#include "core/portable_function.h"
#include "graph/context.h"
#include "graph/order.h"

namespace tammar::internal {

/// What Operator::Pull answers.
enum class Poll : uint8_t {
  kOutput,      ///< A batch was stored; there may be more.
  kNeedsInput,  ///< Nothing more until the next Push or Finish.
  kYield,       ///< Some work was done, with no output; pull again.
  kBlocked,     ///< Waiting for the actor's other channels; pull again after WakePeers.
  kFinished,    ///< No more output. Before the input has ended, this stops the input.
};

/// One channel's state of one operator. The runtime pulls until it gets kNeedsInput, and only
/// then pushes a batch or ends a stream. Calls never overlap, but come from any thread; each should
/// take milliseconds. After an exception, only the destructor runs.
///
/// Schemas travel with the data, so an operator binds at a stream's first batch. A stream's schema
/// never changes, any batch may be empty, and a stream has at least one batch: an operator without
/// rows to give emits an empty one. The exception is a stream from user code that never emitted
/// anything, which ends with no batch and no schema.
///
/// The rows and order of the output must follow from the inputs and ChannelContext::Decide alone.
class Operator {
 public:
  virtual ~Operator() = default;

  /// Only an actor's first operator can have streams other than 0.
  virtual void Push(Batch batch, int stream) = 0;
  /// Ends a stream. It is called once for each.
  virtual void Finish(int stream) = 0;
  virtual Poll Pull(Batch& out) = 0;
  /// The stream that must come next, if the operator cares. That stream must not have ended.
  virtual std::optional<int> WantedStream() const { return std::nullopt; }
  /// For streams with marks (graph/order.h). Called like Push: no later row of `stream` precedes
  /// `mark`. Watermarks only keep rows flowing, so the result must not depend on them.
  virtual void AdvanceWatermark(Mark /*mark*/, int /*stream*/) {}
  /// Called when the operator needs input. No later row of its output precedes the result.
  virtual Mark Watermark() const { return {}; }
  /// Saves the state of an operator that needs input, or loads it into a new one. False if the
  /// operator takes no checkpoints.
  virtual bool TransferState(Archive& /*archive*/) { return false; }
};

/// Describes an operator. Immutable, and shared by channels and runs.
class OperatorSpec : public Portable {
 public:
  /// One line, for plans and statistics.
  virtual std::string Describe() const = 0;
  /// Called for every channel before any of them runs, so it must be cheap. Reservations report
  /// to `meter`. This spec, `context` and `meter` outlive the operator.
  virtual std::unique_ptr<Operator> Open(ChannelContext& context, MemoryMeter& meter) const = 0;
};

using OperatorSpecPtr = std::shared_ptr<const OperatorSpec>;

/// The spec of an operator that is constructed from (const Options&, ChannelContext&,
/// MemoryMeter&). The options outlive it, and are something that an Archive can transfer.
template <class OperatorType, class Options>
OperatorSpecPtr MakeOperatorSpec(std::string description, Options options) {
  struct Spec : OperatorSpec {
    Spec(std::string text, Options given)
        : description(std::move(text)), options(std::move(given)) {}
    std::string Describe() const override { return description; }
    std::unique_ptr<Operator> Open(ChannelContext& context, MemoryMeter& meter) const override {
      return std::make_unique<OperatorType>(options, context, meter);
    }
    void Save(Archive& archive) const override {
      archive.SaveCall<&MakeOperatorSpec<OperatorType, Options>>(description, options);
    }
    std::string description;
    Options options;
  };
  return std::make_shared<Spec>(std::move(description), std::move(options));
}

/// The base of an operator that has one input stream, and turns each batch into one batch.
class BatchMapper : public Operator {
 public:
  void Push(Batch batch, int /*stream*/) final { output_ = Map(std::move(batch)); }
  void Finish(int /*stream*/) final { finished_ = true; }
  void AdvanceWatermark(Mark mark, int /*stream*/) final { watermark_ = mark; }
  Mark Watermark() const override { return watermark_; }
  Poll Pull(Batch& out) final {
    if (!output_.schema) return finished_ ? Poll::kFinished : Poll::kNeedsInput;
    out = std::exchange(output_, {});
    return Poll::kOutput;
  }

 protected:
  virtual Batch Map(Batch batch) = 0;
  /// Makes the operator finish after the batch that is being mapped, which stops its input.
  void StopEarly() { finished_ = true; }

 private:
  Batch output_;
  Mark watermark_;
  bool finished_ = false;
};

}  // namespace tammar::internal
