#include "cluster/cluster.h"

#include <unistd.h>

#include <algorithm>

#include "cluster/worker.h"

namespace tammar::internal {

// The stream to one worker. The membership's lock guards it.
struct Cluster::Link {
  Member member;
  std::shared_ptr<PacketStream> stream;
  // Gets the worker's first message, or the reason why none will come.
  BlockingQueue<std::variant<Hello, std::string>> greeting;
  double silent_seconds = 0;
  bool is_listed = false;
  bool is_alive = false;
  bool is_draining = false;
  bool has_ended = false;
};

// The list of workers, and the queries that listen to them. Thread-safe.
class Cluster::Membership {
 public:
  using LinkPtr = std::shared_ptr<Link>;

  // Returns false if the worker's stream has ended already.
  bool Add(const LinkPtr& link) {
    const std::scoped_lock lock(mutex_);
    if (link->has_ended) return false;
    link->is_listed = true;
    link->is_alive = true;
    links_.push_back(link);
    streams_[link->member.address] = link->stream;
    if (std::ranges::count_if(links_, &Link::is_alive) > 1) may_have_several_ = true;
    return true;
  }

  // Without an address, it removes all workers.
  void Remove(const std::optional<std::string>& address) {
    const std::scoped_lock lock(mutex_);
    EndLinks(address);
  }

  bool RemoveIfIdle(const std::string& address) {
    const std::scoped_lock lock(mutex_);
    if (IsInUse()) return false;
    EndLinks(address);
    return true;
  }

  std::vector<Member> Alive() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Member> members;
    std::vector<Member> draining;
    for (const LinkPtr& link : links_) {
      if (!link->is_alive) continue;
      std::vector<Member>& list = link->is_draining ? draining : members;
      list.push_back(link->member);
    }
    return members.empty() ? draining : members;
  }

  bool may_have_several() const { return may_have_several_; }
  void ExpectGrowth() { may_have_several_ = true; }
  std::shared_ptr<const void> KeepInUse() const { return users_; }

  double idle_seconds() const {
    const std::scoped_lock lock(mutex_);
    return IsInUse() ? 0 : idle_seconds_;
  }

  void NoteBacklog(QueryId query, Backlog backlog) {
    const std::scoped_lock lock(mutex_);
    listeners_.at(query).backlog = backlog;
  }

  Backlog backlog() const {
    const std::scoped_lock lock(mutex_);
    Backlog total;
    for (const auto& [query, listener] : listeners_) {
      if (listener.events.expired()) continue;
      total.seconds += listener.backlog.seconds;
      total.tasks += listener.backlog.tasks;
    }
    return total;
  }

  void Drain(const std::string& address) {
    const std::scoped_lock lock(mutex_);
    for (const LinkPtr& link : links_) {
      if (link->member.address != address || link->is_draining) continue;
      link->is_draining = true;
      TellQueries({address, Draining{}});
    }
  }

  // If `addresses` is null, it sends to all workers.
  void Send(const std::set<std::string>* addresses, const ToWorker& message) const {
    std::vector<std::shared_ptr<PacketStream>> streams;
    std::unique_lock lock(mutex_);
    if (addresses == nullptr) {
      for (const auto& [address, stream] : streams_) streams.push_back(stream);
    } else {
      for (const std::string& address : *addresses) {
        if (streams_.contains(address)) streams.push_back(streams_.at(address));
      }
    }
    lock.unlock();
    const Packet packet = ToPacket(message);
    for (const auto& stream : streams) stream->Send({packet});
  }

  size_t Listen(QueryId query, const std::shared_ptr<BlockingQueue<WorkerEvent>>& events) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(listeners_, [](const auto& entry) { return entry.second.events.expired(); });
    listeners_[query] = {events};
    idle_seconds_ = 0;
    return listeners_.size() - 1;
  }

  // Runs on the network's thread. If it throws, as for a malformed packet, the stream ends and the
  // worker is lost.
  void Receive(Link& link, const Packet& packet) {
    auto message = FromPacket<ToDriver>(packet);
    if (const auto* hello = std::get_if<Hello>(&message)) link.greeting.Post(*hello);
    const std::scoped_lock lock(mutex_);
    link.silent_seconds = 0;
    link.is_alive = link.is_listed && !link.has_ended;
    auto* of_query = std::get_if<OfQuery>(&message);
    if (of_query == nullptr || !listeners_.contains(of_query->query)) return;
    if (const auto events = listeners_.at(of_query->query).events.lock()) {
      events->Post({link.member.address, std::move(of_query->report)});
    }
  }

  void NoteEnd(Link& link, const std::string& reason) {
    link.greeting.Post(reason);
    const std::scoped_lock lock(mutex_);
    link.has_ended = true;
    AnnounceLoss(link);
  }

  // Silence is counted in ticks and not by the clock, so that a driver that was itself suspended
  // does not find all its workers lost when it wakes.
  void Tick(double seconds, double timeout_seconds) {
    const std::scoped_lock lock(mutex_);
    idle_seconds_ = IsInUse() ? 0 : idle_seconds_ + seconds;
    for (const LinkPtr& link : links_) {
      link->silent_seconds += seconds;
      if (link->silent_seconds > timeout_seconds) AnnounceLoss(*link);
    }
  }

 private:
  struct Listener {
    std::weak_ptr<BlockingQueue<WorkerEvent>> events;
    Backlog backlog;
  };

  bool IsInUse() const {
    const auto is_running = [](const auto& entry) { return !entry.second.events.expired(); };
    return users_.use_count() > 1 || std::ranges::any_of(listeners_, is_running);
  }

  void EndLinks(const std::optional<std::string>& address) {
    std::erase_if(links_, [&](const LinkPtr& link) {
      if (address && link->member.address != *address) return false;
      link->has_ended = true;
      link->stream->End("the driver has let go of this worker");
      streams_.erase(link->member.address);
      AnnounceLoss(*link);
      return true;
    });
  }

  void AnnounceLoss(Link& link) {
    if (!link.is_alive) return;
    link.is_alive = false;
    TellQueries({link.member.address, {}});
  }

  void TellQueries(const WorkerEvent& event) {
    for (const auto& [query, listener] : listeners_) {
      if (const auto events = listener.events.lock()) events->Post(event);
    }
  }

  mutable std::mutex mutex_;
  std::vector<LinkPtr> links_;  // In the order in which they were added.
  std::map<std::string, std::shared_ptr<PacketStream>> streams_;
  std::map<QueryId, Listener> listeners_;
  const std::shared_ptr<const void> users_ = std::make_shared<char>();
  double idle_seconds_ = 0;
  std::atomic<bool> may_have_several_ = false;
};

