#pragma once

#include <condition_variable>

#include "cluster/output_store.h"
#include "cluster/query_scope.h"

namespace tammar::internal {

/// Enforces the write-ahead rule for one part. It sends the journal to the coordinator, one page at
/// a time, and releases the outputs that a page covers once the coordinator has acknowledged it.
/// Pages are turned on the network's thread. Thread-safe.
class Committer : public std::enable_shared_from_this<Committer> {
 public:
  enum class Urgency : uint8_t { kNone, kSoon, kNow };

  Committer(QueryScope scope, PartId part, std::shared_ptr<OutputStore> store)
      : scope_(std::move(scope)), part_(part), store_(std::move(store)) {}

  const std::shared_ptr<Journal>& journal() const { return journal_; }

  /// Asks for the open page to be committed. Never waits.
  void Request(Urgency urgency);
  /// Makes a request urgent, if there is one.
  void Hurry();
  /// Returns once the open page has been acknowledged, or after Stop.
  void CommitAndWait();
  void Acknowledge(uint64_t page);
  void Stop();

 private:
  void RequestLocked(Urgency urgency);
  void Schedule();
  void Commit(uint64_t page);

  const QueryScope scope_;
  const PartId part_;
  const std::shared_ptr<OutputStore> store_;
  const std::shared_ptr<Journal> journal_ = std::make_shared<Journal>();
  std::mutex mutex_;
  std::condition_variable acknowledged_changed_;
  Urgency requested_ = Urgency::kNone;
  uint64_t sent_ = 0;
  uint64_t acknowledged_ = 0;
  bool has_stopped_ = false;
};

}  // namespace tammar::internal
