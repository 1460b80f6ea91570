// A task graph: what the runtime runs, whether a user wrote it or the planner did.
#pragma once

#include <string>
#include <vector>

#include "graph/adaptive.h"
#include "graph/operator.h"
#include "graph/source.h"

namespace tammar::internal {

using ActorId = int;

/// Carries one actor's output to one stream of another. Its steps run in the sender, in the order
/// of the members, except that `functions` precede a partitioner whose key only they can make.
/// Its operators never answer kBlocked, and any may be absent.
struct Edge {
  ActorId source = 0;
  int stream = 0;
  OperatorSpecPtr filter;
  Partitioner partitioner;
  std::vector<OperatorSpecPtr> functions;
  OperatorSpecPtr projection;
  /// Names the user code whose output this edge carries without declared types, if there is any.
  /// The edge then settles the schema: the first batch gives the names, a column's first type that
  /// is not null holds for all channels, and later batches are cast to it without loss. The
  /// consumer starts once every type is known or the source has ended.
  std::string untyped_code;
  /// Batches arrive as they were emitted, never merged.
  bool keeps_batches = false;
  /// Rows may wait in the sender from step to step, until they fill an output. Otherwise each
  /// exchange in a chain would cut the pieces of the one before it again. Such outputs have no
  /// origin. Not for ordered edges.
  bool fills_outputs = false;

  /// Whether each source channel's rows ascend by their marks (graph/order.h), and each target gets
  /// its share merged. Such an edge has no filter, functions or projection.
  enum class Order : uint8_t {
    kNone,
    kMarked,
    kBare,  ///< The consumer does not see the marks.
  };
  Order order = Order::kNone;
  /// Instead, the one target gets all rows of shard 0, then all of shard 1, and so on. The source
  /// has no other consumer, and takes all its input before it emits.
  bool concatenates = false;

  /// If set, a plan that is made while the query runs replaces `partitioner`. The source feeds no
  /// other adaptive edge, and emits nothing until ChannelContext::IsExchangePlanned.
  std::optional<AdaptiveInput> adaptive;
  /// Both ends run in tasks, and each channel's rows go to the target of the same number. They
  /// never leave their process.
  bool is_paired = false;

  bool is_ordered() const { return order != Order::kNone; }
  /// For an ordered edge: which of the `others` channels at its far end `channel` deals with.
  ChannelRange Partners(int channel, int channels, int others) const {
    const bool is_paired =
        partitioner.kind == Partitioner::Kind::kPassThrough && channels == others;
    return is_paired ? ChannelRange{channel, channel + 1} : ChannelRange{0, others};
  }
};

/// What the length of a task goes by.
struct TaskRules {
  double least_seconds = 0;
  bool runs_user_code = false;
  bool writes_files = false;
};

/// A reader or an executor, with the operators fused behind it.
struct Actor {
  /// Null for an executor, whose first operator takes the inputs.
  SourceSpecPtr source;
  std::vector<Edge> inputs;
  std::vector<OperatorSpecPtr> operators;
  int channels = 1;
  /// A reader starts when all actors of lower stages have finished. An executor exhausts its
  /// inputs in the order of their sources' stages. No lower than any input's stage.
  int stage = 0;
  /// Actors that must finish before this one starts. On a cluster, only their channels of the same
  /// shard count, and always run in the same process as this actor's.
  std::vector<ActorId> after;
  /// Whether ChannelContext::origin is inherited from the inputs.
  bool keeps_origin = false;

  /// On a cluster: where its channels run.
  enum class Place : uint8_t {
    kWorkers,
    kDriver,
    /// On workers, where it leaves a copy of a dataset's rows, apart from any other such actor.
    kStore,
  };
  Place place = Place::kWorkers;
  /// If not empty, only workers that carry it count.
  std::string tag;

  /// On a cluster: whether its group (Graph::Groups) has as many shards as the coordinator sees
  /// fit. Each shard of such a group is a *task*: a reader with the operators that treat its rows
  /// by themselves, and with copies of the join tables that they probe.
  bool runs_in_tasks = false;
  TaskRules task_rules;

  /// How many items a reader should hold beyond those in hand, to fetch them early. None where
  /// user code may be slow, since items that are held cannot go to an idle worker.
  size_t ItemsAhead() const {
    return source && !task_rules.runs_user_code ? source->ItemsAhead() : 0;
  }
};

/// A channel's place in a run.
struct ChannelId {
  ActorId actor = 0;
  int channel = 0;

  friend auto operator<=>(const ChannelId&, const ChannelId&) = default;
};

struct Graph {
  /// An actor's id is its position. Inputs and `after` refer to earlier actors.
  std::vector<Actor> actors;
  /// On a cluster, each actor's channels are cut into this many runs, one for each worker.
  int shards = 1;
  /// The channels of each actor in a further task, whose shard is `shards` or more.
  int task_channels = 1;
  /// Of the adaptive exchanges, which only a cluster can run. Workers do not get them.
  std::vector<ExchangePlanner> planners;

  ActorId Add(Actor actor) {
    actors.push_back(std::move(actor));
    return static_cast<ActorId>(actors.size() - 1);
  }
  /// May be empty. An actor on the driver has all its channels in shard 0.
  ChannelRange ChannelsOf(ActorId actor, int shard) const;
  int ShardOf(ChannelId id) const;
  /// A further task's channel stands in for one of the first `shards`: it routes its rows as that
  /// one does, and gets the same broadcasts. Any other channel is its own home.
  int HomeOf(ChannelId id) const;
  /// By actor, a number that it shares with those that must be in the same process as it.
  std::vector<ActorId> Groups() const;
  /// Every edge with its consumer. An edge's position here is its number throughout a run.
  std::vector<std::pair<const Edge*, ActorId>> Edges() const;
  /// The actors with their operators and edges, a line each.
  std::string ToString() const;
};

}  // namespace tammar::internal
