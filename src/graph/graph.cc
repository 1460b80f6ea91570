#include "graph/graph.h"

namespace tammar::internal {
namespace {

std::string Describe(const Edge& edge) {
  std::vector<std::string> steps;
  if (edge.filter) steps.push_back(edge.filter->Describe());
  steps.push_back(edge.partitioner.ToString());
  for (const OperatorSpecPtr& function : edge.functions) steps.push_back(function->Describe());
  if (edge.is_ordered()) steps.emplace_back("in order");
  if (edge.concatenates) steps.emplace_back("worker by worker");
  if (edge.adaptive)
    steps.push_back(Cat("or as exchange ", edge.adaptive->exchange, " is planned"));
  if (edge.projection) steps.push_back(edge.projection->Describe());
  return Cat("stream ", edge.stream, " from actor ", edge.source, ": ", JoinText(steps));
}

}  // namespace

ChannelRange Graph::ChannelsOf(ActorId actor, int shard) const {
  const int channels = actors[actor].channels;
  const int count = actors[actor].place == Actor::Place::kDriver ? 1 : shards;
  const auto start = [&](int s) { return std::min(channels, (s * channels + count - 1) / count); };
  return {start(shard), start(shard + 1)};
}

int Graph::ShardOf(ChannelId id) const {
  const Actor& actor = actors[id.actor];
  return actor.place == Actor::Place::kDriver ? 0 : id.channel * shards / actor.channels;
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
    if (actor.stage != 0) text += Cat(", stage ", actor.stage);
    if (!actor.after.empty()) text += Cat(", after ", JoinText(actor.after));
    text += '\n';
    for (const Edge& edge : actor.inputs) text += Cat("  ", Describe(edge), '\n');
    if (actor.source) text += Cat("  ", actor.source->Describe(), '\n');
    for (const OperatorSpecPtr& op : actor.operators) text += Cat("  ", op->Describe(), '\n');
  }
  return text;
}

}  // namespace tammar::internal
