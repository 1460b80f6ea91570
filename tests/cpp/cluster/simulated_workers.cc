#include "cluster/simulated_workers.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace tammar::internal {

SimulatedWorkers::SimulatedWorkers(const Graph& graph, uint64_t seed, size_t losses, size_t horizon)
    : graph_(graph), random_(seed) {
  for (int shard = 0; shard < graph.shards; ++shard) AddWorker();
  for (size_t i = 0; i < losses; ++i) losses_due_.insert(random_() % horizon);
}

std::map<ActorId, std::vector<int>> SimulatedWorkers::TimesLogged() const {
  std::map<ActorId, std::vector<int>> times;
  for (const auto& [id, lineage] : acknowledged_) {
    for (const StepInput& step : lineage.steps) {
      if (step.kind != StepInput::Kind::kItem) continue;
      times[id.actor].resize(graph_.actors[id.actor].source->items());
      ++times[id.actor].at(step.number);
    }
  }
  return times;
}

std::vector<Workers::Member> SimulatedWorkers::Alive() const {
  std::vector<Member> alive;
  for (const auto& [address, worker] : workers_) {
    if (worker.is_alive) alive.push_back({address});
  }
  return alive;
}

void SimulatedWorkers::Send(const std::string& address, const ToWorker& message) {
  Broadcast({address}, message);
}

void SimulatedWorkers::Broadcast(const std::set<std::string>& addresses, const ToWorker& message) {
  const auto order = std::make_shared<const Order>(std::get<ForQuery>(message).order);
  Check(*order);
  for (const std::string& address : addresses) Enqueue(address, order);
}

std::optional<Mail> SimulatedWorkers::Await(Mailbox<Mail>& /*mailbox*/,
                                            std::chrono::milliseconds /*timeout*/) {
  if (!losses_due_.empty() && *losses_due_.begin() <= reports_) {
    losses_due_.erase(losses_due_.begin());
    return LoseWorker();
  }
  while (!busy_.empty()) {
    std::swap(busy_[random_() % busy_.size()], busy_.back());
    Worker& worker = *busy_.back();
    if (!worker.reports.empty() && (worker.orders.empty() || random_() % 2 == 0)) {
      Mail mail{worker.address, std::move(worker.reports.front())};
      worker.reports.pop_front();
      ++reports_;
      ++messages_;
      return mail;
    }
    if (worker.orders.empty()) {
      worker.is_busy = false;
      busy_.pop_back();
      continue;
    }
    Follow(worker, *worker.orders.front());
    worker.orders.pop_front();
    for (auto& [id, part] : worker.parts) Advance(worker, id, part);
  }
  Fail(Fault::kEngine, "the coordinator waits, and no worker has anything to do");
}

void SimulatedWorkers::AddWorker() {
  const std::string address = Cat("host", workers_.size(), ":1");
  workers_[address].address = address;
}

Mail SimulatedWorkers::LoseWorker() {
  const std::vector<Member> alive = Alive();
  Worker& worker = workers_.at(alive[random_() % alive.size()].address);
  worker.is_alive = false;
  const bool is_only_cut_off = random_() % 2 == 0;
  if (!is_only_cut_off) {
    worker.orders.clear();
    worker.reports.clear();
  }
  if (alive.size() == 1 || random_() % 2 == 0) AddWorker();
  return {worker.address, std::nullopt};
}

void SimulatedWorkers::Enqueue(const std::string& address,
                               const std::shared_ptr<const Order>& order) {
  ++messages_;
  Worker& worker = workers_.at(address);
  if (!worker.is_alive) return;
  worker.orders.push_back(order);
  if (!worker.is_busy) busy_.push_back(&worker);
  worker.is_busy = true;
}

