// Physical plans: the operators of a query, with the exchanges between them.
//
// A logical plan says what to compute. This one also says where each operator's rows are, and in
// what order. graph_builder.h then fuses the operators between two exchanges into an actor.
#pragma once

#include <variant>

#include "graph/graph.h"
#include "graph/runtime_filter.h"
#include "physical/distribution.h"

namespace tammar::internal {

struct PhysicalPlan;
/// A node is changed only by the code that made it, before it becomes another's input.
using PhysicalPtr = std::shared_ptr<PhysicalPlan>;

/// Where a node's rows are, and in what order.
struct RowProperties {
  enum class Order : uint8_t {
    kNone,
    /// In an order that the query asked for: on the one channel, or as Distribution::kRanges says.
    kSorted,
    /// The rows have marks (graph/order.h), and each channel's ascend by them.
    kMarked,
  };

  int channels = 1;
  Distribution distribution;
  Order order = Order::kNone;

  bool has_marks() const { return order == Order::kMarked; }
};

/// Moves the rows of its one input to other channels. Its consumer must be an operator, all of
/// whose inputs are exchanges.
struct ExchangeNode {
  /// The edge that it becomes. BuildGraph fills in the source and the stream.
  Edge edge;
  /// See Actor::keeps_origin.
  bool keeps_origin = true;
  /// Set for an adaptive exchange, whose inputs all share one planner. `edge.adaptive` says which
  /// input this is.
  std::shared_ptr<const ExchangePlanner> planner;
  /// If a reader feeds the exchange and nothing else, it starts only when this node has finished.
  PhysicalPtr reader_waits_for;
};

struct PhysicalPlan {
  std::variant<SourceSpecPtr, OperatorSpecPtr, ExchangeNode> node;
  /// An operator takes input i on stream i.
  std::vector<PhysicalPtr> inputs;
  RowProperties gives;

  /// Nodes whose actors must finish before this one's starts. See Actor::after.
  std::vector<PhysicalPtr> after;
  /// The runtime filters that the node makes. It must be in `after` of a node above the scans that
  /// await them.
  std::vector<RuntimeFilterId> publishes;
  /// The runtime filters that a scan applies, and so must wait for.
  std::vector<RuntimeFilterId> awaits;
  /// See Actor::tag.
  std::string tag;
  /// What it adds to its actor's rules.
  TaskRules task_rules;
  /// If set, no operator is fused behind the node. A node with several consumers always ends its
  /// actor.
  bool ends_actor = false;

  bool is_exchange() const { return std::holds_alternative<ExchangeNode>(node); }
};

}  // namespace tammar::internal
