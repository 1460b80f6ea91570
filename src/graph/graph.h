// A task graph: what the runtime runs, whether a user wrote it or the planner did.
//
// Its nodes are *actors*, each a chain of fused operators, and its edges carry batches between
// them. An actor runs as several parallel *channels*. On a cluster its channels are divided into
// *shards*, one for each worker. Here a reader of four channels feeds an executor of two:
//
//               shard 0      shard 1
//   actor 0     [0] [1]      [2] [3]     scan, filter, partial aggregate
//                |   |        |   |
//   edge         +-+-+--------+-+-+      by the hash of the keys
//                  |            |
//   actor 1       [0]          [1]       final aggregate
#pragma once

#include <string>
#include <vector>

#include "graph/adaptive.h"
#include "graph/operator.h"
#include "graph/source.h"

namespace tammar::internal {

using ActorId = int;

/// Carries one actor's output to one input stream of another. The sender applies `filter`,
/// `partitioner`, `functions` and `projection` in that sequence, except that the functions come
/// before a partitioner whose key only they can make. Any of the operators may be absent, and none
/// may answer kBlocked.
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
  /// Rows may wait in the sender from step to step, until they fill an output. Without this, each
  /// exchange in a chain would split the batches of the one before it further. Such outputs have no
  /// origin. It must not be set on an ordered edge.
  bool fills_outputs = false;

  /// On an ordered edge, each source channel's rows ascend by their marks (graph/order.h), and each
  /// target gets its share merged. Such an edge has no filter, functions or projection.
  enum class Order : uint8_t {
    kNone,
    kMarked,  ///< The consumer sees the marks.
    kBare,    ///< The consumer does not see the marks.
  };
  Order order = Order::kNone;
  /// Another way to keep order: the one target gets all rows of shard 0, then all of shard 1, and
  /// so on. The source must have no other consumer, and must take all its input before it emits.
  bool concatenates = false;

  /// If set, a plan that is made while the query runs replaces `partitioner`. The source feeds no
  /// other adaptive edge, and emits nothing until ChannelContext::IsExchangePlanned.
  std::optional<AdaptiveInput> adaptive;
  /// Both ends run in tasks, and each channel's rows go to the target of the same number. They
  /// never leave their process.
  bool is_paired = false;

  bool is_ordered() const { return order != Order::kNone; }
  /// For an ordered edge: the channels at the far end that `channel` exchanges rows with. This end
  /// has `channels`, and the far end has `others`.
  ChannelRange Partners(int channel, int channels, int others) const {
    const bool is_one_to_one =
        partitioner.kind == Partitioner::Kind::kPassThrough && channels == others;
    return is_one_to_one ? ChannelRange{channel, channel + 1} : ChannelRange{0, others};
  }
};

/// What the coordinator needs to know to decide how long a task lasts.
struct TaskRules {
  double min_seconds = 0;
  bool runs_user_code = false;
  bool writes_files = false;
};

/// A chain of fused operators. It is a *reader* if it begins with a source, and an *executor* if it
/// takes edges.
struct Actor {
  /// Null for an executor, whose first operator takes the inputs.
  SourceSpecPtr source;
  std::vector<Edge> inputs;
  std::vector<OperatorSpecPtr> operators;
  int channels = 1;
  /// A reader starts when all actors of lower stages have finished. An executor exhausts its inputs
  /// from lower stages first. An actor's stage is no lower than that of any input.
  int stage = 0;
  /// Actors that must finish before this one starts, as a join's build must before its probe. On a
  /// cluster, each shard waits only for their shards of the same number, which always run in the
  /// same process.
  std::vector<ActorId> after;
  /// Whether ChannelContext::origin is inherited from the inputs.
  bool keeps_origin = false;

  /// On a cluster: where its channels run.
  enum class Place : uint8_t {
    kWorkers,
    kDriver,
    /// On workers, where it stores one copy of a dataset's rows. Two such actors are kept on
    /// different workers if possible.
    kStore,
  };
  Place place = Place::kWorkers;
  /// If not empty, it runs only on workers that have this tag.
  std::string tag;

  /// On a cluster: whether the coordinator may add shards to the actor's colocation group while the
  /// query runs. Each shard of such a group is a *task*: a reader, the operators that can work on
  /// any share of its rows, and copies of the join tables that they probe. Those beyond
  /// Graph::shards are *extra tasks*. cluster/tasks.cc explains what they are for.
  bool runs_in_tasks = false;
  TaskRules task_rules;

  /// How many items a reader should hold beyond those that it is reading, so that it can prefetch
  /// them. It is 0 where user code may be slow, since an item that is held cannot go to an idle
  /// worker.
  size_t ItemsAhead() const {
    return source && !task_rules.runs_user_code ? source->ItemsAhead() : 0;
  }
  /// A line for its reader, if it has one, and then one for each operator.
  std::vector<std::string> DescribeOperators() const;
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
  /// On a cluster, each actor's channels are divided into this many shards.
  int shards = 1;
  /// How many channels each actor has in an extra task. They are numbered on from the actor's own.
  int task_channels = 1;
  /// The planners of the adaptive exchanges, which only a cluster can run. Workers do not get them.
  std::vector<ExchangePlanner> planners;

  ActorId Add(Actor actor) {
    actors.push_back(std::move(actor));
    return static_cast<ActorId>(actors.size() - 1);
  }
  /// The channels of one shard, which may be none. An actor on the driver has all its channels in
  /// shard 0.
  ChannelRange ChannelsOf(ActorId actor, int shard) const;
  int ShardOf(ChannelId id) const;
  /// A channel of an extra task stands in for one of the planned channels, its *home*: it routes
  /// its rows as that one does, and gets the same broadcasts. Any other channel is its own home.
  int HomeOf(ChannelId id) const;
  /// For each actor, the id of its *colocation group*: the actors that `after` and paired edges tie
  /// to the same process. The id is that of one of the group's actors.
  std::vector<ActorId> ColocationGroups() const;
  /// Every edge with its consumer. An edge's position here is its number throughout a run.
  std::vector<std::pair<const Edge*, ActorId>> Edges() const;
  /// The actors with their operators and edges, a line each.
  std::string ToString() const;
};

}  // namespace tammar::internal
