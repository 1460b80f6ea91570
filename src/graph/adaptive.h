// Exchanges that are planned while the query runs, from the rows that are about to cross them.
//
// Each channel that feeds such an exchange holds its rows back, and reports what it has seen. The
// report is committed with the steps that led to it. The coordinator adds the reports up, and asks
// the exchange's planner after each. It keeps the plan with the lineage before it tells any worker,
// so a replayed channel routes its rows as the lost one did.
#pragma once

#include <optional>

#include "graph/partitioner.h"

namespace tammar::internal {

/// What one channel has seen.
struct ChannelStatistics {
  size_t rows = 0;
  size_t bytes = 0;
  /// Whether the channel's input has ended. If not, it reports because it has reached the planner's
  /// limit of rows or bytes, and more rows follow.
  bool is_complete = false;
  /// The keys of some of the rows, each of which stands for an equal share of all. It has no schema
  /// if nothing was sampled.
  Batch sample;
};

/// What the channels that feed one input of an exchange have reported so far.
struct InputStatistics {
  /// How many channels feed the input.
  int channels = 0;
  std::vector<ChannelStatistics> reports;
  /// The sums of the reports.
  size_t rows = 0;
  size_t bytes = 0;
  int complete_reports = 0;

  bool is_complete() const { return complete_reports == channels; }
  /// Whether some channel has reported because it reached the planner's limit.
  bool has_reached_limit() const { return complete_reports < std::ssize(reports); }
};

struct ExchangePlan {
  /// The partitioner for each input.
  std::vector<Partitioner> partitioners;
  /// What was chosen and why, for `analyze`.
  std::string description;
};

/// Gets the statistics of each input, on the driver. It returns nothing if it needs more reports,
/// but must return a plan once every channel that reports at all has done so.
using ExchangePlanner =
    std::function<std::optional<ExchangePlan>(std::span<const InputStatistics>)>;

/// An edge's place in an adaptive exchange.
struct AdaptiveInput {
  /// A position in Graph::planners.
  int exchange = 0;
  int input = 0;
};

}  // namespace tammar::internal
