#include "graph/graph.h"

#include <algorithm>
#include <numeric>

namespace tammar::internal {
namespace {

std::string Describe(const Edge& edge) {
  std::vector<std::string> steps;
  if (edge.filter) steps.push_back(edge.filter->Describe());
  steps.push_back(edge.partitioner.ToString());
  for (const OperatorSpecPtr& function : edge.functions) steps.push_back(function->Describe());
  if (edge.is_ordered()) steps.emplace_back("in order");
  if (edge.concatenates) steps.emplace_back("worker by worker");
  if (edge.adaptive) {
    steps.push_back(Cat("or as exchange ", edge.adaptive->exchange, " is planned"));
  }
  if (edge.projection) steps.push_back(edge.projection->Describe());
  return Cat("stream ", edge.stream, " from actor ", edge.source, ": ", JoinText(steps));
}

}  // namespace

std::vector<std::string> Actor::DescribeOperators() const {
  std::vector<std::string> lines;
  if (source) lines.push_back(source->Describe());
  for (const OperatorSpecPtr& op : operators) lines.push_back(op->Describe());
  return lines;
}

ChannelRange Graph::ChannelsOf(ActorId actor, int shard) const {
  if (shard >= shards && actors[actor].runs_in_tasks) {
    return {shard * task_channels, (shard + 1) * task_channels};
  }
  const int channels = actors[actor].channels;
  const int count = actors[actor].place == Actor::Place::kDriver ? 1 : shards;
  const auto start = [&](int s) { return std::min(channels, (s * channels + count - 1) / count); };
  return {start(shard), start(shard + 1)};
}

int Graph::ShardOf(ChannelId id) const {
  const Actor& actor = actors[id.actor];
  if (id.channel >= actor.channels) return id.channel / task_channels;
  return actor.place == Actor::Place::kDriver ? 0 : id.channel * shards / actor.channels;
}

int Graph::HomeOf(ChannelId id) const {
  const bool is_extra = id.channel >= actors[id.actor].channels;
  return is_extra ? id.channel % (shards * task_channels) : id.channel;
}

std::vector<ActorId> Graph::ColocationGroups() const {
  std::vector<ActorId> groups(actors.size());
  std::iota(groups.begin(), groups.end(), 0);
  for (ActorId id = 0; id < std::ssize(actors); ++id) {
    std::vector<ActorId> colocated = actors[id].after;
    for (const Edge& edge : actors[id].inputs) {
      if (edge.is_paired) colocated.push_back(edge.source);
    }
    for (const ActorId other : colocated) {
      // These are copies, since replace would otherwise change them as it goes.
      const ActorId merged = groups[other];
      const ActorId kept = groups[id];
      std::ranges::replace(groups, merged, kept);
    }
  }
  return groups;
}

std::vector<std::pair<const Edge*, ActorId>> Graph::Edges() const {
  std::vector<std::pair<const Edge*, ActorId>> edges;
  for (ActorId id = 0; id < std::ssize(actors); ++id) {
    for (const Edge& edge : actors[id].inputs) edges.emplace_back(&edge, id);
  }
  return edges;
}

std::string Graph::ToString() const {
  std::string text;
  for (size_t id = 0; id < actors.size(); ++id) {
    const Actor& actor = actors[id];
    text += Cat("actor ", id, ": ", actor.channels, actor.channels == 1 ? " channel" : " channels");
    if (actor.runs_in_tasks && actor.source) text += " at first";
    if (actor.stage != 0) text += Cat(", stage ", actor.stage);
    if (!actor.after.empty()) text += Cat(", after ", JoinText(actor.after));
    text += '\n';
    for (const Edge& edge : actor.inputs) text += Cat("  ", Describe(edge), '\n');
    for (const std::string& line : actor.DescribeOperators()) text += Cat("  ", line, '\n');
  }
  return text;
}

}  // namespace tammar::internal
