#pragma once

#include "cluster/workers.h"

namespace tammar::internal {

/// A driver's connections to its workers, and its view of which of them are alive.
///
/// Whoever starts a worker adds it here. A worker is lost for good when its stream ends or it is
/// removed. One that has been silent for the timeout is lost too, but counts as alive again if it
/// is heard from; queries then treat it as a new worker. Every running query is told of each loss.
///
/// The cluster has one thread, however many workers there are. Thread-safe. In a forked process it
/// runs no query, and leaves the workers alone.
class Cluster final : public Workers {
 public:
  Cluster(const Credentials& credentials, double timeout_seconds);
  ~Cluster() override;

  /// Connects to a worker, and returns once it has answered. Throws an I/O error.
  void Add(const std::string& address, std::set<std::string> tags);
  void Remove(const std::string& address);
  /// The worker gets no new work, and running queries move theirs off it.
  void Drain(const std::string& address);
  /// Whether the cluster has ever had several workers at once, or ExpectGrowth has been called.
  bool may_have_several() const;
  void ExpectGrowth();
  /// The cluster is in use while it runs a query, or while a token that this returned is alive.
  std::shared_ptr<const void> KeepInUse();
  /// How long the cluster has not been in use.
  double idle_seconds() const;
  /// The sum of the backlogs of all its queries.
  Backlog backlog() const;
  /// Removes the worker and returns true, unless the cluster is in use.
  bool RemoveIfIdle(const std::string& address);
  /// Removes all workers, and makes queries fail rather than wait for new ones.
  void Close();
  void SendToAll(const ToWorker& message) const;

  std::vector<Member> Alive() const override;
  bool is_closed() const override { return is_closed_; }
  double timeout_seconds() const override { return timeout_seconds_; }
  double Now() const override;
  std::shared_ptr<Network> network() const override { return network_; }
  void Send(const std::string& address, const ToWorker& message) override;
  void Broadcast(const std::set<std::string>& addresses, const ToWorker& message) override;
  size_t Listen(QueryId query, const std::shared_ptr<BlockingQueue<WorkerEvent>>& events) override;
  void NoteBacklog(QueryId query, Backlog backlog) override;
  std::optional<WorkerEvent> Await(BlockingQueue<WorkerEvent>& events,
                                   std::chrono::milliseconds timeout) override {
    return events.Take(timeout);
  }

 private:
  struct Link;
  class Membership;

  bool IsInherited() const;

  // The id of the process that made the cluster.
  const int process_;
  const double timeout_seconds_;
  std::atomic<bool> is_closed_ = false;
  // The network's callbacks may outlive the cluster, and share this.
  const std::shared_ptr<Membership> members_;
  const std::shared_ptr<Network> network_;
};

}  // namespace tammar::internal
