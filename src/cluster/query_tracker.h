// A coordinator's record of its query, and the decisions that follow from it. coordinator.h
// explains the protocol.
//
// The unit of the record is the shard: one actor's channels in one process. Its life is this:
//
//                 Place            its channels commit their end
//   no owner ------------> running ------------------------------> finished
//      ^                      |                                     |    |
//      `-------- Lose --------+---------------- Lose ---------------'    | RetireTasks
//                                                                        v
//                                                                     retired
//
// A shard that has finished keeps its owner, which holds its outputs or its join table. If that is
// lost, the shard runs again only if another shard still needs it.
//
// Each work item of a reader is in exactly one of three places: free in the reader's pool, leased
// to a fragment, or logged in the committed lineage. A loss frees the leased items. Logged ones are
// read again by the replay and by nobody else, so every item counts once.
//
// query_tracker.cc keeps the records, placement.cc decides what runs where, and tasks.cc when tasks
// begin and end.
#pragma once

#include <deque>
#include <set>

#include "cluster/adaptive_exchanges.h"
#include "cluster/workers.h"

namespace tammar::internal {

/// One actor's channels in one process.
struct ShardId {
  ActorId actor = 0;
  int shard = 0;

  friend auto operator<=>(const ShardId&, const ShardId&) = default;
};

/// It sends no message and reads no clock, so tests can drive it directly. Not thread-safe.
class QueryTracker {
 public:
  /// `graph` must outlive it.
  explicit QueryTracker(const Graph& graph);

  /// The live fragments: those that have been placed, and have been neither lost nor retired.
  const std::map<FragmentId, FragmentPlacement>& fragments() const { return fragments_; }
  /// The live fragment that has the channel, or null.
  const FragmentPlacement* OwnerOf(ChannelId id) const;
  /// The size of all lineage that was ever committed, including what has been dropped since.
  size_t lineage_bytes() const { return lineage_bytes_; }
  /// All milestones reached so far.
  const Milestones& milestones() const { return milestones_; }
  /// Whether the actors that make the query's result have finished. Others may still be running, as
  /// below a limit.
  bool IsComplete() const;
  Progress progress() const;
  /// Sets the time, in seconds from any start. It decides when tasks end.
  void set_time(double now) { now_ = now; }

  /// Commits a page of a live fragment. Returns the milestones that are newly reached.
  Milestones Record(FragmentId fragment, JournalPage page);
  /// Leases the reader's next work items to the fragment. It gives at least `least`, if so many are
  /// left and that is no more than a shard's share. To end a task, it answers that no item is left.
  Items Lease(FragmentId fragment, ActorId actor, size_t least = 0);
  /// Notes that the fragment has run low on items. Returns false if it should wait, because its
  /// worker is also replaying a lost shard of that reader. No other worker can help with a replay,
  /// so the replay gets this worker's threads, and the free items go to other workers.
  bool MayLease(FragmentId fragment, ActorId actor);
  /// Whether the actor is a reader whose items any channel may take.
  bool LeasesItems(ActorId actor) const;

  /// Gives a live fragment up. The work items that it had not logged return to the pool.
  void Lose(FragmentId fragment);
  /// Makes new fragments for the shards that must run and have no owner, and returns the commands
  /// that launch them. It may give up other fragments too, if they were restored from a checkpoint
  /// and so lack outputs that are needed again. If `workers` has none that some shard can run on,
  /// it returns nothing and makes no fragment.
  std::optional<std::vector<Launch>> Place(const std::vector<Workers::Member>& workers);

  // These are in tasks.cc.

  /// Whether some reader has free items that an extra task could take.
  bool LacksTasks() const;
  /// Adds a task for each of `workers` that should have one. If it returns true, Place must follow.
  /// Requires that no shard is waiting to be placed.
  bool AddTasks(const std::vector<Workers::Member>& workers);
  /// Forgets the tasks that no recovery can need, and returns their shards. Their fragments may
  /// stop being live.
  std::vector<ShardId> RetireTasks();
  /// The tasks of these workers get no more items.
  void set_draining(std::set<std::string> addresses) { draining_ = std::move(addresses); }
  /// Estimates the work that is left from the pace so far, which it measures from call to call.
  Backlog MeasureBacklog();
  bool RunsTasksAt(const std::string& address) const;