Cluster::Cluster(const Credentials& credentials, double timeout_seconds)
    : process_(getpid()),
      timeout_seconds_(timeout_seconds),
      members_(std::make_shared<Membership>()),
      network_(std::make_shared<Network>(credentials)) {
  static constexpr std::chrono::milliseconds kTick{100};
  network_->loop().Repeat(kTick, [members = members_, timeout_seconds] {
    members->Tick(std::chrono::duration<double>(kTick).count(), timeout_seconds);
    return true;
  });
}

Cluster::~Cluster() {
  Close();
  // A forked process must leak the network: the sockets are shared with the parent, and the
  // network's thread does not exist here, so it cannot be joined.
  if (!IsInherited()) return;
  std::ignore = new (std::nothrow) std::shared_ptr<Network>(network_);  // NOLINT(clang-analyzer-*)
}

bool Cluster::IsInherited() const { return getpid() != process_; }

double Cluster::Now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Cluster::Drain(const std::string& address) { members_->Drain(address); }

bool Cluster::may_have_several() const { return members_->may_have_several(); }

void Cluster::ExpectGrowth() { members_->ExpectGrowth(); }

std::shared_ptr<const void> Cluster::KeepInUse() { return members_->KeepInUse(); }

double Cluster::idle_seconds() const { return members_->idle_seconds(); }

Backlog Cluster::backlog() const { return members_->backlog(); }

void Cluster::NoteBacklog(QueryId query, Backlog backlog) { members_->NoteBacklog(query, backlog); }

bool Cluster::RemoveIfIdle(const std::string& address) { return members_->RemoveIfIdle(address); }

void Cluster::Add(const std::string& address, std::set<std::string> tags) {
  constexpr std::chrono::seconds kTimeout{30};
  Remove(address);
  const auto link = std::make_shared<Link>();
  link->member = {address, std::move(tags)};
  link->stream = network_->Open(
      address, ToPacket(StreamRequest(Control{BuildName()})),
      {.on_packet = [members = members_, link](const Packet& p) { members->Receive(*link, p); },
       .on_end = [members = members_, link](const auto& why) { members->NoteEnd(*link, why); }});
  const auto answer = link->greeting.Take(kTimeout).value_or(std::string("it does not answer"));
  if (const auto* reason = std::get_if<std::string>(&answer)) {
    link->stream->End(*reason);
    Fail(Fault::kIo, "the worker at ", address, " cannot be reached, or has refused: ", *reason);
  }
  link->member.offer = std::get<Hello>(answer);
  const bool is_added = members_->Add(link);
  if (!is_added) Fail(Fault::kIo, "the worker at ", address, " was lost at once");
  if (is_closed_) Remove(address);
}

void Cluster::Remove(const std::string& address) { members_->Remove(address); }

void Cluster::Close() {
  is_closed_ = true;
  if (!IsInherited()) members_->Remove(std::nullopt);
}

std::vector<Cluster::Member> Cluster::Alive() const {
  if (IsInherited()) Fail(Fault::kQuery, "a forked process cannot use its parent's cluster");
  return members_->Alive();
}

void Cluster::Send(const std::string& address, const ToWorker& message) {
  Broadcast({address}, message);
}

void Cluster::Broadcast(const std::set<std::string>& addresses, const ToWorker& message) {
  members_->Send(&addresses, message);
}

void Cluster::SendToAll(const ToWorker& message) const {
  if (!IsInherited()) members_->Send(nullptr, message);
}

size_t Cluster::Listen(QueryId query, const std::shared_ptr<BlockingQueue<WorkerEvent>>& events) {
  return members_->Listen(query, events);
}

}  // namespace tammar::internal
