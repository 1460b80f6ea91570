#pragma once

#include "plan/pipes.h"

namespace tammar::internal {

/// Lowers the nodes that need their input in order, and adds and removes marks around them.
class OrderedLowering {
 public:
  /// `lower` gives a plan's rows, with marks or without. Rows that have an order and no marks are
  /// on one channel.
  OrderedLowering(Pipes& pipes, std::function<Pipe(const PlanPtr&)> lower)
      : pipes_(pipes), lower_(std::move(lower)) {}

  Pipe Unmarked(const PlanPtr& plan);
  /// As Unmarked, but rows that have an order come on one channel, in it.
  Pipe InSequence(const PlanPtr& plan);

  /// For an AsofNode, a UnionNode with an order, and a UserNode that needs order.
  Pipe Asof(const PlanPtr& plan);
  Pipe Merge(const PlanPtr& plan);
  Pipe ByKey(const PlanPtr& plan);

 private:
  Pipe Sequenced(const Pipe& pipe);
  /// With `needs_positions`, the positions ascend strictly by themselves.
  Pipe Marked(const PlanPtr& plan, bool needs_positions = false);
  /// A new actor whose streams are `inputs`. Those with marks arrive as `order` says.
  Pipe Meet(const std::vector<Pipe>& inputs, const std::vector<Partitioner>& partitioners,
            Edge::Order order, int channels, OperatorSpecPtr first);

  Pipes& pipes_;
  std::function<Pipe(const PlanPtr&)> lower_;
};

}  // namespace tammar::internal
