#include "cluster/simulated_workers.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace tammar::internal {

SimulatedWorkers::SimulatedWorkers(const Graph& graph, uint64_t seed,
                                   const std::vector<Mishap>& mishaps, size_t horizon)
    : graph_(graph), random_(seed), shards_(graph.actors.size(), graph.shards) {
  for (int shard = 0; shard < graph.shards; ++shard) AddWorker();
  size_t tick = random_() % horizon;
  for (const Mishap mishap : mishaps) {
    if (random_() % 4 != 0) tick = random_() % horizon;
    mishaps_due_.emplace(tick, mishap);
  }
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

size_t SimulatedWorkers::CountPartsLeft() {
  size_t left = 0;
  for (auto& [address, worker] : workers_) {
    if (worker.state == Worker::State::kGone) continue;
    for (const auto& order : std::exchange(worker.orders, {})) Follow(worker, order);
    left += worker.parts.size();
  }
  return left;
}

std::vector<Workers::Member> SimulatedWorkers::Alive() const {
  std::vector<Member> staying;
  std::vector<Member> draining;
  for (const auto& [address, worker] : workers_) {
    if (worker.state != Worker::State::kAlive) continue;
    (worker.is_draining ? draining : staying).push_back({address});
  }
  return staying.empty() ? draining : staying;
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
  constexpr size_t kPatience = 200 * kTicksPerSecond;
  if (ticks_ - last_commit_tick_ > kPatience) Fail(Fault::kEngine, "the query has stalled");
  while (!thaws_due_.empty() && thaws_due_.begin()->first <= ticks_) {
    Thaw(*thaws_due_.extract(thaws_due_.begin()).mapped());
  }
  if (!mishaps_due_.empty() && mishaps_due_.begin()->first <= ticks_) {
    ++mishaps_so_far_;
    return Befall(mishaps_due_.extract(mishaps_due_.begin()).mapped());
  }
  ++ticks_;
  if (ticks_ % kTicksPerSecond == 0) ComplainOfCuts();
  return NextReport();
}

void SimulatedWorkers::AddWorker() {
  const std::string address = Cat("host", workers_.size(), ":1");
  workers_[address].address = address;
}

SimulatedWorkers::Worker& SimulatedWorkers::PickAlive() {
  std::vector<Worker*> alive;
  for (auto& [address, worker] : workers_) {
    if (worker.state == Worker::State::kAlive) alive.push_back(&worker);
  }
  return *alive[random_() % alive.size()];
}

std::optional<Mail> SimulatedWorkers::Befall(Mishap mishap) {
  Worker& worker = PickAlive();
  switch (mishap) {
    case Mishap::kKill:
      worker.orders.clear();
      worker.reports.clear();
      return Lose(worker, Worker::State::kGone);
    case Mishap::kCutFromDriver:
      return Lose(worker, Worker::State::kGone);
    case Mishap::kFreeze:
      thaws_due_.emplace(ticks_ + random_() % kTicksPerSecond, &worker);
      return Lose(worker, Worker::State::kFrozen);
    case Mishap::kCutFromPeers:
      for (auto& [address, peer] : workers_) {
        if (&peer == &worker || random_() % 2 == 0) continue;
        worker.unreachable.insert(address);
        peer.unreachable.insert(worker.address);
      }
      break;
    case Mishap::kDrain:
      worker.is_draining = true;
      return Mail{worker.address, Draining{}};
    case Mishap::kJoin:
      AddWorker();
      break;
    case Mishap::kSlow:
      worker.is_slow = true;
      break;
  }
  return std::nullopt;
}

Mail SimulatedWorkers::Lose(Worker& worker, Worker::State state) {
  worker.state = state;
  if (Alive().empty() || random_() % 2 == 0) AddWorker();
  return {worker.address, std::nullopt};
}

void SimulatedWorkers::Thaw(Worker& worker) {
  worker.state = Worker::State::kAlive;
  MarkBusy(worker);
}

std::optional<Mail> SimulatedWorkers::NextReport() {
  constexpr size_t kSlowness = 20;
  while (!busy_.empty()) {
    std::swap(busy_[random_() % busy_.size()], busy_.back());
    Worker& worker = *busy_.back();
    if (worker.state == Worker::State::kFrozen ||
        (worker.orders.empty() && worker.reports.empty())) {
      worker.is_busy = false;
      busy_.pop_back();
      continue;
    }
    if (worker.is_slow && random_() % kSlowness != 0) return std::nullopt;
    if (!worker.reports.empty() && (worker.orders.empty() || random_() % 2 == 0)) {
      Mail mail{worker.address, std::move(worker.reports.front())};
      worker.reports.pop_front();
      ++messages_;
      return mail;
    }
    Follow(worker, worker.orders.front());
    worker.orders.pop_front();
    for (auto& [id, part] : worker.parts) Advance(worker, id, part);
  }
  return std::nullopt;
}

void SimulatedWorkers::Enqueue(const std::string& address,
                               const std::shared_ptr<const Order>& order) {
  ++messages_;
  Worker& worker = workers_.at(address);
  if (worker.state == Worker::State::kGone) return;
  worker.orders.push_back(order);
  MarkBusy(worker);
}

void SimulatedWorkers::MarkBusy(Worker& worker) {
  if (!worker.is_busy) busy_.push_back(&worker);
  worker.is_busy = true;
}

void SimulatedWorkers::Check(const Order& order) {
  if (const auto* roster = std::get_if<Roster>(&order)) CheckInputsAreHeld(*roster);
  if (const auto* launch = std::get_if<Launch>(&order)) CheckReplay(*launch);
  if (const auto* milestones = std::get_if<Milestones>(&order)) CheckEnds(*milestones);
  if (const auto* acknowledge = std::get_if<Acknowledge>(&order)) {
    last_commit_tick_ = ticks_;
    const std::pair page(acknowledge->part, acknowledge->page);
    for (auto& [id, added] : unacknowledged_.at(page)) {
      if (added.is_finished) running_.erase({acknowledge->part, id.actor});
      acknowledged_[id].Append(std::move(added));
    }
    unacknowledged_.erase(page);
  }
}

void SimulatedWorkers::CheckReplay(const Launch& launch) {
  const int shard = launch.part.shard;
  for (const ActorId actor : launch.part.actors) {
    running_.emplace(launch.part.id, actor);
    EXPECT_TRUE(shard < shards_[actor] || !ended_.contains(actor)) << "a task after the end";
    shards_[actor] = std::max(shards_[actor], shard + 1);
    const ChannelId id{actor, shard};
    ChannelLineage& known = acknowledged_[id];
    // A task may start afresh if no consumer can have had a row of it, or heard of its end.
    const bool is_seen =
        !known.checksums.empty() || (known.is_finished && graph_.actors[actor].source);
    if (graph_.actors[actor].runs_in_tasks && !is_seen && !launch.replay.contains(id)) known = {};
    EXPECT_EQ(launch.replay.contains(id) ? launch.replay.at(id) : ChannelLineage(), known);
  }
}

void SimulatedWorkers::CheckEnds(const Milestones& milestones) {
  for (const auto& [actor, further_tasks] : milestones.finished) {
    const bool is_news = ended_.insert(actor).second;
    if (!is_news) continue;
    EXPECT_EQ(graph_.shards + further_tasks, shards_[actor]);
    for (int shard = 0; shard < shards_[actor]; ++shard) {
      EXPECT_TRUE((acknowledged_[{actor, shard}].is_finished)) << "in actor " << actor;
    }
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
      EXPECT_EQ(shards_held[edge.source], shards_[edge.source]) << "for actor " << consumer;
    }
  }
}

