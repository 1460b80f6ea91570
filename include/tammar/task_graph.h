#pragma once

#include "tammar/context.h"
#include "tammar/routing.h"

namespace tammar {

/// Counts from 0 in each graph.
using NodeId = int;

/// One input of an executor.
struct Input {
  NodeId node = 0;
  TargetInfo target;
  /// Delivers a reader's rows in the order of its work items. For a user's reader that is the first
  /// item of each channel in turn, then the second, and so on.
  bool assume_sorted = false;
};

/// An executor's inputs, by any stream ids.
using Inputs = std::map<int, Input>;

/// Readers and executors, wired by hand, that run at the same time. A graph runs once.
///
/// A reader starts when all nodes of lower stages have finished. An executor takes its inputs in
/// the order of their stages, and has the greatest of those and its own. Not thread-safe.
class TaskGraph {
 public:
  explicit TaskGraph(const Context& context);

  NodeId NewInputReaderNode(const AnyReader& reader, int stage = 0,
                            const PlacementStrategy& placement = CustomChannelsStrategy(1));
  NodeId NewInputDatasetNode(const Dataset& dataset, int stage = 0);
  NodeId NewNonBlockingNode(const Inputs& inputs, const AnyExecutor& executor, int stage = 0,
                            const PlacementStrategy& placement = CustomChannelsStrategy(1));
  /// A node whose output, after `transform`, is stored rather than sent on.
  Dataset NewBlockingNode(const Inputs& inputs, const AnyExecutor& executor, int stage = 0,
                          const PlacementStrategy& placement = CustomChannelsStrategy(1),
                          const std::optional<TableFunction>& transform = {});

  int TotalChannels(const PlacementStrategy& placement, NodeType type) const;
  /// The nodes with their operators and edges, a line each.
  std::string Explain() const;
  /// The same as an SVG picture.
  std::string Draw() const;

  /// Ends the building: no node can be added after it.
  void Create();
  /// Calls Create, and blocks until all channels have finished or one has failed.
  void Run();

 private:
  std::shared_ptr<internal::GraphDraft> draft_;
};

}  // namespace tammar
