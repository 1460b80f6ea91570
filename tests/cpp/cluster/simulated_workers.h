#pragma once

#include <deque>
#include <random>

#include "cluster/workers.h"

namespace tammar::internal {

/// Workers that speak the protocol of one query and compute nothing. The graph has one channel a
/// shard in each actor, and none on the driver.
///
/// They run on the coordinator's thread, whenever it waits. A seed decides who acts next, and who
/// is lost when. A test fails if the query stalls, if a replay is not given exactly the steps that
/// were acknowledged, or if a consumer runs without the parts that hold its input.
class SimulatedWorkers final : public Workers {
 public:
  /// `losses` of them are lost within the first `horizon` reports. Some are only cut off, and go on
  /// reporting; some are replaced. `graph` outlives this.
  SimulatedWorkers(const Graph& graph, uint64_t seed, size_t losses = 0, size_t horizon = 1);

  /// By reader and work item, how often the coordinator has acknowledged it.
  std::map<ActorId, std::vector<int>> TimesLogged() const;
  /// To and from the coordinator.
  size_t messages() const { return messages_; }

  std::vector<Member> Alive() const override;
  bool is_closed() const override { return false; }
  double timeout_seconds() const override { return 1; }
  double Now() const override { return static_cast<double>(reports_) / 100; }
  std::shared_ptr<Network> network() const override { return nullptr; }
  void Send(const std::string& address, const ToWorker& message) override;
  void Broadcast(const std::set<std::string>& addresses, const ToWorker& message) override;
  size_t Listen(QueryId /*query*/, const std::shared_ptr<Mailbox<Mail>>& /*mailbox*/) override {
    return 0;
  }
  std::optional<Mail> Await(Mailbox<Mail>& mailbox, std::chrono::milliseconds timeout) override;

 private:
  struct Part {
    int shard = 0;
    bool has_started = false;
    uint64_t pages = 0;
    std::set<ActorId> unfinished;
    std::set<ActorId> ended_in_replay;
    std::map<ActorId, Items> leases;
  };
  struct Worker {
    std::string address;
    bool is_alive = true;
    bool is_busy = false;
    std::deque<std::shared_ptr<const Order>> orders;
    std::deque<Report> reports;
    std::map<PartId, Part> parts;
    std::set<ActorId> finished;
  };

  void AddWorker();
  Mail LoseWorker();
  void Enqueue(const std::string& address, const std::shared_ptr<const Order>& order);
  void Check(const Order& order);
  void CheckInputsAreHeld(const Roster& roster) const;
  void Follow(Worker& worker, const Order& order) const;
  void Advance(Worker& worker, PartId id, Part& part);

  const Graph& graph_;
  std::mt19937_64 random_;
  std::multiset<size_t> losses_due_;
  size_t reports_ = 0;
  size_t messages_ = 0;
  std::map<std::string, Worker> workers_;
  std::vector<Worker*> busy_;

  std::map<std::pair<PartId, uint64_t>, Lineage> unacknowledged_;
  Lineage acknowledged_;
  std::set<std::pair<PartId, ActorId>> running_;  // As far as the coordinator has been told.
};

}  // namespace tammar::internal
