#pragma once

#include "cluster/workers.h"

namespace tammar::internal {

/// A driver's workers: their streams, and which of them are alive. Whoever starts the workers adds
/// them. One is lost when its stream ends or it is removed, and for as long as it is silent.
/// It has one thread, however many they are. Thread-safe. In a forked process it runs no query, and
/// leaves the workers alone.
class Cluster final : public Workers {
 public:
  Cluster(const Credentials& credentials, double timeout_seconds);
  ~Cluster() override;

  /// Returns once the worker has answered. Throws an I/O error.
  void Add(const std::string& address, std::set<std::string> tags);
  void Remove(const std::string& address);
  /// The worker gets no new work, and running queries move theirs off it.
  void Drain(const std::string& address);
  /// Whether it has had several workers at once, or has been told to expect them.
  bool may_have_several() const;
  void ExpectGrowth();
  /// It is in use while it has a query, or while one of these lives.
  std::shared_ptr<const void> KeepInUse();
  /// 0 while it is in use.
  double idle_seconds() const;
  /// Of all its queries.
  Backlog backlog() const;
  /// False if the cluster is in use.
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
  size_t Listen(QueryId query, const std::shared_ptr<Mailbox<Mail>>& mailbox) override;
  void NoteBacklog(QueryId query, Backlog backlog) override;
  std::optional<Mail> Await(Mailbox<Mail>& mailbox, std::chrono::milliseconds timeout) override {
    return mailbox.Take(timeout);
  }

 private:
  struct Link;
  class Membership;

  bool IsInherited() const;

  const int process_;
  const double timeout_seconds_;
  std::atomic<bool> is_closed_ = false;
  // The network's callbacks may outlive the cluster, and share this.
  const std::shared_ptr<Membership> members_;
  const std::shared_ptr<Network> network_;
};

}  // namespace tammar::internal
