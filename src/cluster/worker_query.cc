#include "cluster/worker_query.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "cluster/failure.h"
#include "cluster/stored_pieces.h"
#include "core/portable_function.h"

namespace tammar::internal {

std::shared_ptr<WorkerQuery> WorkerQuery::Start(QueryScope scope) {
  const auto query = std::make_shared<WorkerQuery>(std::move(scope));
  // An exception is turned into a message on the query's thread, since that may call user code.
  query->scope_.fail = [weak = query->weak_from_this()](PartId part, std::exception_ptr error) {
    if (const auto alive = weak.lock()) alive->events_.Post(std::pair(part, std::move(error)));
  };
  std::thread([query] { query->Run(); }).detach();
  return query;
}

std::shared_ptr<OutputStore> WorkerQuery::StoreOf(PartId part) const {
  const std::scoped_lock lock(mutex_);
  const auto found = stores_.find(part);
  return found == stores_.end() ? nullptr : found->second;
}

void WorkerQuery::Follow(const auto& for_parts) {
  for (const auto& [id, part] : parts_) part->Follow(for_parts);
}

void WorkerQuery::Run() noexcept {
  constexpr std::chrono::milliseconds kReportInterval{200};
  while (!events_.is_closed()) {
    try {
      std::optional<Event> event = events_.Take(kReportInterval);
      if (!event) {
        ReportMoves();
      } else if (auto* order = std::get_if<Order>(&*event)) {
        std::visit([this](const auto& held) { Follow(held); }, *order);
      } else {
        const auto& [part, error] = std::get<1>(*event);
        if (parts_.contains(part)) scope_.report(DescribeFailure(error, part));
      }
    } catch (...) {
      scope_.report(DescribeFailure(std::current_exception(), -1));
    }
  }
}

void WorkerQuery::ReportMoves() {
  uint64_t moves = 0;
  for (const auto& [id, part] : parts_) moves += part->scheduler().Wait({}).moves;
  if (std::exchange(reported_moves_, moves) != moves) scope_.report(Moved{});
}

void WorkerQuery::Follow(const Prepare& prepare) {
  if (std::hash<std::string>()(*prepare.graph) != prepare.checksum) Archive::FailMalformed();
  scope_.graph = std::make_shared<const Graph>(FromBytes<Graph>(*prepare.graph));
  scope_.settings = prepare.settings;
  stored_ = prepare.stored;
  scope_.memory->set_limit(prepare.memory_limit);
  if (!prepare.fault) return;
  scope_.note_step = [fault = *prepare.fault, steps = std::make_shared<std::atomic<uint64_t>>()](
                         bool is_replayed, const std::function<void()>& commit) {
    if ((fault.counts_only_replays && !is_replayed) || ++*steps != fault.step) return;
    if (fault.commits_first) commit();
    kill(getpid(), fault.signal);
  };
}

void WorkerQuery::Follow(const Launch& launch) {
  if (!scope_.graph) return;  // Prepare has failed, and said so.
  const PartId id = launch.part.id;
  parts_[id] = std::make_unique<Part>(scope_, launch);
  {
    const std::scoped_lock lock(mutex_);
    stores_[id] = parts_[id]->store();
  }
  scope_.report(Ready{id});
}

void WorkerQuery::Follow(const Roster& roster) {
  for (auto at = parts_.begin(); at != parts_.end();) {
    if (std::ranges::count(roster.parts, at->first, &PartPlace::id) > 0) {
      at++->second->Follow(roster);
    } else {
      stats_.push_back(at->second->Stop());
      at = parts_.erase(at);
    }
  }
}

void WorkerQuery::Follow(const AskWaits& /*ask*/) {
  Waits waits;
  for (const auto& [id, part] : parts_) waits.text += part->scheduler().DescribeWaits();
  scope_.report(std::move(waits));
}

void WorkerQuery::Follow(const End& /*end*/) {
  events_.Close();
  Follow(Roster{});
  scope_.graph.reset();
  scope_.report(Ended{std::move(stats_), StoredPieces::Here().List(stored_)});
}

}  // namespace tammar::internal