 private:
  struct EdgeEnds {
    ActorId source = 0;
    ActorId consumer = 0;
  };
  struct ShardState {
    std::optional<FragmentId> owner;
    /// How many of its channels have not finished in the current owner.
    int running = 0;
    /// Whether it has finished in any owner. This stays true while it runs again.
    bool has_finished = false;
    /// Whether the current owner got logged steps to repeat.
    bool is_replay = false;
    /// Whether the current owner started from a checkpoint, and so lacks the earlier outputs.
    bool is_restored = false;
    /// Whether it belongs to a task that no recovery can need.
    bool is_retired = false;
    /// For a reader: whether it has been given items, and has not been told that they were the
    /// last.
    bool takes_items = false;
    double launched_at = 0;
    /// When it first asked for more items, which shows that it has started and is past any replay.
    std::optional<double> first_asked_at;
    // The worker that a new task is meant for.
    std::string wanted_address;
  };
  /// The work items of one reader that are not logged yet.
  struct ItemPool {
    std::deque<uint32_t> free;
    std::map<uint32_t, FragmentId> leased;
    std::optional<double> first_asked_at;
    /// Whether some channel has ended because nothing wanted more rows. The rest is then never
    /// read.
    bool is_abandoned = false;
    /// The time spent on its items, summed over the workers.
    double seconds_read = 0;
  };
  /// The shards that are about to be placed, and two indexes of them.
  struct Starts {
    std::set<ShardId> shards;
    std::set<ActorId> actors;
    /// The same, with each actor replaced by its colocation group.
    std::set<ShardId> groups;
  };

  bool Exists(ShardId id) const { return graph_.ChannelsOf(id.actor, id.shard).size() > 0; }
  int ShardsOf(ActorId actor) const { return static_cast<int>(shard_states_[actor].size()); }
  int ShardsTaking(ActorId actor) const;
  size_t LeaseSize(ActorId actor, int channels) const;
  void RecordChannel(FragmentId fragment, ChannelId id, ChannelLineage added, Milestones& reached);
  bool FeedsDriver(ActorId actor) const;
  bool HaveAllFinished(ActorId actor) const;
  void FinishIfOver(ActorId actor, Milestones& reached);
  void SettleTypes(size_t edge, Milestones& reached);
  DescribedItems Describe(ActorId actor, const std::vector<uint32_t>& items) const;
  void DescribeItemsOf(Launch& launch) const;
  int CountEnds(ActorId actor, ChannelRange channels, StepInput::Kind end) const;

  bool FeedsAny(ActorId actor, const std::set<ActorId>& consumers) const;
  bool IsNeeded(ShardId id, const Starts& starts, const std::vector<bool>& is_running) const;
  bool ExtendStarts(Starts& starts);
  std::set<ShardId> ShardsToStart();
  std::vector<int> Loads(const std::vector<Workers::Member>& workers) const;
  std::vector<std::string> HoldersOfOtherCopies(ShardId id,
                                                const std::map<ShardId, std::string>& picked) const;
  std::optional<std::map<ShardId, std::string>> PickWorkers(
      const std::set<ShardId>& starting, const std::vector<Workers::Member>& workers) const;
  ChannelLineage ReplayOf(ChannelId id, const std::set<ShardId>& starting) const;
  bool HaveTaken(ChannelId id, const Checkpoint& checkpoint,
                 const std::set<ShardId>& starting) const;

  bool HasTasks(ActorId reader) const;
  bool AreTasksOver(ActorId reader) const;
  std::vector<std::string> WorkersForNewTasks(ActorId reader,
                                              const std::vector<Workers::Member>& workers) const;
  bool HasSent(ActorId reader, int shard) const;
  bool ShouldEndTask(ActorId reader, int shard) const;
  bool MayHaveBeenSeen(ActorId reader, int shard) const;
  void DiscardTask(ActorId reader, int shard);
  bool CanRetire(ActorId reader, int shard) const;
  void ForgetLineage(ShardId id);

  const Graph& graph_;
  std::vector<EdgeEnds> edges_;  // By the edge's number.
  /// For each actor, whether it runs only for the sake of others.
  std::vector<bool> is_intermediate_;
  /// For each actor, its colocation group (Graph::ColocationGroups).
  const std::vector<ActorId> groups_;
  /// For each group, its actors.
  std::vector<std::vector<ActorId>> members_;
  /// By actor and shard. Each extra task adds a shard to the actors of its group.
  std::vector<std::vector<ShardState>> shard_states_;
  std::vector<ItemPool> pools_;
  std::map<FragmentId, FragmentPlacement> fragments_;
  FragmentId next_fragment_ = 0;
  Lineage lineage_;
  size_t lineage_bytes_ = 0;
  std::vector<EdgeTypes> types_;
  AdaptiveExchanges exchanges_;
  Milestones milestones_;
  size_t items_logged_ = 0;

  double now_ = 0;
  std::optional<double> backlog_measured_at_;
  /// How many of each channel's outputs the driver has taken.
  std::map<ChannelId, size_t> taken_by_driver_;
  /// The finished tasks that feed the driver and are not retired yet, each named by its reader.
  std::set<ShardId> retiring_;
  std::set<std::string> draining_;
};

}  // namespace tammar::internal
