#pragma once

#include <deque>
#include <set>

#include "cluster/adaptive_exchanges.h"
#include "cluster/workers.h"

namespace tammar::internal {

/// What a coordinator knows of its query: the committed lineage, which part has which channels, and
/// who has which work item. It sends nothing. Not thread-safe.
class Ledger {
 public:
  /// `graph` outlives it.
  explicit Ledger(const Graph& graph);

  /// The parts that count.
  const std::map<PartId, PartPlace>& parts() const { return parts_; }
  /// Null if no part that counts has the channel.
  const PartPlace* OwnerOf(ChannelId id) const;
  const Lineage& lineage() const { return lineage_; }
  /// All so far.
  const Milestones& milestones() const { return milestones_; }
  /// Whether every actor that the query is run for has finished.
  bool IsComplete() const;
  Progress progress() const;

  /// `part` counts. Returns the milestones that the page reaches.
  Milestones Record(PartId part, JournalPage page);
  /// The next work items of a reader whose channels may take any: at least `least`, if that many
  /// are left and it is no more than a shard's share.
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

 private:
  // One actor's channels in one shard.
  struct Cell {
    std::optional<PartId> owner;
    int running = 0;  // Channels that have not finished in the owner.
    bool has_finished = false;
    bool is_replay = false;
    // It started from a checkpoint, and so lacks its earlier outputs.
    bool is_restored = false;
    bool has_asked_for_items = false;
  };
  using CellId = std::pair<ActorId, int>;
  struct Pool {
    std::deque<uint32_t> free;
    std::map<uint32_t, PartId> leased;
  };

  bool Exists(CellId cell) const { return graph_.ChannelsOf(cell.first, cell.second).size() > 0; }
  DescribedItems Describe(ActorId actor, const std::vector<uint32_t>& items) const;
  void DescribeReplayedItems(Launch& launch) const;
  int CountEnds(ActorId actor, ChannelRange channels, StepInput::Kind end) const;
  bool IsNeeded(CellId id, const std::set<CellId>& starting) const;
  std::set<CellId> CellsToStart();
  std::vector<int> Loads(const std::vector<Workers::Member>& workers) const;
  std::vector<std::string> HoldersOfOtherCopies(CellId id,
                                                const std::map<CellId, std::string>& picked) const;
  std::optional<std::map<CellId, std::string>> PickWorkers(
      const std::set<CellId>& starting, const std::vector<Workers::Member>& workers) const;
  ChannelLineage ReplayOf(ChannelId id, const std::set<CellId>& starting) const;
  bool HaveTaken(ChannelId id, const Checkpoint& checkpoint,
                 const std::set<CellId>& starting) const;

  const Graph& graph_;
  const std::vector<std::pair<ActorId, ActorId>> edges_;
  std::vector<bool> is_means_;   // By actor: whether it runs only for the sake of others.
  std::vector<ActorId> groups_;  // Actors that share state in a process have the same number.
  std::vector<std::vector<Cell>> cells_;
  std::vector<Pool> pools_;
  std::map<PartId, PartPlace> parts_;
  PartId next_part_ = 0;
  Lineage lineage_;
  std::vector<EdgeTypes> types_;
  AdaptiveExchanges exchanges_;
  Milestones milestones_;
  size_t items_logged_ = 0;
};

}  // namespace tammar::internal
