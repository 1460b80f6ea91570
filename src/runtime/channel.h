// One parallel instance of an actor, and how it logs and replays its work.
//
// A channel works in *steps*. A step takes one input (a work item, one output of another channel,
// or the end of an input) and lasts until the operators ask for more:
//
//                  Take                   Advance
//   kNeedsInput ---------> kWorking -----------------> kFinished
//        ^                  |  |  ^
//        `---- Advance -----'  v  | Advance, after a wake-up
//                            kBlocked
//
// The channel's outputs are a function of the sequence of its steps and of the answers that Decide
// gave. When the run logs lineage, the channel writes both to the journal, with a checksum of each
// output. A replay gets that log in Setup::replay. FlowControl then hands it the same steps in the
// same sequence, Decide repeats the logged answers, and each output is checked against its
// checksum. Past the end of the log, the channel goes on like any other.
#pragma once

#include <deque>
#include <functional>

#include "graph/graph.h"
#include "runtime/ordered_input.h"
#include "runtime/remote.h"
#include "runtime/sender.h"

namespace tammar::internal {

/// The input of one step, with the data that the scheduler hands over for it.
struct StepData {
  StepInput step;
  /// Set for a kOutput step.
  Output output;
  /// Set for a kItem step if the driver has described the item.
  WorkItemPtr item;
};

/// The input that a channel wants next. A member that is not set allows any.
struct WantedInput {
  /// See Operator::WantedStream.
  std::optional<int> stream;
  /// For each input that is ordered, the source channel that its merge is waiting for.
  std::vector<std::optional<int>> sources;
};

/// The state of one edge, which all channels of a scheduler share.
struct EdgeState {
  EdgeState(const Edge& spec, ActorId consumer_id, uint16_t position, bool is_distributed)
      : edge(spec),
        consumer(consumer_id),
        input(position),
        schema(spec.untyped_code, is_distributed) {}

  const Edge& edge;
  ActorId consumer;
  uint16_t input;  ///< Its position among the consumer's inputs.
  EdgeSchema schema;
  /// Takes the outputs that do not fit into the consumer's inboxes.
  std::unique_ptr<SpillFile> overflow;
  /// The partitioner that was chosen for an adaptive edge. Read it only once `is_planned` is true.
  Partitioner planned;
  std::atomic<bool> is_planned = false;
};

/// Owns a channel's reader, operators and senders. It knows nothing of threads or queues, which are
/// the scheduler's job. One thread at a time may use it, and must hold no lock, since it runs user
/// code.
class Channel : private ChannelContext {
 public:
  enum class State : uint8_t { kWorking, kNeedsInput, kBlocked, kFinished };

  struct Setup {
    const Graph& graph;
    ChannelId id;
    /// The actor's channels in this scheduler, including this one.
    ChannelRange peers;
    RunContext& run;
    std::deque<EdgeState>& edges;
    /// The reader's meter, if the actor has a reader, and then one for each operator.
    std::span<Meter> meters;
    std::function<void()> wake_peers;
    /// What an earlier attempt did, and this one must repeat.
    const ChannelLineage& replay;
    Journal& journal;
    /// Null if the whole run is in this process.
    Remote* remote;
  };

  /// Everything that `setup` refers to must outlive the channel.
  explicit Channel(Setup setup);

  /// Begins a step. The state must be kNeedsInput, unless the step is kAbandoned.
  void Take(StepData data);
  /// Does a small amount of the step's work, such as one call of each operator, and updates
  /// state().
  void Advance();

  State state() const { return state_; }
  /// Whether the channel is blocked on a read from storage, which no other channel can speed up.
  bool awaits_storage() const { return state_ == State::kBlocked && awaits_storage_; }
  const WantedInput& wanted_input() const { return wanted_input_; }
  /// Sealed outputs, oldest first, for the scheduler to take.
  std::deque<RoutedOutput>& outbox() { return outbox_; }

 private:
  bool Decide(bool observed) override;
  void WakePeers() override { setup_.wake_peers(); }
  size_t origin() const override { return origin_; }
  void ReportStatistics(const ChannelStatistics& statistics) override;
  bool IsExchangePlanned() const override { return adaptive_output_->is_planned; }

  SenderPlace PlaceOn(const EdgeState& edge) const;
  void TakeOutput(EdgeState& input, int source, Output output);
  void TakeEnd(size_t input);
  void Feed();
  void Read();
  bool FeedMerged();
  void EndStep();
  void Emit(const Batch& batch);
  void Close();
  void LearnTypes(size_t edge, const Batch& batch);
  void LogStep(StepInput step);
  void LogOutputs(size_t first);
  void TransferOwnState(Archive& state);
  bool IsCheckpointStep() const;
  void TakeCheckpoint();
  void Restore(const Checkpoint& checkpoint);

  Setup setup_;
  const Actor& actor_;
  std::vector<EdgeState*> inputs_;
  std::vector<std::unique_ptr<OrderedInput>> ordered_;  // By input; null where it has no order.
  std::unique_ptr<Source> source_;
  ChannelCounters* source_counters_ = nullptr;
  std::unique_ptr<Pipeline> pipeline_;
  const EdgeState* adaptive_output_ = nullptr;
  std::deque<Sender> senders_;
  std::deque<RoutedOutput> outbox_;

  // What the step has yet to give to the first operator, in this order.
  bool is_reading_ = false;
  bool awaits_storage_ = false;
  PendingInput read_;
  Batch pending_batch_;
  OrderedInput* merging_ = nullptr;
  bool pending_end_ = false;
  int pending_stream_ = 0;
  // For each input, whether the operators have had a batch of it, and so know its schema.
  std::vector<uint8_t> has_schema_;

  State state_ = State::kWorking;
  WantedInput wanted_input_;
  size_t origin_ = SIZE_MAX;
  bool has_begun_ = false;
  // Seeds random() from the plan and the channel's id, so that a replay draws the same numbers.
  uint64_t random_state_;
  uint64_t steps_ = 0;
  uint64_t decisions_asked_ = 0;
  uint64_t outputs_ = 0;
};

}  // namespace tammar::internal
