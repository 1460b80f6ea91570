#include "cluster/adaptive_exchanges.h"

namespace tammar::internal {

AdaptiveExchanges::AdaptiveExchanges(const Graph& graph) : graph_(graph) {
  for (const auto& [edge, consumer] : graph.Edges()) {
    if (!edge->adaptive) continue;
    inputs_[edge->source] = *edge->adaptive;
    const auto [exchange, input] = *edge->adaptive;
    std::vector<InputStatistics>& inputs = unplanned_[exchange];
    inputs.resize(std::max<size_t>(inputs.size(), input + 1));
    inputs[input].channels = graph.actors[edge->source].channels;
  }
}

std::optional<std::pair<int, ExchangePlan>> AdaptiveExchanges::Record(
    ChannelId id, ChannelStatistics statistics) {
  const auto [exchange, input] = inputs_.at(id.actor);
  if (!unplanned_.contains(exchange) || reported_.contains(id)) return std::nullopt;
  reported_.insert(id);
  InputStatistics& sum = unplanned_.at(exchange).at(input);
  sum.rows += statistics.rows;
  sum.bytes += statistics.bytes;
  sum.complete_reports += statistics.is_complete ? 1 : 0;
  sum.reports.push_back(std::move(statistics));
  std::optional<ExchangePlan> plan = graph_.planners.at(exchange)(unplanned_.at(exchange));
  if (!plan) return std::nullopt;
  unplanned_.erase(exchange);
  return std::pair(exchange, *std::move(plan));
}

}  // namespace tammar::internal
