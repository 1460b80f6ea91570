#include "cluster/worker_query.h"

#include <algorithm>

#include "cluster/dataset_store.h"
#include "cluster/failure.h"
#include "cluster/faults/fault_hook.h"
#include "core/portable_function.h"

namespace tammar::internal {

std::shared_ptr<WorkerQuery> WorkerQuery::Start(QueryScope scope,
                                                std::shared_ptr<ThreadPool::Group> threads) {
  const auto query = std::make_shared<WorkerQuery>(std::move(scope), std::move(threads));
  const std::weak_ptr<WorkerQuery> weak = query;
  // An exception is turned into a message on an I/O thread, since that may call user code.
  query->scope_.fail = [weak](FragmentId fragment, std::exception_ptr error) {
    if (const auto alive = weak.lock()) {
      alive->PostEvent(FragmentFailure{fragment, std::move(error)});
    }
  };
  constexpr std::chrono::milliseconds kReportInterval{200};
  query->scope_.network->loop().Repeat(kReportInterval, [weak] {
    const auto alive = weak.lock();
    if (alive) alive->PostEvent(ReportIsDue{});
    return alive != nullptr;
  });
  return query;
}

std::shared_ptr<OutputStore> WorkerQuery::StoreOf(FragmentId fragment) const {
  const std::scoped_lock lock(mutex_);
  const auto found = stores_.find(fragment);
  return found == stores_.end() ? nullptr : found->second;
}

void WorkerQuery::Execute(const auto& command) {
  for (const auto& [id, fragment] : fragments_) fragment->Execute(command);
}

void WorkerQuery::PostEvent(Event event) {
  const std::scoped_lock lock(mutex_);
  events_.push_back(std::move(event));
  if (is_handling_) return;
  is_handling_ = true;
  threads_->Post([self = shared_from_this()] { self->HandleEvents(); });
}

void WorkerQuery::HandleEvents() noexcept {
  while (true) {
    std::unique_lock lock(mutex_);
    is_handling_ = !events_.empty();
    if (!is_handling_) return;
    const Event event = std::move(events_.front());
    events_.pop_front();
    lock.unlock();
    try {
      std::visit([this](const auto& held) { Handle(held); }, event);
    } catch (...) {
      scope_.report(DescribeFailure(std::current_exception(), kNoFragment));
    }
  }
}

void WorkerQuery::Handle(const Command& command) {
  std::visit([this](const auto& held) { Execute(held); }, command);
}

void WorkerQuery::Handle(const FragmentFailure& failure) {
  if (fragments_.contains(failure.fragment)) {
    scope_.report(DescribeFailure(failure.error, failure.fragment));
  }
}

void WorkerQuery::Handle(ReportIsDue /*due*/) {
  uint64_t moves = 0;
  for (const auto& [id, fragment] : fragments_) moves += fragment->scheduler().Wait({}).moves;
  if (moves > reported_moves_) scope_.report(Moved{});
  reported_moves_ = moves;
}

void WorkerQuery::Execute(const Prepare& prepare) {
  if (std::hash<std::string>()(*prepare.graph) != prepare.checksum) Archive::FailMalformed();
  scope_.graph = std::make_shared<const Graph>(FromBytes<Graph>(*prepare.graph));
  scope_.settings = prepare.settings;
  scope_.peer_timeout_seconds = prepare.peer_timeout_seconds;
  stored_ = prepare.stored;
  scope_.memory = std::make_shared<MemoryBudget>(prepare.memory_limit);
  HeldBatch::FitLimit(prepare.memory_limit, prepare.settings.spill_dir);
  if (prepare.fault) PlanFault(*prepare.fault, scope_);
}

void WorkerQuery::Execute(const Launch& launch) {
  if (!scope_.graph) return;  // Prepare has failed, and said so.
  const FragmentId id = launch.fragment.id;
  fragments_[id] = std::make_unique<QueryFragment>(scope_, launch);
  {
    const std::scoped_lock lock(mutex_);
    stores_[id] = fragments_[id]->store();
  }
  scope_.report(Ready{id});
}

void WorkerQuery::Execute(const FragmentList& list) {
  for (auto at = fragments_.begin(); at != fragments_.end();) {
    if (std::ranges::count(list.fragments, at->first, &FragmentPlacement::id) > 0) {
      at->second->Execute(list);
      ++at;
    } else {
      stopped_activity_.Add(at->second->Stop());
      at = fragments_.erase(at);
    }
  }
}

void WorkerQuery::Execute(const AskWaits& /*ask*/) {
  Waits waits;
  for (const auto& [id, fragment] : fragments_) waits.text += fragment->scheduler().DescribeWaits();
  scope_.report(std::move(waits));
}

void WorkerQuery::Execute(const AskActivity& /*ask*/) {
  Activity activity = stopped_activity_;
  for (const auto& [id, fragment] : fragments_) activity.Add(fragment->scheduler().Measure());
  scope_.report(std::move(activity));
}

void WorkerQuery::Execute(const End& /*end*/) {
  Execute(FragmentList{});
  scope_.graph.reset();
  scope_.report(Ended{std::move(stopped_activity_), DatasetStore::Here().List(stored_)});
}

}  // namespace tammar::internal
