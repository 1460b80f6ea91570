#include "runtime/query_monitor.h"

#include <algorithm>

namespace tammar::internal {
namespace {

std::vector<ActorOutline> OutlineActors(const Graph& graph) {
  std::vector<ActorOutline> outlines;
  for (const Actor& actor : graph.actors) {
    ActorOutline outline{.channels = actor.channels, .after = actor.after};
    for (const Edge& edge : actor.inputs) {
      std::string routing = edge.partitioner.ToString();
      if (edge.is_ordered()) routing += ", in order";
      if (edge.adaptive) {
        routing += Cat(", or as exchange ", edge.adaptive->exchange, " is planned");
      }
      outline.inputs.emplace_back(edge.source, std::move(routing));
    }
    outline.operators = actor.DescribeOperators();
    outlines.push_back(std::move(outline));
  }
  return outlines;
}

// A number that grows while a process works. `moves` alone can stand still during one long call, so
// rows and bytes count too.
size_t WorkDone(const Activity& activity) {
  size_t work = activity.moves + activity.bytes_read + activity.bytes_spilled;
  for (const OperatorActivity& op : activity.operators) work += op.rows;
  return work;
}

}  // namespace

QueryMonitor::QueryMonitor(std::string sql) {
  state_.sql = std::move(sql);
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  state_.started = std::chrono::duration<double>(since_1970).count();
  state_.actors = std::make_shared<const std::vector<ActorOutline>>();
}

void QueryMonitor::BeginRun(const Graph& graph) {
  auto actors = std::make_shared<const std::vector<ActorOutline>>(OutlineActors(graph));
  const std::scoped_lock lock(mutex_);
  ++state_.runs;
  state_.actors = std::move(actors);
  state_.processes.clear();
  state_.items_done = 0;
  state_.items = 0;
  state_.moved_at = Now();
}

void QueryMonitor::NoteRestart(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  ++state_.restarts;
  std::erase_if(state_.processes, [](const ProcessState& process) {
    return process.status == ProcessState::Status::kWorking;
  });
  AddEvent("the query starts again: " + reason);
}

void QueryMonitor::NoteProgress(const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  state_.items_done = progress.done;
  state_.items = progress.total;
}

void QueryMonitor::NoteJoining(const std::string& address) {
  const std::scoped_lock lock(mutex_);
  WorkingProcess(address);
}

void QueryMonitor::NoteActivity(const std::string& address, Activity activity) {
  const std::scoped_lock lock(mutex_);
  ProcessState& process = WorkingProcess(address);
  process.heard_at = Now();
  if (WorkDone(activity) != WorkDone(process.activity)) state_.moved_at = process.heard_at;
  process.activity = std::move(activity);
}

void QueryMonitor::NoteLeaving(const std::string& address, ProcessState::Status status) {
  const std::scoped_lock lock(mutex_);
  ProcessState& process = WorkingProcess(address);
  process.status = status;
  process.activity.KeepOnlyTotals();
  const bool is_lost = status == ProcessState::Status::kLost;
  if (is_lost) ++state_.workers_lost;
  AddEvent(Cat("the worker at ", address, is_lost ? " is lost" : " is drained"));
}

void QueryMonitor::NoteWait(std::string wait) {
  const std::scoped_lock lock(mutex_);
  state_.wait = std::move(wait);
}

void QueryMonitor::NoteEvent(std::string text) {
  const std::scoped_lock lock(mutex_);
  AddEvent(std::move(text));
}

void QueryMonitor::NoteError(std::string message) {
  const std::scoped_lock lock(mutex_);
  if (!state_.error) state_.error = std::move(message);
}

void QueryMonitor::End() {
  const std::scoped_lock lock(mutex_);
  state_.seconds = Now();
  state_.is_over = true;
  state_.wait.clear();
  for (ProcessState& process : state_.processes) process.activity.KeepOnlyTotals();
}

bool QueryMonitor::is_over() const {
  const std::scoped_lock lock(mutex_);
  return state_.is_over;
}

QueryState QueryMonitor::state() const {
  const std::scoped_lock lock(mutex_);
  QueryState state = state_;
  if (!state.is_over) state.seconds = Now();
  return state;
}

QueryState QueryMonitor::summary() const {
  const std::scoped_lock lock(mutex_);
  return {.sql = state_.sql,
          .started = state_.started,
          .seconds = state_.is_over ? state_.seconds : Now(),
          .is_over = state_.is_over,
          .error = state_.error,
          .actors = state_.actors};
}

double QueryMonitor::Now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

ProcessState& QueryMonitor::WorkingProcess(const std::string& address) {
  const auto found = std::ranges::find_if(state_.processes, [&](const ProcessState& process) {
    return process.address == address && process.status == ProcessState::Status::kWorking;
  });
  if (found != state_.processes.end()) return *found;
  state_.processes.push_back({.address = address, .heard_at = Now()});
  return state_.processes.back();
}

void QueryMonitor::AddEvent(std::string text) {
  constexpr size_t kMaxEvents = 200;
  if (state_.events.size() == kMaxEvents) state_.events.erase(state_.events.begin());
  state_.moved_at = Now();
  state_.events.emplace_back(state_.moved_at, std::move(text));
}

}  // namespace tammar::internal
