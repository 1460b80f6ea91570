#pragma once

#include <deque>
#include <vector>

#include "runtime/channel.h"
#include "runtime/inbox.h"

namespace tammar::internal {

/// A channel's place in a run.
struct ChannelId {
  ActorId actor;
  int channel;
};

/// The rules of flow in one run: which actor may start, what a channel takes next, and when a
/// producer must wait. It holds the queues, and runs no operator. The scheduler's lock guards it.
///
/// A producer waits only for a consumer that will take from that very queue when it is free. Any
/// other full queue overflows to disk, so no cycle of waiting can form.
class Traffic {
 public:
  enum class Room : uint8_t {
    kFree,
    kFull,      ///< Wait.
    kOverflow,  ///< Spill the output, then deliver it.
    kClosed,    ///< The consumer has finished: drop the output.
  };

  /// All arguments outlive it. `replay` may be null.
  Traffic(const Graph& graph, std::deque<EdgeState>& edges, RunContext& run, const Lineage* replay);

  bool HasStarted(ActorId actor) const { return actors_[actor].waits_for == 0; }
  /// Whether the actor has consumers, and all of them have finished.
  bool IsUnwanted(ActorId actor) const;

  /// What the channel, whose last step is over, would take now; nothing if it has to wait.
  std::optional<StepInput> Peek(ChannelId id) const;
  /// `step` comes from Peek.
  Delivery Take(ChannelId id, StepInput step);
  void SetWantedStream(ChannelId id, std::optional<int> stream) { At(id).wanted_stream = stream; }

  Room RoomFor(const Parcel& parcel) const;
  void Deliver(int source_channel, Parcel parcel);

  /// Once the channel's last output has been delivered. Returns the input that it left, which the
  /// caller frees outside the lock.
  std::vector<Inbox> Finish(ChannelId id);

  size_t items_taken() const { return items_taken_; }
  size_t items() const { return items_; }
  size_t bytes_shuffled() const { return bytes_shuffled_; }

 private:
  struct ChannelState {
    std::vector<Inbox> inboxes;  // By input.
    std::vector<bool> has_ended;
    std::deque<uint32_t> own_items;
    std::optional<int> wanted_stream;
    size_t steps = 0;
    bool is_finished = false;
  };
  struct ActorState {
    std::vector<ChannelState> channels;
    std::vector<const EdgeState*> inputs;
    std::vector<ActorId> consumers;
    std::vector<ActorId> waiters;
    int waits_for = 0;
    int unfinished = 0;
    size_t next_item = 0;  // Of those that any channel may take.
  };

  ChannelState& At(ChannelId id) { return actors_[id.actor].channels[id.channel]; }
  const ChannelState& At(ChannelId id) const { return actors_[id.actor].channels[id.channel]; }
  void SetUp(ActorId id);
  bool SourceHasFinished(const EdgeState& input) const;
  bool IsReadable(const EdgeState& input) const;
  bool MayComeNext(ChannelId id, const EdgeState& input) const;
  std::optional<StepInput> PeekInputs(ChannelId id) const;
  std::optional<StepInput> LoggedStep(ChannelId id) const;
  bool IsAvailable(ChannelId id, StepInput step) const;

  const Graph& graph_;
  std::deque<EdgeState>& edges_;
  RunContext& run_;
  const Lineage* replay_;
  std::vector<ActorState> actors_;
  MemoryMeter queue_meter_;
  Reservation queued_;
  size_t items_ = 0;
  size_t items_taken_ = 0;
  size_t bytes_shuffled_ = 0;
};

}  // namespace tammar::internal