void SimulatedWorkers::Follow(Worker& worker, const std::shared_ptr<const Order>& order) {
  if (const auto* launch = std::get_if<Launch>(order.get())) {
    Part& part = worker.parts[launch->part.id];
    part.shard = launch->part.shard;
    part.unfinished = {launch->part.actors.begin(), launch->part.actors.end()};
    for (const auto& [id, replay] : launch->replay) {
      if (replay.is_finished) part.ended_in_replay.insert(id.actor);
    }
    worker.reports.emplace_back(Ready{launch->part.id});
  } else if (const auto* roster = std::get_if<Roster>(order.get())) {
    std::erase_if(worker.parts, [&](const auto& entry) {
      return !std::ranges::binary_search(roster->parts, entry.first, {}, &PartPlace::id);
    });
    for (auto& [id, part] : worker.parts) part.has_started = true;
    worker.roster = order;
  } else if (const auto* items = std::get_if<Items>(order.get())) {
    if (worker.parts.contains(items->part)) worker.parts[items->part].leases[items->actor] = *items;
  } else if (const auto* milestones = std::get_if<Milestones>(order.get())) {
    for (const auto& [actor, tasks] : milestones->finished) worker.finished.insert(actor);
  } else if (std::holds_alternative<End>(*order)) {
    worker.parts.clear();
    worker.finished.clear();
    worker.reports.emplace_back(Ended{});
  }
}

// A reader logs its lease, sometimes with an output, and asks for the next. An executor ends when
// its sources have, if it can reach them.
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
      if (!added.steps.empty() && random_() % 3 == 0) added.checksums.push_back(random_());
      added.is_finished = lease.mapped().are_last;
      if (added.is_finished && !part.ended_in_replay.contains(number)) {
        added.steps.push_back({StepInput::Kind::kItemsEnd});
      }
    } else if (!std::ranges::all_of(actor.inputs, has_ended) ||
               !UnreachableSources(worker, actor).empty()) {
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

std::vector<PartId> SimulatedWorkers::UnreachableSources(const Worker& worker, const Actor& actor) {
  std::vector<PartId> sources;
  if (worker.unreachable.empty()) return sources;
  for (const PartPlace& place : std::get<Roster>(*worker.roster).parts) {
    const auto is_there = [&](const Edge& edge) {
      return std::ranges::count(place.actors, edge.source) > 0;
    };
    if (worker.unreachable.contains(place.address) && std::ranges::any_of(actor.inputs, is_there)) {
      sources.push_back(place.id);
    }
  }
  return sources;
}

void SimulatedWorkers::ComplainOfCuts() {
  for (auto& [address, worker] : workers_) {
    if (worker.state != Worker::State::kAlive || !worker.reports.empty()) continue;
    for (const auto& [id, part] : worker.parts) {
      if (!part.has_started) continue;
      for (const ActorId actor : part.unfinished) {
        for (const PartId source : UnreachableSources(worker, graph_.actors[actor])) {
          worker.reports.emplace_back(Unreachable{id, source});
          MarkBusy(worker);
        }
      }
    }
  }
}

}  // namespace tammar::internal
