#pragma once

#include <deque>
#include <set>
#include <vector>

#include "runtime/channel.h"
#include "runtime/inbox.h"

namespace tammar::internal {

/// The rules of flow in one scheduler: which actor may start, what a channel takes next, and when a
/// producer must wait. It holds the queues, and runs no operator. The scheduler's lock guards it.
///
/// A producer waits only for a consumer that will take from that very queue when it is free. Any
/// other full queue overflows to disk, so no cycle of waiting can form. The exception is an ordered
/// edge, whose consumer takes turns among sources and streams: its producers wait for their turn,
/// and overflow only once the scheduler has found that nothing else can move. On an edge that
/// concatenates, they wait for as long as it takes, since they hold up nobody else.
class Traffic {
 public:
  enum class Room : uint8_t {
    kFree,
    kFull,      ///< Wait.
    kOverflow,  ///< Spill the output, then deliver it.
    kClosed,    ///< The consumer has finished, or has had this output: drop it.
  };

  /// All arguments outlive it. `remote` is null if all channels are hosted.
  Traffic(const Graph& graph, const std::vector<ChannelRange>& hosted, std::deque<EdgeState>& edges,
          RunContext& run, const Lineage& replay, Remote* remote);

  /// Empty for a channel's first attempt.
  const ChannelLineage& ReplayOf(ChannelId id) const { return *At(id).replay; }
  bool HasStarted(ActorId actor) const { return actors_[actor].waits_for == 0; }
  bool HasFinishedHere(ActorId actor) const { return actors_[actor].unfinished == 0; }
  /// Whether the actor has consumers, and all of them have finished.
  bool IsUnwanted(ActorId actor) const;

  /// What the channel, whose last step is over, would take now; nothing if it has to wait.
  std::optional<StepInput> Peek(ChannelId id) const;
  bool HasQueuedInput(ChannelId id) const;
  /// For a channel that has not started, or has nothing to take.
  std::string DescribeWait(ChannelId id) const;
  /// `step` comes from Peek.
  Delivery Take(ChannelId id, StepInput step);
  void SetWants(ChannelId id, const Wants& wants) { At(id).wants = wants; }
  void DescribeItems(ActorId actor, const std::map<uint32_t, WorkItemPtr>& items) {
    actors_.at(actor).described.insert(items.begin(), items.end());
  }
  void GrantItems(ActorId actor, const std::vector<uint32_t>& items, bool are_last);

  /// These four are for a target that is hosted.
  Room RoomFor(const Parcel& parcel) const;
  void Deliver(Parcel parcel);
  /// Lets some outputs overflow, and more each time. False unless `parcel` waits on an ordered
  /// edge.
  bool AllowOverflow(const Parcel& parcel);
  /// No more will come over `edge` from the shard of channel `source`.
  void EndShard(size_t edge, int source, int target);

  /// Once the channel's last output has been delivered. Returns the input that it left, which the
  /// caller frees outside the lock.
  std::vector<Inbox> Finish(ChannelId id);
  /// All the actor's channels, anywhere, have finished.
  void NoteFinished(ActorId actor, size_t further_tasks = 0);

  size_t items_taken() const { return items_taken_; }
  size_t items() const { return items_; }
  size_t steps_replayed() const { return steps_replayed_; }
  size_t bytes_received(ActorId actor) const { return actors_[actor].bytes_received; }

 private:
  struct InputState {
    Inbox inbox;
    std::set<int> open_shards;
    /// The shards of further tasks, whose number is known only when their actor has finished.
    std::set<int> ended_tasks;
    /// By source: the outputs that a checkpoint has in it.
    std::map<int, uint64_t> skipped;
    bool has_ended = false;
  };
  struct ChannelState {
    const ChannelLineage* replay = nullptr;
    std::vector<InputState> inputs;
    std::deque<uint32_t> own_items;
    Wants wants;
    size_t steps = 0;
    bool is_finished = false;
  };
  struct Overflow {
    size_t allowed = 0;  // The last time.
    size_t left = 0;
  };
  struct ActorState {
    std::vector<ChannelState> channels;  // Those that are hosted.
    std::vector<const EdgeState*> inputs;
    std::vector<size_t> outputs;
    std::vector<ActorId> followers;     // They wait for its hosted channels,
    std::vector<ActorId> later_stages;  // and these for all.
    int waits_for = 0;
    int unfinished = 0;
    bool is_finished = false;
    size_t further_tasks = 0;
    std::deque<uint32_t> items;  // Those that any channel may take.
    std::map<uint32_t, WorkItemPtr> described;
    // So many of its first channels take those. The memory limit has no room for more.
    size_t readers = SIZE_MAX;
    bool has_all_items = true;
    bool has_asked = true;
    size_t bytes_received = 0;
  };

  ChannelState& At(ChannelId id) {
    return actors_[id.actor].channels[id.channel - hosted_[id.actor].first];
  }
  const ChannelState& At(ChannelId id) const { return const_cast<Traffic*>(this)->At(id); }
  void SetUp(ActorId id, const Lineage& replay);
  void SetUpItems(ActorId id);
  static void SkipToCheckpoint(ChannelState& channel);
  bool HasEnded(ChannelId id, const EdgeState& input) const;
  bool MayComeNext(ChannelId id, const EdgeState& input) const;
  std::optional<uint32_t> NextSource(ChannelId id, const EdgeState& input) const;
  Room RoomInOrder(const Parcel& parcel) const;
  std::optional<StepInput> PeekInputs(ChannelId id) const;
  std::optional<StepInput> LoggedStep(ChannelId id) const;
  bool IsAvailable(ChannelId id, StepInput step) const;
  void TakeItem(ChannelId id, bool is_replayed);

  const Graph& graph_;
  const std::vector<ChannelRange>& hosted_;
  std::deque<EdgeState>& edges_;
  RunContext& run_;
  Remote* remote_;
  std::vector<ActorState> actors_;
  std::vector<Overflow> overflows_;  // By edge.
  MemoryMeter queue_meter_;
  Reservation queued_;
  size_t items_ = 0;
  size_t items_taken_ = 0;
  size_t steps_replayed_ = 0;
};

}  // namespace tammar::internal
