// Keeps the latest state of one query, for whoever watches it from another thread.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>

#include "graph/graph.h"
#include "runtime/activity.h"

namespace tammar::internal {

/// How often a monitored run is measured.
inline constexpr std::chrono::milliseconds kMonitorInterval{200};

/// A description of an actor, for display.
struct ActorOutline {
  int channels = 0;
  /// The source of each input, and how its rows are routed.
  std::vector<std::pair<ActorId, std::string>> inputs;
  std::vector<ActorId> after;
  /// Its reader, if it has one, and then its operators.
  std::vector<std::string> operators;
};

/// What is known of the driver or of one worker in a run.
struct ProcessState {
  enum class Status : uint8_t { kWorking, kLost, kDrained };

  /// Empty for the driver.
  std::string address;
  Status status = Status::kWorking;
  /// The latest report.
  Activity activity;
  /// When that came, in seconds from the query's start.
  double heard_at = 0;
};

/// A snapshot of a query. Times are in seconds from its start, unless noted.
struct QueryState {
  /// Empty if the query was not made from SQL.
  std::string sql;
  /// When the query started, in seconds since 1970.
  double started = 0;
  double seconds = 0;
  bool is_over = false;
  /// Why it ended early, if it did.
  std::optional<std::string> error;
  size_t workers_lost = 0;
  size_t restarts = 0;
  /// Losses, replays, restarts and decisions, oldest first. Only the latest are kept.
  std::vector<std::pair<double, std::string>> events;
  /// How many task graphs the query has run; a recursion runs many. The members below describe the
  /// latest.
  size_t runs = 0;

  std::shared_ptr<const std::vector<ActorOutline>> actors;
  /// A worker that was lost and came back is here twice.
  std::vector<ProcessState> processes;
  size_t items_done = 0;
  size_t items = 0;
  /// When anything was last seen to happen.
  double moved_at = 0;
  /// What the query as a whole waits for, such as a worker. Empty as a rule.
  std::string wait;
};

/// The thread that waits for the query writes to it, and any thread may read. Thread-safe.
class QueryMonitor {
 public:
  explicit QueryMonitor(std::string sql);

  /// Forgets the counts of any run before.
  void BeginRun(const Graph& graph);
  /// The run starts again, and counts from zero.
  void NoteRestart(const std::string& reason);
  void NoteProgress(const Progress& progress);
  /// Lists a worker that has not reported yet.
  void NoteJoining(const std::string& address);
  /// Replaces that process's last report.
  void NoteActivity(const std::string& address, Activity activity);
  void NoteLeaving(const std::string& address, ProcessState::Status status);
  void NoteWait(std::string wait);
  void NoteEvent(std::string text);
  /// Keeps the first error.
  void NoteError(std::string message);
  void End();

  bool is_over() const;
  QueryState state() const;
  /// As `state`, without the events and processes.
  QueryState summary() const;

 private:
  double Now() const;
  ProcessState& WorkingProcess(const std::string& address);
  void AddEvent(std::string text);

  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  mutable std::mutex mutex_;
  QueryState state_;
};

}  // namespace tammar::internal
