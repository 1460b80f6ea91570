#pragma once

#include <set>

#include "graph/graph.h"

namespace tammar::internal {

/// Adds up the channels' reports for a query's adaptive exchanges (graph/adaptive.h), and has each
/// exchange planned exactly once. Not thread-safe.
class AdaptiveExchanges {
 public:
  /// `graph` outlives it.
  explicit AdaptiveExchanges(const Graph& graph);

  /// Returns an exchange's number and plan, if this report was the last that its planner needed.
  /// A replay's second report for a channel is ignored.
  std::optional<std::pair<int, ExchangePlan>> Record(ChannelId id, ChannelStatistics statistics);

 private:
  const Graph& graph_;
  std::map<ActorId, AdaptiveInput> inputs_;  // By the actor that feeds it.
  // The reports so far for each exchange that has no plan yet, by input.
  std::map<int, std::vector<InputStatistics>> unplanned_;
  std::set<ChannelId> reported_;
};

}  // namespace tammar::internal
