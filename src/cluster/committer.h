#pragma once

#include <condition_variable>

#include "cluster/output_store.h"
#include "cluster/query_scope.h"

namespace tammar::internal {

/// Enforces the write-ahead rule for one fragment: no output leaves the worker before the
/// coordinator has the lineage behind it.
///
///   channel          Committer                  coordinator
///      | logs its steps on page 4                    |
///      | OutputStore::Add(output, page 4)            |
///      |-- Request ----->|                           |
///      |                 |-- Commit: page 4 -------->| records it
///      | logs on page 5  |<-- Acknowledge: page 4 ---|
///      |                 | OutputStore::Release(4), which sends the output
///
/// Channels do not wait for any of this. Only one page is on its way at a time, and whatever is
/// logged meanwhile goes into the next, so commits grow larger and not more frequent under load.
/// Without `fault_tolerance` pages are still sent, but count as acknowledged at once.
///
/// Pages are sealed on the network's thread. Thread-safe.
class Committer : public std::enable_shared_from_this<Committer> {
 public:
  /// How soon a commit is wanted. kSoon waits a moment, so that more outputs can share it.
  enum class Urgency : uint8_t { kNone, kSoon, kNow };

  Committer(QueryScope scope, FragmentId fragment, std::shared_ptr<OutputStore> store)
      : scope_(std::move(scope)), fragment_(fragment), store_(std::move(store)) {}

  const std::shared_ptr<Journal>& journal() const { return journal_; }

  /// Asks for the open page to be committed. Never waits.
  void Request(Urgency urgency);
  /// Raises a pending request to kNow. Does nothing if there is none.
  void Hurry();
  /// Returns once the open page has been acknowledged, or after Stop. Only fault injection uses it.
  void CommitAndWait();
  void Acknowledge(uint64_t page);
  /// No page is sent after this.
  void Stop();

 private:
  void RequestLocked(Urgency urgency);
  void Schedule();
  void Commit(uint64_t page);

  const QueryScope scope_;
  const FragmentId fragment_;
  const std::shared_ptr<OutputStore> store_;
  const std::shared_ptr<Journal> journal_ = std::make_shared<Journal>();
  std::mutex mutex_;
  std::condition_variable acknowledged_changed_;
  Urgency requested_ = Urgency::kNone;
  // The numbers of the last page that was sent, and of the last that was acknowledged.
  uint64_t sent_ = 0;
  uint64_t acknowledged_ = 0;
  bool has_stopped_ = false;
};

}  // namespace tammar::internal
