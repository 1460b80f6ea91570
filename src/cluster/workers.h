#pragma once

#include <set>

#include "cluster/blocking_queue.h"
#include "cluster/messages.h"
#include "net/network.h"

namespace tammar::internal {

/// What a query's coordinator receives: a report, or the news that a worker is lost.
struct WorkerEvent {
  /// The worker's address; empty for the driver's own fragment.
  std::string from;
  /// Empty if the worker is lost.
  std::optional<Report> report;
};

/// What the readers that have begun still have to do.
struct Backlog {
  /// About how long it would take one worker.
  double seconds = 0;
  /// How many workers could share it.
  size_t tasks = 0;
};

/// All that a coordinator needs of its workers. Cluster implements it, and so do the simulated
/// workers of the tests. Messages between the driver and one worker keep their order.
class Workers {
 public:
  struct Member {
    std::string address;
    std::set<std::string> tags;
    Hello offer;
  };

  virtual ~Workers() = default;

  /// The live workers, in the order in which they were added. Draining ones are left out, unless
  /// there is no other.
  virtual std::vector<Member> Alive() const = 0;
  /// Whether no worker will come any more.
  virtual bool is_closed() const = 0;
  /// How long a worker may be silent before it is lost.
  virtual double timeout_seconds() const = 0;
  /// A steady clock, in seconds.
  virtual double Now() const = 0;
  /// The network over which the driver's own fragment pulls rows.
  virtual std::shared_ptr<Network> network() const = 0;

  /// These never wait. A silent worker gets the message if it comes back.
  virtual void Send(const std::string& address, const ToWorker& message) = 0;
  virtual void Broadcast(const std::set<std::string>& addresses, const ToWorker& message) = 0;

  /// For as long as `events` lives, it gets the query's reports and every loss of a worker. Returns
  /// how many other queries are running.
  virtual size_t Listen(QueryId query,
                        const std::shared_ptr<BlockingQueue<WorkerEvent>>& events) = 0;
  /// Replaces the backlog of a query that is listening.
  virtual void NoteBacklog(QueryId /*query*/, Backlog /*backlog*/) {}
  /// Takes the next event from a queue that was given to Listen, or returns nothing if `timeout`
  /// passes first. Simulated workers do their work inside this call.
  virtual std::optional<WorkerEvent> Await(BlockingQueue<WorkerEvent>& events,
                                           std::chrono::milliseconds timeout) = 0;
};

}  // namespace tammar::internal
