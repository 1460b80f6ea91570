#pragma once

#include <deque>
#include <random>

#include "cluster/workers.h"

namespace tammar::internal {

/// Workers that speak the protocol of one query and compute nothing. Each actor of the graph must
/// have one channel in each shard, and none on the driver.
///
/// They run on the coordinator's thread, whenever it waits. A seed decides which worker acts next,
/// and which incident happens to which worker when. A test fails if the query stalls, if a replay
/// is not given exactly the steps that others may have seen, if an actor's end is announced early,
/// or if a consumer runs without the fragments that hold its input.
class SimulatedWorkers final : public Workers {
 public:
  enum class Incident : uint8_t {
    kKill,
    kCutFromDriver,  ///< It is lost, but what it has reported so far still arrives.
    kFreeze,         ///< It is lost, and comes back with all that it had.
    kCutFromPeers,
    kDrain,
    kJoin,
    kSlow,
  };

  /// `incidents` happen within the first `horizon` reports, some at once. `graph` outlives this.
  SimulatedWorkers(const Graph& graph, uint64_t seed, const std::vector<Incident>& incidents = {},
                   size_t horizon = 1);

  /// By reader and work item, how often it is in the lineage that the coordinator keeps.
  std::map<ActorId, std::vector<int>> TimesLogged() const;
  /// Lets every worker that is not gone execute its last commands, and counts the fragments that
  /// are then left.
  size_t CountFragmentsLeft();
  /// How many messages went to and from the coordinator.
  size_t messages() const { return messages_; }
  size_t incidents_so_far() const { return incidents_so_far_; }

  std::vector<Member> Alive() const override;
  bool is_closed() const override { return false; }
  double timeout_seconds() const override { return 1; }
  double Now() const override { return static_cast<double>(ticks_) / kTicksPerSecond; }
  std::shared_ptr<Network> network() const override { return nullptr; }
  void Send(const std::string& address, const ToWorker& message) override;
  void Broadcast(const std::set<std::string>& addresses, const ToWorker& message) override;
  size_t Listen(QueryId /*query*/,
                const std::shared_ptr<BlockingQueue<WorkerEvent>>& /*events*/) override {
    return 0;
  }
  std::optional<WorkerEvent> Await(BlockingQueue<WorkerEvent>& events,
                                   std::chrono::milliseconds timeout) override;

 private:
  // Each report takes one tick, and so does each wait without one.
  static constexpr size_t kTicksPerSecond = 100;

  struct SimulatedFragment {
    int shard = 0;
    bool has_started = false;
    uint64_t pages = 0;
    std::set<ActorId> unfinished;
    std::set<ActorId> ended_in_replay;
    std::map<ActorId, Items> leases;
  };
  struct Worker {
    enum class State : uint8_t { kAlive, kFrozen, kGone };

    std::string address;
    State state = State::kAlive;
    bool is_draining = false;
    bool is_slow = false;
    bool is_busy = false;
    std::set<std::string> unreachable;
    std::deque<std::shared_ptr<const Command>> commands;
    std::deque<Report> reports;
    std::map<FragmentId, SimulatedFragment> fragments;
    std::shared_ptr<const Command> list;
    std::set<ActorId> finished;
  };

  void AddWorker();
  Worker& PickAlive();
  std::optional<WorkerEvent> Inject(Incident incident);
  WorkerEvent Lose(Worker& worker, Worker::State state);
  void Resume(Worker& worker);
  std::optional<WorkerEvent> NextReport();
  void Enqueue(const std::string& address, const std::shared_ptr<const Command>& command);
  void MarkBusy(Worker& worker);

  void Check(const Command& command);
  void CheckReplay(const Launch& launch);
  void CheckEnds(const Milestones& milestones);
  void CheckInputsAreHeld(const FragmentList& list) const;

  static void Execute(Worker& worker, const std::shared_ptr<const Command>& command);
  void Advance(Worker& worker, FragmentId id, SimulatedFragment& fragment);
  static std::vector<FragmentId> UnreachableSources(const Worker& worker, const Actor& actor);
  void ReportUnreachablePeers();

  const Graph& graph_;
  std::mt19937_64 random_;
  std::multimap<size_t, Incident> incidents_due_;  // By tick.
  std::multimap<size_t, Worker*> resumes_due_;
  size_t incidents_so_far_ = 0;
  size_t ticks_ = 0;
  size_t last_commit_tick_ = 0;
  size_t messages_ = 0;
  std::map<std::string, Worker> workers_;
  std::vector<Worker*> busy_;

  std::map<std::pair<FragmentId, uint64_t>, Lineage> unacknowledged_;
  Lineage acknowledged_;
  std::set<std::pair<FragmentId, ActorId>> running_;  // As far as the coordinator has been told.
  std::vector<int> shards_;                           // By actor, with its extra tasks.
  std::set<ActorId> ended_;
};

}  // namespace tammar::internal
