#pragma once

#include "tammar/context.h"
#include "tammar/routing.h"

namespace tammar {

/// Identifies a node. The nodes of each graph are numbered from 0.
using NodeId = int;

/// One input of an executor.
struct Input {
  NodeId node = 0;
  TargetInfo target;
  /// Delivers a reader's rows in the order of its work items. For a user's reader that is the first
  /// item of each channel in turn, then the second, and so on.
  bool assume_sorted = false;
};

/// An executor's inputs, by stream id. Any integers may serve as ids.
using Inputs = std::map<int, Input>;

/// Readers and executors that are wired together by hand and run concurrently. A graph runs once.
/// Not thread-safe.
///
/// A reader starts when all nodes of lower stages have finished. An executor consumes its inputs in
/// the order of their stages. Its own stage is the highest of theirs and the one that it was given.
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
  /// Describes the nodes with their operators and edges, one on each line.
  std::string Explain() const;
  /// Draws the graph as an SVG picture.
  std::string Draw() const;

  /// Finishes the graph. No node can be added afterwards.
  void Create();
  /// Calls Create, and blocks until all channels have finished or one has failed.
  void Run();

 private:
  std::shared_ptr<internal::GraphDraft> draft_;
};

}  // namespace tammar
