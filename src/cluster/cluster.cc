#include "cluster/cluster.h"

#include <algorithm>

#include "cluster/worker.h"

namespace tammar::internal {

struct Cluster::Connection {
  Member member;
  std::shared_ptr<OutgoingLink> link;
  Mailbox<LinkMessage> outbox;
  // Guarded by the cluster's mutex.
  double silent_seconds = 0;
  bool is_alive = true;
  bool has_ended = false;
  std::jthread sending;
  std::jthread reading;

  ~Connection() {
    outbox.Close();
    link->Cancel();
  }
};

Cluster::Cluster(Credentials credentials, double timeout_seconds)
    : credentials_(std::move(credentials)),
      network_(std::make_shared<Network>(credentials_)),
      timeout_seconds_(timeout_seconds),
      watching_([this](const std::stop_token& stop) { Watch(stop); }) {}

Cluster::~Cluster() {
  watching_ = {};
  Close();
}

void Cluster::Add(const std::string& address, std::set<std::string> tags) {
  Remove(address);
  const std::shared_ptr<OutgoingLink> link = Dial(address, credentials_);
  link->Send(ToLinkMessage(Control{BuildName()}));
  const std::optional<Received> answer = link->Receive();
  if (!answer) Fail(Fault::kIo, "the worker at ", address, " refused: ", link->failure());
  const auto first = FromBytes<ToDriver>(answer->bytes);
  if (!std::holds_alternative<Hello>(first)) Archive::FailMalformed();
  const auto added = std::make_shared<Connection>();
  added->member = {address, std::move(tags), std::get<Hello>(first)};
  added->link = link;
  added->sending = std::jthread([connection = added.get()] {
    while (const std::optional<LinkMessage> message = connection->outbox.Take()) {
      if (!connection->link->Send(*message)) return;
    }
  });
  added->reading = std::jthread([this, connection = added.get()] { Read(*connection); });
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return;
  connections_.push_back(added);
  by_address_[address] = added.get();
}

void Cluster::Remove(const std::string& address) {
  std::vector<std::shared_ptr<Connection>> removed;  // Their threads end outside the lock.
  const std::scoped_lock lock(mutex_);
  std::erase_if(connections_, [&](const std::shared_ptr<Connection>& connection) {
    if (connection->member.address != address && !is_closed_) return false;
    connection->has_ended = true;
    AnnounceLoss(*connection);
    by_address_.erase(connection->member.address);
    removed.push_back(connection);
    return true;
  });
}

void Cluster::Close() {
  is_closed_ = true;
  Remove("");
}

std::vector<Cluster::Member> Cluster::Alive() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Member> members;
  for (const auto& connection : connections_) {
    if (connection->is_alive) members.push_back(connection->member);
  }
  return members;
}

void Cluster::Send(const std::string& address, const ToWorker& message) {
  Broadcast({address}, message);
}

void Cluster::Broadcast(const std::set<std::string>& addresses, const ToWorker& message) {
  const LinkMessage bytes = ToLinkMessage(message);
  const std::scoped_lock lock(mutex_);
  for (const std::string& address : addresses) {
    const auto found = by_address_.find(address);
    if (found != by_address_.end()) found->second->outbox.Post(bytes);
  }
}

void Cluster::SendToAll(const ToWorker& message) const {
  const LinkMessage bytes = ToLinkMessage(message);
  const std::scoped_lock lock(mutex_);
  for (const auto& connection : connections_) connection->outbox.Post(bytes);
}

size_t Cluster::Listen(QueryId query, const std::shared_ptr<Mailbox<Mail>>& mailbox) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(listeners_, [](const auto& entry) { return entry.second.expired(); });
  listeners_[query] = mailbox;
  return listeners_.size() - 1;
}

void Cluster::AnnounceLoss(Connection& connection) {
  if (!std::exchange(connection.is_alive, false)) return;
  for (const auto& [query, listener] : listeners_) {
    if (const auto mailbox = listener.lock()) mailbox->Post({connection.member.address, {}});
  }
}

void Cluster::Read(Connection& connection) noexcept {
  try {
    while (const std::optional<Received> message = connection.link->Receive()) {
      auto decoded = FromBytes<ToDriver>(message->bytes);
      const std::scoped_lock lock(mutex_);
      connection.silent_seconds = 0;
      connection.is_alive = !connection.has_ended;
      auto* of_query = std::get_if<OfQuery>(&decoded);
      const auto listener =
          of_query != nullptr ? listeners_.find(of_query->query) : listeners_.end();
      if (const auto mailbox = listener != listeners_.end() ? listener->second.lock() : nullptr) {
        mailbox->Post({connection.member.address, std::move(of_query->report)});
      }
    }
  } catch (const std::exception&) {  // A worker that talks nonsense is as good as dead.
    connection.link->Cancel();
  }
  connection.outbox.Close();
  const std::scoped_lock lock(mutex_);
  connection.has_ended = true;
  AnnounceLoss(connection);
}

// Silence is counted in ticks, so that a driver which was itself suspended blames nobody.
void Cluster::Watch(const std::stop_token& stop) {
  constexpr std::chrono::duration<double> kTick{0.1};
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  while (!never.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) {
    for (const auto& connection : connections_) {
      connection->silent_seconds += kTick.count();
      if (connection->silent_seconds > timeout_seconds_) AnnounceLoss(*connection);
    }
  }
}

}  // namespace tammar::internal
