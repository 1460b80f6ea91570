#include "cluster/simulated_workers.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace tammar::internal {

SimulatedWorkers::SimulatedWorkers(const Graph& graph, uint64_t seed,
                                   const std::vector<Incident>& incidents, size_t horizon)
    : graph_(graph), random_(seed), shards_(graph.actors.size(), graph.shards) {
  for (int shard = 0; shard < graph.shards; ++shard) AddWorker();
  size_t tick = random_() % horizon;
  for (const Incident incident : incidents) {
    if (random_() % 4 != 0) tick = random_() % horizon;
    incidents_due_.emplace(tick, incident);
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

size_t SimulatedWorkers::CountFragmentsLeft() {
  size_t left = 0;
  for (auto& [address, worker] : workers_) {
    if (worker.state == Worker::State::kGone) continue;
    for (const auto& command : worker.commands) Execute(worker, command);
    worker.commands.clear();
    left += worker.fragments.size();
  }
  return left;
}

std::vector<Workers::Member> SimulatedWorkers::Alive() const {
  std::vector<Member> staying;
  std::vector<Member> draining;
  for (const auto& [address, worker] : workers_) {
    if (worker.state != Worker::State::kAlive) continue;
    std::vector<Member>& list = worker.is_draining ? draining : staying;
    list.push_back({address});
  }
  return staying.empty() ? draining : staying;
}

void SimulatedWorkers::Send(const std::string& address, const ToWorker& message) {
  Broadcast({address}, message);
}

void SimulatedWorkers::Broadcast(const std::set<std::string>& addresses, const ToWorker& message) {
  const auto command = std::make_shared<const Command>(std::get<ForQuery>(message).command);
  Check(*command);
  for (const std::string& address : addresses) Enqueue(address, command);
}

std::optional<WorkerEvent> SimulatedWorkers::Await(BlockingQueue<WorkerEvent>& /*events*/,
                                                   std::chrono::milliseconds /*timeout*/) {
  constexpr size_t kTimeout = 200 * kTicksPerSecond;
  if (ticks_ - last_commit_tick_ > kTimeout) Fail(Fault::kEngine, "the query has stalled");
  while (!resumes_due_.empty() && resumes_due_.begin()->first <= ticks_) {
    Resume(*resumes_due_.extract(resumes_due_.begin()).mapped());
  }
  if (!incidents_due_.empty() && incidents_due_.begin()->first <= ticks_) {
    ++incidents_so_far_;
    return Inject(incidents_due_.extract(incidents_due_.begin()).mapped());
  }
  ++ticks_;
  if (ticks_ % kTicksPerSecond == 0) ReportUnreachablePeers();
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

std::optional<WorkerEvent> SimulatedWorkers::Inject(Incident incident) {
  Worker& worker = PickAlive();
  switch (incident) {
    case Incident::kKill:
      worker.commands.clear();
      worker.reports.clear();
      return Lose(worker, Worker::State::kGone);
    case Incident::kCutFromDriver:
      return Lose(worker, Worker::State::kGone);
    case Incident::kFreeze:
      resumes_due_.emplace(ticks_ + random_() % kTicksPerSecond, &worker);
      return Lose(worker, Worker::State::kFrozen);
    case Incident::kCutFromPeers:
      for (auto& [address, peer] : workers_) {
        if (&peer == &worker || random_() % 2 == 0) continue;
        worker.unreachable.insert(address);
        peer.unreachable.insert(worker.address);
      }
      break;
    case Incident::kDrain:
      worker.is_draining = true;
      return WorkerEvent{worker.address, Draining{}};
    case Incident::kJoin:
      AddWorker();
      break;
    case Incident::kSlow:
      worker.is_slow = true;
      break;
  }
  return std::nullopt;
}

WorkerEvent SimulatedWorkers::Lose(Worker& worker, Worker::State state) {
  worker.state = state;
  if (Alive().empty() || random_() % 2 == 0) AddWorker();
  return {worker.address, std::nullopt};
}

void SimulatedWorkers::Resume(Worker& worker) {
  worker.state = Worker::State::kAlive;
  MarkBusy(worker);
}

std::optional<WorkerEvent> SimulatedWorkers::NextReport() {
  constexpr size_t kSlowness = 20;
  while (!busy_.empty()) {
    std::swap(busy_[random_() % busy_.size()], busy_.back());
    Worker& worker = *busy_.back();
    if (worker.state == Worker::State::kFrozen ||
        (worker.commands.empty() && worker.reports.empty())) {
      worker.is_busy = false;
      busy_.pop_back();
      continue;
    }
    if (worker.is_slow && random_() % kSlowness != 0) return std::nullopt;
    if (!worker.reports.empty() && (worker.commands.empty() || random_() % 2 == 0)) {
      WorkerEvent event{worker.address, std::move(worker.reports.front())};
      worker.reports.pop_front();
      ++messages_;
      return event;
    }
    Execute(worker, worker.commands.front());
    worker.commands.pop_front();
    for (auto& [id, fragment] : worker.fragments) Advance(worker, id, fragment);
  }
  return std::nullopt;
}

void SimulatedWorkers::Enqueue(const std::string& address,
                               const std::shared_ptr<const Command>& command) {
  ++messages_;
  Worker& worker = workers_.at(address);
  if (worker.state == Worker::State::kGone) return;
  worker.commands.push_back(command);
  MarkBusy(worker);
}

void SimulatedWorkers::MarkBusy(Worker& worker) {
  if (!worker.is_busy) busy_.push_back(&worker);
  worker.is_busy = true;
}

void SimulatedWorkers::Check(const Command& command) {
  if (const auto* list = std::get_if<FragmentList>(&command)) CheckInputsAreHeld(*list);
  if (const auto* launch = std::get_if<Launch>(&command)) CheckReplay(*launch);
  if (const auto* milestones = std::get_if<Milestones>(&command)) CheckEnds(*milestones);
  if (const auto* acknowledge = std::get_if<Acknowledge>(&command)) {
    last_commit_tick_ = ticks_;
    const std::pair page(acknowledge->fragment, acknowledge->page);
    for (auto& [id, added] : unacknowledged_.at(page)) {
      if (added.is_finished) running_.erase({acknowledge->fragment, id.actor});
      acknowledged_[id].Append(std::move(added));
    }
    unacknowledged_.erase(page);
  }
}

void SimulatedWorkers::CheckReplay(const Launch& launch) {
  const int shard = launch.fragment.shard;
  for (const ActorId actor : launch.fragment.actors) {
    running_.emplace(launch.fragment.id, actor);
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
  for (const auto& [actor, extra_tasks] : milestones.finished) {
    const bool is_news = ended_.insert(actor).second;
    if (!is_news) continue;
    EXPECT_EQ(graph_.shards + extra_tasks, shards_[actor]);
    for (int shard = 0; shard < shards_[actor]; ++shard) {
      EXPECT_TRUE((acknowledged_[{actor, shard}].is_finished)) << "in actor " << actor;
    }
  }
}

void SimulatedWorkers::CheckInputsAreHeld(const FragmentList& list) const {
  std::map<ActorId, int> shards_held;
  std::set<ActorId> consumers;
  for (const FragmentPlacement& fragment : list.fragments) {
    for (const ActorId actor : fragment.actors) {
      ++shards_held[actor];
      if (running_.contains({fragment.id, actor})) consumers.insert(actor);
    }
  }
  for (const ActorId consumer : consumers) {
    for (const Edge& edge : graph_.actors[consumer].inputs) {
      EXPECT_EQ(shards_held[edge.source], shards_[edge.source]) << "for actor " << consumer;
    }
  }
}

void SimulatedWorkers::Execute(Worker& worker, const std::shared_ptr<const Command>& command) {
  if (const auto* launch = std::get_if<Launch>(command.get())) {
    SimulatedFragment& fragment = worker.fragments[launch->fragment.id];
    fragment.shard = launch->fragment.shard;
    fragment.unfinished = {launch->fragment.actors.begin(), launch->fragment.actors.end()};
    for (const auto& [id, replay] : launch->replay) {
      if (replay.is_finished) fragment.ended_in_replay.insert(id.actor);
    }
    worker.reports.emplace_back(Ready{launch->fragment.id});
  } else if (const auto* list = std::get_if<FragmentList>(command.get())) {
    std::erase_if(worker.fragments, [&](const auto& entry) {
      return !std::ranges::binary_search(list->fragments, entry.first, {}, &FragmentPlacement::id);
    });
    for (auto& [id, fragment] : worker.fragments) fragment.has_started = true;
    worker.list = command;
  } else if (const auto* items = std::get_if<Items>(command.get())) {
    if (worker.fragments.contains(items->fragment)) {
      worker.fragments[items->fragment].leases[items->actor] = *items;
    }
  } else if (const auto* milestones = std::get_if<Milestones>(command.get())) {
    for (const auto& [actor, tasks] : milestones->finished) worker.finished.insert(actor);
  } else if (std::holds_alternative<End>(*command)) {
    worker.fragments.clear();
    worker.finished.clear();
    worker.reports.emplace_back(Ended{});
  }
}

// A reader logs its lease, sometimes with an output, and asks for the next. An executor ends when
// its sources have, if it can reach them.
void SimulatedWorkers::Advance(Worker& worker, FragmentId id, SimulatedFragment& fragment) {
  if (!fragment.has_started) return;
  for (const ActorId number : std::set(fragment.unfinished)) {
    const Actor& actor = graph_.actors[number];
    const auto is_running = [&](ActorId other) { return fragment.unfinished.contains(other); };
    const auto has_ended = [&](const Edge& edge) { return worker.finished.contains(edge.source); };
    if (std::ranges::any_of(actor.after, is_running)) continue;
    ChannelLineage added{.is_finished = true};
    if (actor.source) {
      const auto lease = fragment.leases.extract(number);
      if (!lease) continue;
      for (const uint32_t item : lease.mapped().items) {
        added.steps.push_back({StepInput::Kind::kItem, 0, item});
      }
      if (!added.steps.empty() && random_() % 3 == 0) added.checksums.push_back(random_());
      added.is_finished = lease.mapped().are_last;
      if (added.is_finished && !fragment.ended_in_replay.contains(number)) {
        added.steps.push_back({StepInput::Kind::kItemsEnd});
      }
    } else if (!std::ranges::all_of(actor.inputs, has_ended) ||
               !UnreachableSources(worker, actor).empty()) {
      continue;
    }
    ++fragment.pages;
    const JournalPage page{fragment.pages, {{{number, fragment.shard}, added}}};
    unacknowledged_[{id, page.number}] = page.lineage;
    worker.reports.emplace_back(Commit{id, page});
    if (added.is_finished) {
      fragment.unfinished.erase(number);
    } else {
      worker.reports.emplace_back(RequestItems{id, number});
    }
  }
}

std::vector<FragmentId> SimulatedWorkers::UnreachableSources(const Worker& worker,
                                                             const Actor& actor) {
  std::vector<FragmentId> sources;
  if (worker.unreachable.empty()) return sources;
  for (const FragmentPlacement& place : std::get<FragmentList>(*worker.list).fragments) {
    const auto is_there = [&](const Edge& edge) {
      return std::ranges::count(place.actors, edge.source) > 0;
    };
    if (worker.unreachable.contains(place.address) && std::ranges::any_of(actor.inputs, is_there)) {
      sources.push_back(place.id);
    }
  }
  return sources;
}

void SimulatedWorkers::ReportUnreachablePeers() {
  for (auto& [address, worker] : workers_) {
    if (worker.state != Worker::State::kAlive || !worker.reports.empty()) continue;
    for (const auto& [id, fragment] : worker.fragments) {
      if (!fragment.has_started) continue;
      for (const ActorId actor : fragment.unfinished) {
        for (const FragmentId source : UnreachableSources(worker, graph_.actors[actor])) {
          worker.reports.emplace_back(Unreachable{id, source});
          MarkBusy(worker);
        }
      }
    }
  }
}

}  // namespace tammar::internal
