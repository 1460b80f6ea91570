#pragma once

#include <deque>
#include <set>

#include "cluster/adaptive_exchanges.h"
#include "cluster/workers.h"

namespace tammar::internal {

/// What a coordinator knows of its query: the committed lineage, which part has which channels, and
/// who has which work item. It sends nothing, and reads no clock. Not thread-safe.
class Ledger {
 public:
  /// An actor, and one of its shards.
  using CellId = std::pair<ActorId, int>;

  /// `graph` outlives it.
  explicit Ledger(const Graph& graph);

  /// The parts that count.
  const std::map<PartId, PartPlace>& parts() const { return parts_; }
  /// Null if no part that counts has the channel.
  const PartPlace* OwnerOf(ChannelId id) const;
  /// Of all that was committed, though some has been dropped since.
  size_t lineage_bytes() const { return lineage_bytes_; }
  /// All so far.
  const Milestones& milestones() const { return milestones_; }
  /// Whether every actor that the query is run for has finished.
  bool IsComplete() const;
  Progress progress() const;
  /// In seconds from any start. The length of tasks goes by it.
  void set_time(double now) { now_ = now; }

  /// `part` counts. Returns the milestones that the page reaches.
  Milestones Record(PartId part, JournalPage page);
  /// The next work items of a reader whose channels may take any: at least `least`, if that many
  /// are left and it is no more than a shard's share. A task may be told that none is left.
  Items Lease(PartId part, ActorId actor, size_t least = 0);
  /// Notes that the part has run low on items. False if it should wait for more: its worker is
  /// replaying that reader for a lost one, which no other worker can help with.
  bool MayLease(PartId part, ActorId actor);
  bool DealsItems(ActorId actor) const;

  /// The part no longer counts. The work items that it had not logged are dealt again.
  void Lose(PartId part);
  /// Gives new parts the channels that must run and have none. It may lose further parts, which
  /// lack outputs that are needed again. Returns nothing, and changes nothing else, if `workers`
  /// has none that a part needs.
  std::optional<std::vector<Launch>> Place(const std::vector<Workers::Member>& workers);

  // These are in tasks.cc.

  /// Whether some reader has items that a further task could take.
  bool LacksTasks() const;
  /// Makes a task for each of `workers` that should have one. If it returns true, Place must
  /// follow. Only while nothing waits to be placed.
  bool AddTasks(const std::vector<Workers::Member>& workers);
  /// Forgets the tasks that no recovery can need, and returns their cells. Parts may cease to
  /// count.
  std::vector<CellId> RetireTasks();
  /// The tasks of these workers get no more items.
  void set_draining(std::set<std::string> addresses) { draining_ = std::move(addresses); }
  /// By the pace so far, which it measures from one call to the next.
  Backlog MeasureBacklog();
  bool RunsTasksAt(const std::string& address) const;

 private:
  // One actor's channels in one shard.
  struct Cell {
    std::optional<PartId> owner;
    int running = 0;  // Channels that have not finished in the owner.
    bool has_finished = false;
    bool is_replay = false;
    // It started from a checkpoint, and so lacks its earlier outputs.
    bool is_restored = false;
    // No recovery can need it.
    bool is_retired = false;
    // Of a reader: whether it has been given items, and not been told that they were the last.
    bool takes_items = false;
    double launched_at = 0;
    std::optional<double> first_asked_at;
    // The worker that a new task is meant for.
    std::string wanted_address;
  };
  struct Pool {
    std::deque<uint32_t> free;
    std::map<uint32_t, PartId> leased;
    std::optional<double> first_asked_at;
    // Some channel has ended because nothing wanted more rows.
    bool is_abandoned = false;
    // The sum over the workers that have been taking its items.
    double seconds_read = 0;
  };
  // The cells that are about to be placed.
  struct Starts {
    std::set<CellId> cells;
    std::set<ActorId> actors;
    std::set<CellId> groups;  // A group's number, and a shard.
  };

  bool Exists(CellId cell) const { return graph_.ChannelsOf(cell.first, cell.second).size() > 0; }
  int ShardsOf(ActorId actor) const { return static_cast<int>(cells_[actor].size()); }
  int ShardsTaking(ActorId actor) const;
  void RecordChannel(PartId part, ChannelId id, ChannelLineage added, Milestones& reached);
  bool FeedsDriver(ActorId actor) const;
  bool HaveAllFinished(ActorId actor) const;
  void FinishIfOver(ActorId actor, Milestones& reached);
  void SettleTypes(size_t edge, Milestones& reached);
  DescribedItems Describe(ActorId actor, const std::vector<uint32_t>& items) const;
  void DescribeItemsOf(Launch& launch) const;
  int CountEnds(ActorId actor, ChannelRange channels, StepInput::Kind end) const;

  bool IsNeeded(CellId id, const Starts& starts, const std::vector<bool>& is_running) const;
  std::set<CellId> CellsToStart();
  std::vector<int> Loads(const std::vector<Workers::Member>& workers) const;
  std::vector<std::string> HoldersOfOtherCopies(CellId id,
                                                const std::map<CellId, std::string>& picked) const;
  std::optional<std::map<CellId, std::string>> PickWorkers(
      const std::set<CellId>& starting, const std::vector<Workers::Member>& workers) const;
  ChannelLineage ReplayOf(ChannelId id, const std::set<CellId>& starting) const;
  bool HaveTaken(ChannelId id, const Checkpoint& checkpoint,
                 const std::set<CellId>& starting) const;

  bool HasTasks(ActorId reader) const;
  bool AreTasksOver(ActorId reader) const;
  bool HasSent(ActorId reader, int shard) const;
  bool ShouldEndTask(ActorId reader, int shard) const;
  void DiscardIfUnseen(ActorId reader, int shard);
  bool CanRetire(ActorId reader, int shard) const;
  void ForgetLineage(CellId cell);

  const Graph& graph_;
  const std::vector<std::pair<ActorId, ActorId>> edges_;
  std::vector<bool> is_means_;         // By actor: whether it runs only for the sake of others.
  const std::vector<ActorId> groups_;  // See Graph::Groups.
  std::vector<std::vector<ActorId>> members_;  // By group.
  std::vector<std::vector<Cell>> cells_;
  std::vector<Pool> pools_;
  std::map<PartId, PartPlace> parts_;
  PartId next_part_ = 0;
  Lineage lineage_;
  size_t lineage_bytes_ = 0;
  std::vector<EdgeTypes> types_;
  AdaptiveExchanges exchanges_;
  Milestones milestones_;
  size_t items_logged_ = 0;

  double now_ = 0;
  std::optional<double> backlog_measured_at_;
  std::map<ChannelId, size_t> taken_by_driver_;  // How many of a channel's outputs.
  std::set<CellId> retiring_;  // The finished tasks, by their readers, that feed the driver.
  std::set<std::string> draining_;
};

}  // namespace tammar::internal
