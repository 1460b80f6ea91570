#pragma once

#include "cluster/messages.h"
#include "net/network.h"

namespace tammar::internal {

/// What the fragments of one query in one process have in common.
struct QueryScope {
  QueryId id = 0;
  std::shared_ptr<const Graph> graph;
  Settings settings;
  std::shared_ptr<MemoryBudget> memory;
  std::shared_ptr<Network> network;
  /// These two send a report or an error to the coordinator. They never wait, and any thread may
  /// call them, even after the fragment is gone.
  std::function<void(Report)> report;
  std::function<void(FragmentId, const std::exception_ptr&)> fail;
  /// See Prepare.
  double peer_timeout_seconds = 0;
  /// Set only to inject a fault, and called as each step begins. `commit` returns once the
  /// coordinator has the fragment's steps so far.
  std::function<void(bool is_replayed, const std::function<void()>& commit)> note_step;
};

}  // namespace tammar::internal
