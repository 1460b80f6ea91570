// The distributions that an operator can require of an input. OnOneChannel and GroupedBy return
// their input if it meets the requirement already, and otherwise put an exchange on top of it.
#pragma once

#include "physical/physical_plan.h"
#include "plan/rewrite.h"

namespace tammar::internal {

/// The workers and threads that a query has. One process is one shard.
struct Parallelism {
  int shards = 1;
  int threads = 1;

  int channels() const { return shards * threads; }
};

/// Requires all rows on one channel, in order if they have one.
PhysicalPtr OnOneChannel(const PhysicalPtr& rows);

/// Whether rows that agree in `keys` are on one channel.
bool IsGroupedBy(const RowProperties& rows, const std::vector<std::string>& keys);

/// Requires that rows which agree in `keys` are on one channel; without keys, that all are. Rows
/// that have to move lose their origin, unless `keeps_origin` is set, at the price of smaller
/// messages.
PhysicalPtr GroupedBy(const PhysicalPtr& rows, const std::vector<std::string>& keys,
                      Parallelism parallelism, bool keeps_origin = false);

// These always make an exchange.

/// An exchange to `channels` channels. Rows with marks arrive in order.
PhysicalPtr Exchange(const PhysicalPtr& rows, Partitioner partitioner, int channels);
/// An exchange to all channels that packs rows into full outputs. It suits a built-in operator, to
/// which it does not matter how its rows are batched.
PhysicalPtr Shuffle(const PhysicalPtr& rows, Partitioner partitioner, Parallelism parallelism);
/// An exchange that gives each worker a copy of all rows.
PhysicalPtr Broadcast(const PhysicalPtr& rows, Parallelism parallelism);
/// As Shuffle, with the partitioner that `planner` will choose for that input. `rows` end in a
/// Hold. `likely` is the one that `explain` shows.
PhysicalPtr AdaptiveShuffle(const PhysicalPtr& rows, Partitioner likely, Parallelism parallelism,
                            std::shared_ptr<const ExchangePlanner> planner, int input);

inline ExchangeNode& AsExchange(const PhysicalPtr& exchange) {
  return std::get<ExchangeNode>(exchange->node);
}

/// The kind of partitioner that brings equal keys of the one or two inputs of `plan` to one
/// channel. `left` is over the first input, and `right` over the last.
Partitioner::Kind AgreeingKind(const Plan& plan, const Exprs& left, const Exprs& right);

}  // namespace tammar::internal
