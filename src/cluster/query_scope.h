#pragma once

#include "cluster/messages.h"
#include "net/network.h"

namespace tammar::internal {

/// What the parts of one query in one process have in common.
struct QueryScope {
  QueryId id = 0;
  std::shared_ptr<const Graph> graph;
  Settings settings;
  std::shared_ptr<MemoryBudget> memory;
  std::shared_ptr<Network> network;
  /// Never waits. Any thread may call these, even after the part is gone.
  std::function<void(Report)> report;
  std::function<void(PartId, const std::exception_ptr&)> fail;
  /// See Prepare.
  double patience_seconds = 0;
  /// For planned faults. `commit` returns once the coordinator has the part's steps so far.
  std::function<void(bool is_replayed, const std::function<void()>& commit)> note_step;
};

}  // namespace tammar::internal
