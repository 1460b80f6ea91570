#include "cluster/query_attempt.h"

#include <algorithm>

#include "cluster/failure.h"

namespace tammar::internal {
namespace {

constexpr double kPollSeconds = std::chrono::duration<double>(kPollInterval).count();

std::string DescribeDecision(int exchange, const ExchangePlan& plan) {
  return Cat("exchange ", exchange, ": ", plan.description);
}

}  // namespace

QueryAttempt::QueryAttempt(Workers& cluster, std::shared_ptr<const Graph> graph, Prepare prepare,
                           const ClusterRun& run, RunStats& stats)
    : cluster_(cluster),
      graph_(std::move(graph)),
      prepare_(std::move(prepare)),
      run_(run),
      stats_(stats),
      tracker_(*graph_),
      next_poll_(cluster.Now() + kPollSeconds),
      watchdog_(prepare_.settings.watchdog_seconds) {
  tracker_.set_time(cluster.Now());
  const size_t other_queries = cluster.Listen(id_, events_);
  first_worker_ = other_queries * graph_->shards;
}

QueryAttempt::~QueryAttempt() {
  for (const std::string& address : prepared_) Send(address, End{});
}

std::vector<StoredSlice> QueryAttempt::Run() {
  while (needs_placing_ || !tracker_.IsComplete()) {
    if (needs_placing_) Place();
    LeaseItems();
    if (needs_tasks_ && !needs_placing_) AddTasks();
    HandleNextEvent();
  }
  return Finish();
}

// The driver ignores the commands that only a whole worker can execute.
void QueryAttempt::ExecuteOnDriver(const auto& command) {
  if constexpr (requires { driver_fragment_->Execute(command); }) {
    if (driver_fragment_) driver_fragment_->Execute(command);
  }
}

// An empty address is the driver's.
void QueryAttempt::Send(const std::string& address, Command command) {
  if (!address.empty()) return cluster_.Send(address, ForQuery{id_, std::move(command)});
  std::visit([this](const auto& held) { ExecuteOnDriver(held); }, command);
}

void QueryAttempt::ExecuteOnDriver(const Launch& launch) {
  const auto post = [events = events_](Report report) { events->Post({"", std::move(report)}); };
  // The error itself is taken from the scheduler, so that it keeps its type.
  const auto fail = [post](FragmentId fragment, const std::exception_ptr&) {
    post(Failed{fragment});
  };
  driver_fragment_.emplace(
      QueryScope{id_, graph_, prepare_.settings, run_.options.memory, cluster_.network(), post,
                 fail, prepare_.peer_timeout_seconds},
      launch);
  post(Ready{launch.fragment.id});
}

void QueryAttempt::Broadcast(const Command& command) {
  cluster_.Broadcast(prepared_, ForQuery{id_, command});
  Send("", command);
}

std::vector<Workers::Member> QueryAttempt::UsableWorkers() {
  std::vector<Workers::Member> workers = cluster_.Alive();
  const auto is_dropped = [&](const Workers::Member& w) { return dropped_.contains(w.address); };
  // If only dropped workers are left, the peers that they could not reach are gone.
  if (std::ranges::all_of(workers, is_dropped)) dropped_.clear();
  std::erase_if(workers, is_dropped);
  return workers;
}

void QueryAttempt::AddTasks() {
  needs_tasks_ = false;
  if (!tracker_.LacksTasks()) return;
  needs_placing_ = tracker_.AddTasks(UsableWorkers());
  if (needs_placing_) Place();
}

// Launches the shards that must run and have no owner, or waits for a worker that can run them.
void QueryAttempt::Place() {
  std::vector<Workers::Member> workers = UsableWorkers();
  if (graph_->shards < std::ssize(workers) && run_.faults.empty()) {
    std::ranges::rotate(workers,
                        workers.begin() + static_cast<ptrdiff_t>(first_worker_ % workers.size()));
  }
  const std::optional<std::vector<Launch>> launches = tracker_.Place(workers);
  if (!launches) return AwaitWorkers();
  needs_placing_ = false;
  waiting_since_.reset();
  if (monitor_) monitor_->NoteWait("");
  for (const Launch& launch : *launches) {
    SendLaunch(launch, FaultFor(launch.fragment.address, workers));
  }
  has_placed_ = true;
  std::erase_if(launching_, [&](FragmentId fragment) { return !IsLive(fragment); });
  AnnounceIfReady();
}

void QueryAttempt::SendLaunch(const Launch& launch, const std::optional<PlannedFault>& fault) {
  const std::string& address = launch.fragment.address;
  if (!address.empty() && !prepared_.contains(address)) {
    prepared_.insert(address);
    prepare_.fault = fault;
    Send(address, prepare_);
  }
  if (!launch.replay.empty()) recovering_.insert(launch.fragment.id);
  if (monitor_ && !address.empty()) MonitorLaunch(launch);
  launching_.insert(launch.fragment.id);
  Send(address, launch);
  Send(address, tracker_.milestones());
  // A worker with a planned fault needs enough items to reach its step, before faster workers
  // take them all.
  const size_t least = fault ? fault->step : 0;
  for (const ActorId actor : launch.fragment.actors) {
    if (!tracker_.LeasesItems(actor)) continue;
    Items items = tracker_.Lease(launch.fragment.id, actor, least);
    Send(address, std::move(items));
  }
}

void QueryAttempt::MonitorLaunch(const Launch& launch) {
  monitor_->NoteJoining(launch.fragment.address);
  size_t steps = 0;
  for (const auto& [id, lineage] : launch.replay) steps += lineage.steps.size();
  if (steps == 0) return;
  monitor_->NoteEvent(Cat("the worker at ", launch.fragment.address, " replays ", steps,
                          steps == 1 ? " step" : " steps",
                          launch.fragment.actors.size() == 1 ? " of actor " : " of actors ",
                          JoinText(launch.fragment.actors)));
}

std::optional<PlannedFault> QueryAttempt::FaultFor(
    const std::string& address, const std::vector<Workers::Member>& workers) const {
  for (const PlannedFault& fault : run_.faults) {
    const bool is_due = !has_placed_ && fault.restarts == stats_.restarts;
    if (is_due && fault.worker < workers.size() && workers[fault.worker].address == address) {
      return fault;
    }
  }
  return std::nullopt;
}

// Fails the query if it has had no usable worker for too long.
void QueryAttempt::AwaitWorkers() {
  // Replacements take a while to start, however soon a loss is noticed.
  constexpr double kMinSeconds = 60;
  constexpr double kWorkerTimeouts = 6;
  const double max_seconds = std::max(kMinSeconds, kWorkerTimeouts * cluster_.timeout_seconds());
  if (cluster_.is_closed()) Fail(Fault::kResources, "the cluster has been closed");
  if (monitor_) monitor_->NoteWait("a worker that can run it");
  if (!waiting_since_) waiting_since_ = Clock::now();
  const std::chrono::duration<double> waited = Clock::now() - *waiting_since_;
  if (waited.count() < max_seconds) return;
  Fail(Fault::kResources, "no worker that can run the query is alive, and none has come");
}

// Sends the list of live fragments, but only once all of them can take subscriptions.
void QueryAttempt::AnnounceIfReady() {
  if (!launching_.empty() || needs_placing_) return;
  FragmentList list;
  for (const auto& [id, fragment] : tracker_.fragments()) list.fragments.push_back(fragment);
  Broadcast(list);
}

bool QueryAttempt::IsLive(FragmentId fragment) const {
  return tracker_.fragments().contains(fragment);
}

// Handles the next event, and does the periodic work if it is due.
void QueryAttempt::HandleNextEvent() {
  std::optional<WorkerEvent> event = cluster_.Await(*events_, kPollInterval);
  tracker_.set_time(cluster_.Now());
  if (event) {
    if (!event->report) return HandleLoss(event->from);
    std::visit([&](auto& report) { Handle(report, event->from); }, *event->report);
  }
  if (cluster_.Now() < next_poll_) return;
  next_poll_ = cluster_.Now() + kPollSeconds;
  if (!is_ending_) PollWorkers();
  ReportProgress();
}

void QueryAttempt::PollWorkers() {
  cluster_.NoteBacklog(id_, tracker_.MeasureBacklog());
  // A worker may have joined.
  needs_tasks_ = true;
  if (const std::optional<std::string> worker = reachability_.TakeWorkerToDrop(cluster_.Now())) {
    dropped_.insert(*worker);
    HandleLoss(*worker);
  }
  if (!draining_.empty()) MoveOffDrainingWorkers();
}

// Lets the tasks of draining workers run to their end. Whatever else those workers have is then
// replayed elsewhere, as after a loss.
void QueryAttempt::MoveOffDrainingWorkers() {
  // The driver needs a moment to take the last outputs of those tasks.
  constexpr double kSecondsToRetire = 0.5;
  std::set<std::string> leaving;
  for (const auto& [address, busy_at] : draining_) leaving.insert(address);
  // Alive lists draining workers only if there is no other. They then go on for as long as they
  // can.
  for (const Workers::Member& worker : cluster_.Alive()) leaving.erase(worker.address);
  for (const std::string& address : leaving) {
    double& busy_at = draining_.at(address);
    if (tracker_.RunsTasksAt(address)) busy_at = cluster_.Now();
    if (cluster_.Now() - busy_at <= kSecondsToRetire) continue;
    const bool had_fragments = LoseFragments(address);
    if (monitor_ && had_fragments) monitor_->NoteLeaving(address, ProcessState::Status::kDrained);
  }
  tracker_.set_draining(std::move(leaving));
}

void QueryAttempt::ReportProgress() {
  Progress progress = tracker_.progress();
  if (watchdog_.DetectStall(moves_)) {
    Broadcast(AskWaits{});
    stall_ = driver_fragment_ ? driver_fragment_->scheduler().DescribeWaits() : "";
    constexpr std::chrono::milliseconds kTimeForAnswers{500};
    stall_due_ = Clock::now() + kTimeForAnswers;
  } else if (stall_due_ && Clock::now() > *stall_due_) {
    progress.stall = std::move(stall_);
    stall_due_.reset();
  }
  if (monitor_ && !is_ending_ && cluster_.Now() >= next_update_) UpdateMonitor(progress);
  if (run_.options.poll) run_.options.poll(progress);
}

// Workers measure only when they are asked, so a query that nobody watches sends nothing.
void QueryAttempt::UpdateMonitor(const Progress& progress) {
  next_update_ = cluster_.Now() + std::chrono::duration<double>(kMonitorInterval).count();
  monitor_->NoteProgress(progress);
  if (driver_fragment_) monitor_->NoteActivity("", driver_fragment_->scheduler().Measure());
  cluster_.Broadcast(prepared_, ForQuery{id_, AskActivity{}});
}

// Gives up the worker's fragments. Returns whether it had any.
bool QueryAttempt::LoseFragments(const std::string& address) {
  std::vector<FragmentId> lost;
  for (const auto& [id, fragment] : tracker_.fragments()) {
    if (fragment.address == address) lost.push_back(id);
  }
  // If the worker comes back, or another process takes its address, it starts afresh.
  if (prepared_.contains(address)) Send(address, End{});
  prepared_.erase(address);
  if (lost.empty()) return false;
  for (const FragmentId fragment : lost) tracker_.Lose(fragment);
  needs_placing_ = true;
  needs_tasks_ = true;
  ++moves_;
  return true;
}

void QueryAttempt::HandleLoss(const std::string& address) {
  awaited_.erase(address);
  if (is_ending_) return;
  const bool had_fragments = LoseFragments(address);
  if (!had_fragments) return;
  if (monitor_) monitor_->NoteLeaving(address, ProcessState::Status::kLost);
  if (!prepare_.settings.fault_tolerance) {
    Fail(Fault::kResources, "the worker at ", address, " is lost, and fault_tolerance is off");
  }
  // User code that kills its process would otherwise go through workers for ever.
  constexpr size_t kMaxLossesPerShard = 10;
  ++stats_.workers_lost;
  if (stats_.workers_lost > kMaxLossesPerShard * graph_->shards) {
    Fail(Fault::kResources, "the query has lost ", stats_.workers_lost,
         " workers; it may be what kills them");
  }
}

void QueryAttempt::Handle(const Unreachable& cut, const std::string& from) {
  if (!IsLive(cut.fragment) || !IsLive(cut.producer) || from.empty()) return;
  const std::string& to = tracker_.fragments().at(cut.producer).address;
  if (to != from) reachability_.NoteUnreachable(from, to, cluster_.Now());
}

void QueryAttempt::Handle(const Draining& /*draining*/, const std::string& from) {
  if (!prepare_.settings.fault_tolerance) return;
  draining_.emplace(from, cluster_.Now());
}

void QueryAttempt::Handle(const Ready& ready, const std::string& /*from*/) {
  const size_t erased = launching_.erase(ready.fragment);
  if (erased > 0) AnnounceIfReady();
}

void QueryAttempt::Handle(Commit& commit, const std::string& from) {
  if (!IsLive(commit.fragment) || is_ending_) return;
  ++moves_;
  const uint64_t page = commit.page.number;
  const Milestones reached = tracker_.Record(commit.fragment, std::move(commit.page));
  if (prepare_.settings.fault_tolerance) Send(from, Acknowledge{commit.fragment, page});
  if (!reached.empty()) Broadcast(reached);
  for (const auto& [exchange, plan] : reached.plans) {
    if (monitor_) monitor_->NoteEvent(DescribeDecision(exchange, plan));
  }
  const size_t fragments = tracker_.fragments().size();
  for (const auto& [actor, shard] : tracker_.RetireTasks()) {
    if (driver_fragment_) driver_fragment_->scheduler().NoteRetired(actor, shard);
  }
  if (tracker_.fragments().size() < fragments) AnnounceIfReady();
}

void QueryAttempt::Handle(const RequestItems& request, const std::string& /*from*/) {
  item_requests_.push_back(request);
}

// Answers the requests for items, apart from those that have to wait (QueryTracker::MayLease).
void QueryAttempt::LeaseItems() {
  // One lease may empty the pool, and so end the wait of an earlier request.
  for (bool has_answered = true; has_answered;) {
    std::vector<RequestItems> waiting;
    for (const RequestItems& request : item_requests_) {
      const bool is_done = TryLease(request);
      if (!is_done) waiting.push_back(request);
    }
    has_answered = waiting.size() < item_requests_.size();
    item_requests_ = std::move(waiting);
  }
}

// Returns false if the request has to wait.
bool QueryAttempt::TryLease(const RequestItems& request) {
  if (!IsLive(request.fragment)) return true;
  const bool may_lease = tracker_.MayLease(request.fragment, request.actor);
  if (!may_lease) return false;
  Items items = tracker_.Lease(request.fragment, request.actor);
  needs_tasks_ |= items.are_last;
  Send(tracker_.fragments().at(request.fragment).address, std::move(items));
  return true;
}

void QueryAttempt::Handle(const Failed& failed, const std::string& from) {
  if (is_ending_ || (failed.fragment != kNoFragment && !IsLive(failed.fragment))) return;
  if (from.empty()) std::rethrow_exception(driver_fragment_->scheduler().Wait({}).error);
  const bool cannot_fit =
      failed.fault == Fault::kResources && recovering_.contains(failed.fragment);
  if (failed.has_diverged || cannot_fit) throw RestartQuery(failed.fault, failed.message);
  Rethrow(failed);
}

void QueryAttempt::Handle(const Moved& /*moved*/, const std::string& /*from*/) { ++moves_; }

void QueryAttempt::Handle(const Waits& waits, const std::string& from) {
  if (!waits.text.empty()) stall_ += Cat("on the worker at ", from, ":\n", waits.text);
}

void QueryAttempt::Handle(Activity& activity, const std::string& from) {
  if (monitor_ && prepared_.contains(from)) monitor_->NoteActivity(from, std::move(activity));
}

void QueryAttempt::CountFinal(const Activity& activity, const std::string& address) {
  activity.AddTo(stats_);
  if (monitor_) monitor_->NoteActivity(address, activity);
}

void QueryAttempt::Handle(const Ended& ended, const std::string& from) {
  if (!awaited_.contains(from)) return;
  awaited_.erase(from);
  CountFinal(ended.activity, from);
  for (const SliceIndex& index : ended.slices) {
    const FragmentPlacement* holder = tracker_.OwnerOf(index.channel);
    if (holder == nullptr || holder->address != from) continue;
    StoredSlice& slice = slices_[index.channel.channel];
    slice.index = index;
    slice.copies.emplace_back(holder->address, index.channel);
  }
}

// Ends the query on all workers, and gathers their statistics and what they stored.
std::vector<StoredSlice> QueryAttempt::Finish() {
  is_ending_ = true;
  if (driver_fragment_) CountFinal(driver_fragment_->Stop(), "");
  // Each of these either answers or is lost. A worker that was lost before is not among them.
  awaited_ = std::exchange(prepared_, {});
  for (const std::string& address : awaited_) Send(address, End{});
  while (!awaited_.empty()) HandleNextEvent();
  stats_.lineage_bytes += tracker_.lineage_bytes();
  for (const auto& [exchange, plan] : tracker_.milestones().plans) {
    stats_.decisions.push_back(DescribeDecision(exchange, plan));
  }
  std::vector<StoredSlice> slices;
  for (auto& [channel, slice] : slices_) slices.push_back(std::move(slice));
  if (run_.stored != 0 && std::ssize(slices) < graph_->actors.back().channels) {
    throw RestartQuery(Fault::kResources, "both copies of a dataset were lost");
  }
  return slices;
}

}  // namespace tammar::internal
