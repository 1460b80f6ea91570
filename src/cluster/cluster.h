#pragma once

#include <thread>

#include "cluster/link.h"
#include "cluster/workers.h"

namespace tammar::internal {

/// A driver's workers: their streams, and which of them are alive. Whoever starts the workers adds
/// them. One is lost when its stream ends or it is removed, and for as long as it is silent.
/// Thread-safe.
class Cluster final : public Workers {
 public:
  Cluster(Credentials credentials, double timeout_seconds);
  ~Cluster() override;

  /// Returns once the worker has answered. Throws an I/O error.
  void Add(const std::string& address, std::set<std::string> tags);
  void Remove(const std::string& address);
  /// Removes all workers, and makes queries fail rather than wait for new ones.
  void Close();
  void SendToAll(const ToWorker& message) const;

  std::vector<Member> Alive() const override;
  bool is_closed() const override { return is_closed_; }
  double timeout_seconds() const override { return timeout_seconds_; }
  std::shared_ptr<Network> network() const override { return network_; }
  void Send(const std::string& address, const ToWorker& message) override;
  void Broadcast(const std::set<std::string>& addresses, const ToWorker& message) override;
  size_t Listen(QueryId query, const std::shared_ptr<Mailbox<Mail>>& mailbox) override;
  std::optional<Mail> Await(Mailbox<Mail>& mailbox, std::chrono::milliseconds timeout) override {
    return mailbox.Take(timeout);
  }

 private:
  struct Connection;

  void Read(Connection& connection) noexcept;
  void Watch(const std::stop_token& stop);
  void AnnounceLoss(Connection& connection);

  const Credentials credentials_;
  const std::shared_ptr<Network> network_;
  const double timeout_seconds_;
  std::atomic<bool> is_closed_ = false;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Connection>> connections_;  // In the order in which they were added.
  std::map<std::string, Connection*> by_address_;
  std::map<QueryId, std::weak_ptr<Mailbox<Mail>>> listeners_;
  std::jthread watching_;
};

}  // namespace tammar::internal
