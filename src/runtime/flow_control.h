// The rules of flow in one scheduler: which actor may start, what a channel takes next, and what
// becomes of an output whose inbox is full.
//
// Each input of each channel has an inbox of bounded size. To make a producer wait whenever an
// inbox is full would deadlock. Take a scan that feeds both sides of a join:
//
//   scan --+--> [build inbox] --> join, which takes its whole build side first
//          `--> [probe inbox] --'
//
// The probe inbox fills up. If the scan waited for it, the build side would never end. So a
// producer waits only if the consumer may take its next input from that very inbox. Any other full
// inbox overflows to disk. A waiting producer thus always has a consumer that can go on, or that
// itself waits for one further downstream. The graph has no cycles, so every such chain of waits
// ends at a channel that can run.
//
// Two kinds of edge differ:
//
// - The consumer of an ordered edge alternates among its sources, so it soon comes back to each. To
//   spill whatever it does not want at the moment would spill most rows. Producers therefore wait,
//   and overflow only once the scheduler has found that nothing else can move (AllowOverflow).
// - On an edge that concatenates, a shard's producers wait until the shards before it have ended,
//   however long that takes. They have no other consumer, so they hold up nothing else.
#pragma once

#include <deque>
#include <set>
#include <vector>

#include "runtime/channel.h"
#include "runtime/inbox.h"

namespace tammar::internal {

/// Holds the inboxes and the work items, and runs no operator. The scheduler's lock guards it.
class FlowControl {
 public:
  /// What to do with an output.
  enum class Room : uint8_t {
    kFree,      ///< Deliver it.
    kFull,      ///< Wait.
    kOverflow,  ///< Spill the output, then deliver it.
    kClosed,    ///< The consumer has finished, or has had this output: drop it.
  };

  /// All arguments must outlive it. `hosted` has this scheduler's channels of each actor. `remote`
  /// is null if those are all the channels.
  FlowControl(const Graph& graph, const std::vector<ChannelRange>& hosted,
              std::deque<EdgeState>& edges, RunContext& run, const Lineage& replay, Remote* remote);

  /// The lineage that the channel must repeat, which is empty on its first attempt.
  const ChannelLineage& ReplayOf(ChannelId id) const { return *At(id).replay; }
  /// Whether the actors and stages that this one waits for have finished.
  bool HasStarted(ActorId actor) const { return actors_[actor].waits_for == 0; }
  bool HasFinishedHere(ActorId actor) const { return actors_[actor].unfinished == 0; }
  /// Whether the actor has consumers, and all of them have finished.
  bool IsUnwanted(ActorId actor) const;

  /// The step that the channel would take now, or nothing if it has to wait. Its last step must be
  /// over. A channel that is replaying can take only the next step of its log.
  std::optional<StepInput> Peek(ChannelId id) const;
  bool HasQueuedInput(ChannelId id) const;
  /// Says why a channel that has not started, or has nothing to take, is waiting.
  std::string DescribeWait(ChannelId id) const;
  /// Removes the input of `step`, which Peek has returned, from its queue.
  StepData Take(ChannelId id, StepInput step);
  void SetWantedInput(ChannelId id, const WantedInput& wanted_input) {
    At(id).wanted_input = wanted_input;
  }
  void DescribeItems(ActorId actor, const std::map<uint32_t, WorkItemPtr>& items) {
    actors_.at(actor).described.insert(items.begin(), items.end());
  }
  void GrantItems(ActorId actor, const std::vector<uint32_t>& items, bool are_last);

  // The next four methods require that the target channel is hosted here.
  Room RoomFor(const RoutedOutput& routed) const;
  /// Puts an output into its inbox, once RoomFor has answered kFree.
  void Deliver(RoutedOutput routed);
  /// If `routed` is waiting for room on an ordered edge, lets some bytes of that edge overflow,
  /// twice as many as the last time, and returns true.
  bool AllowOverflow(const RoutedOutput& routed);
  /// Notes that no more outputs will come over `edge` from the shard of channel `source`.
  void EndShard(size_t edge, int source, int target);

  /// Notes that a channel has finished and its last output has been delivered. Returns the input
  /// that it left unread, which the caller must free outside the lock.
  std::vector<Inbox> Finish(ChannelId id);
  /// Notes that the actor's channels have finished on all workers.
  void NoteFinished(ActorId actor, size_t extra_tasks = 0);

  size_t items_taken() const { return items_taken_; }
  size_t items() const { return items_; }
  size_t steps_replayed() const { return steps_replayed_; }
  size_t bytes_received(ActorId actor) const { return actors_[actor].bytes_received; }

 private:
  struct InputState {
    Inbox inbox;
    // The source's shards that may still send.
    std::set<int> open_shards;
    // The shards of the source's extra tasks that have ended. How many to expect is known only when
    // the source has finished.
    std::set<int> ended_tasks;
    // For each source channel, how many outputs to drop because the restored checkpoint includes
    // them.
    std::map<int, uint64_t> skipped;
    bool has_ended = false;
  };
  struct ChannelState {
    const ChannelLineage* replay = nullptr;
    std::vector<InputState> inputs;
    // The work items that only this channel may read (SourceSpec::ChannelOf).
    std::deque<uint32_t> own_items;
    WantedInput wanted_input;
    size_t steps = 0;
    bool is_finished = false;
  };
  // How many bytes of an ordered edge may overflow.
  struct Overflow {
    // The size of the last allowance.
    size_t allowed = 0;
    size_t left = 0;
  };
  struct ActorState {
    std::vector<ChannelState> channels;  // Those that are hosted.
    std::vector<const EdgeState*> inputs;
    std::vector<size_t> outputs;
    // The actors that wait for this one's hosted channels (Actor::after).
    std::vector<ActorId> followers;
    // The readers that wait for its channels on all workers (Actor::stage).
    std::vector<ActorId> later_stages;
    // How many actors must still finish before it starts.
    int waits_for = 0;
    // How many of its hosted channels have not finished.
    int unfinished = 0;
    bool is_finished = false;
    size_t extra_tasks = 0;
    // The work items that any of its channels may take.
    std::deque<uint32_t> items;
    std::map<uint32_t, WorkItemPtr> described;
    // Only this many of its channels take those items, since the memory limit has no room for more.
    size_t readers = SIZE_MAX;
    // False while the coordinator may grant more items.
    bool has_all_items = true;
    // Whether a grant is on its way. The first comes unasked.
    bool has_asked = true;
    size_t bytes_received = 0;
  };

  ChannelState& At(ChannelId id) {
    return actors_[id.actor].channels[id.channel - hosted_[id.actor].first];
  }
  const ChannelState& At(ChannelId id) const { return const_cast<FlowControl*>(this)->At(id); }
  void SetUp(ActorId id, const Lineage& replay);
  void SetUpItems(ActorId id);
  static void SkipToCheckpoint(ChannelState& channel);
  bool HasEnded(ChannelId id, const EdgeState& input) const;
  bool MayComeNext(ChannelId id, const EdgeState& input) const;
  std::optional<uint32_t> NextSource(ChannelId id, const EdgeState& input) const;
  Room RoomInOrder(const RoutedOutput& routed) const;
  std::optional<StepInput> PeekInputs(ChannelId id) const;
  std::optional<StepInput> LoggedStep(ChannelId id) const;
  bool IsAvailable(ChannelId id, StepInput step) const;
  void TakeItem(ChannelId id, bool is_replayed);
  void FinishHostedChannels(ActorId id);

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
