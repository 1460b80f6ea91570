#pragma once

#include <set>

#include "cluster/mailbox.h"
#include "cluster/messages.h"
#include "net/network.h"

namespace tammar::internal {

/// What a query's coordinator hears.
struct Mail {
  /// The worker's address; empty for the driver's own part.
  std::string from;
  /// Without one, the worker is lost.
  std::optional<Report> report;
};

/// What the readers that have begun still have to do.
struct Backlog {
  /// About how long it would take one worker.
  double seconds = 0;
  /// How many workers could share it.
  size_t tasks = 0;
};

/// All that a coordinator needs of its workers, so that simulated ones can stand in for a Cluster.
/// Messages between the driver and one worker keep their order.
class Workers {
 public:
  struct Member {
    std::string address;
    std::set<std::string> tags;
    Hello offer;
  };

  virtual ~Workers() = default;

  /// In the order in which they were added. Draining ones are left out, unless there is no other.
  virtual std::vector<Member> Alive() const = 0;
  /// Whether no worker will come any more.
  virtual bool is_closed() const = 0;
  /// How long a worker may be silent.
  virtual double timeout_seconds() const = 0;
  /// A steady clock, in seconds.
  virtual double Now() const = 0;
  /// With this, the driver's own part pulls rows from them.
  virtual std::shared_ptr<Network> network() const = 0;

  /// These never wait. A silent worker gets the message if it comes back.
  virtual void Send(const std::string& address, const ToWorker& message) = 0;
  virtual void Broadcast(const std::set<std::string>& addresses, const ToWorker& message) = 0;

  /// Until the mailbox is gone, it gets the query's reports and every loss of a worker.
  /// Returns how many other queries are running.
  virtual size_t Listen(QueryId query, const std::shared_ptr<Mailbox<Mail>>& mailbox) = 0;
  /// Replaces what was last said of a query that listens.
  virtual void NoteBacklog(QueryId /*query*/, Backlog /*backlog*/) {}
  /// The next mail for a mailbox that listens, or nothing if `timeout` passes first.
  virtual std::optional<Mail> Await(Mailbox<Mail>& mailbox, std::chrono::milliseconds timeout) = 0;
};

}  // namespace tammar::internal