void SimulatedWorkers::Check(const Order& order) {
  if (const auto* roster = std::get_if<Roster>(&order)) CheckInputsAreHeld(*roster);
  if (const auto* launch = std::get_if<Launch>(&order)) {
    for (const ActorId actor : launch->part.actors) {
      running_.emplace(launch->part.id, actor);
      const ChannelId id{actor, launch->part.shard};
      EXPECT_EQ(launch->replay.contains(id) ? launch->replay.at(id) : ChannelLineage(),
                acknowledged_[id]);
    }
  }
  if (const auto* acknowledge = std::get_if<Acknowledge>(&order)) {
    const std::pair page(acknowledge->part, acknowledge->page);
    for (auto& [id, added] : unacknowledged_.at(page)) {
      if (added.is_finished) running_.erase({acknowledge->part, id.actor});
      acknowledged_[id].Append(std::move(added));
    }
    unacknowledged_.erase(page);
  }
}

void SimulatedWorkers::CheckInputsAreHeld(const Roster& roster) const {
  std::map<ActorId, int> shards_held;
  std::set<ActorId> consumers;
  for (const PartPlace& part : roster.parts) {
    for (const ActorId actor : part.actors) {
      ++shards_held[actor];
      if (running_.contains({part.id, actor})) consumers.insert(actor);
    }
  }
  for (const ActorId consumer : consumers) {
    for (const Edge& edge : graph_.actors[consumer].inputs) {
      EXPECT_EQ(shards_held[edge.source], graph_.shards) << "for actor " << consumer;
    }
  }
}

void SimulatedWorkers::Follow(Worker& worker, const Order& order) const {
  if (const auto* launch = std::get_if<Launch>(&order)) {
    Part& part = worker.parts[launch->part.id];
    part.shard = launch->part.shard;
    part.unfinished = {launch->part.actors.begin(), launch->part.actors.end()};
    for (const auto& [id, replay] : launch->replay) {
      if (replay.is_finished) part.ended_in_replay.insert(id.actor);
    }
    worker.reports.emplace_back(Ready{launch->part.id});
  } else if (const auto* roster = std::get_if<Roster>(&order)) {
    std::erase_if(worker.parts, [&](const auto& entry) {
      return !std::ranges::binary_search(roster->parts, entry.first, {}, &PartPlace::id);
    });
    for (auto& [id, part] : worker.parts) part.has_started = true;
  } else if (const auto* items = std::get_if<Items>(&order)) {
    if (worker.parts.contains(items->part)) worker.parts[items->part].leases[items->actor] = *items;
  } else if (const auto* milestones = std::get_if<Milestones>(&order)) {
    for (const auto& [actor, tasks] : milestones->finished) worker.finished.insert(actor);
  } else if (std::holds_alternative<End>(order)) {
    worker.parts.clear();
    worker.reports.emplace_back(Ended{});
  }
}

// A reader logs its lease and asks for the next. An executor ends when its sources have.
void SimulatedWorkers::Advance(Worker& worker, PartId id, Part& part) {
  if (!part.has_started) return;
  for (const ActorId number : std::set(part.unfinished)) {
    const Actor& actor = graph_.actors[number];
    const auto is_running = [&](ActorId other) { return part.unfinished.contains(other); };
    const auto has_ended = [&](const Edge& edge) { return worker.finished.contains(edge.source); };
    if (std::ranges::any_of(actor.after, is_running)) continue;
    ChannelLineage added{.is_finished = true};
    if (actor.source) {
      const auto lease = part.leases.extract(number);
      if (!lease) continue;
      for (const uint32_t item : lease.mapped().items) {
        added.steps.push_back({StepInput::Kind::kItem, 0, item});
      }
      added.is_finished = lease.mapped().are_last;
      if (added.is_finished && !part.ended_in_replay.contains(number)) {
        added.steps.push_back({StepInput::Kind::kItemsEnd});
      }
    } else if (!std::ranges::all_of(actor.inputs, has_ended)) {
      continue;
    }
    ++part.pages;
    const JournalPage page{part.pages, {{{number, part.shard}, added}}};
    unacknowledged_[{id, page.number}] = page.lineage;
    worker.reports.emplace_back(Commit{id, page});
    if (added.is_finished) {
      part.unfinished.erase(number);
    } else {
      worker.reports.emplace_back(WantItems{id, number});
    }
  }
}

}  // namespace tammar::internal
