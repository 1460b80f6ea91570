// Lets several channels read in parallel the batches that another library yields one at a time.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>

#include "cluster/held_batch.h"
#include "graph/waker.h"
#include "io/shipped_scan.h"

namespace tammar::internal {

/// Numbers the batches as they arrive, and holds them in memory or on disk. It pulls a batch only
/// when one is asked for. It does so on a thread of its own, because the library may block for
/// long, or run a query itself. Thread-safe.
class Feed : public std::enable_shared_from_this<Feed> {
 public:
  /// `open` is called when the first batch is asked for. Unless the feed `keeps` its batches, each
  /// can be taken only once.
  Feed(std::function<ShippedItem::Batches()> open, bool keeps)
      : open_(std::move(open)), keeps_(keeps) {}

  /// Whether Take would return without waiting. If not, `waker` is called once it would.
  bool IsReady(size_t index, const RunContext& run, const std::shared_ptr<Waker>& waker);
  /// Returns null past the last batch. If the library failed before this batch, throws its error.
  HeldBatchPtr Take(size_t index, const RunContext& run);
  /// Returns the number of batches, once the library has reached its end.
  std::optional<size_t> size() const;

 private:
  /// Starts pulling up to the batch `index`. Returns true if that is there, or never will be. The
  /// caller holds the lock.
  bool Request(size_t index, const RunContext& run);
  void Pull(const std::shared_ptr<MemoryBudget>& memory, const std::string& spill_dir);
  /// Returns null at the end.
  HeldBatchPtr PullOne(const std::shared_ptr<MemoryBudget>& memory, const std::string& spill_dir);

  // Only the thread that pulls uses these three.
  std::function<ShippedItem::Batches()> open_;
  ShippedItem::Batches next_;
  Batch rest_;

  const bool keeps_;
  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<HeldBatchPtr> batches_;
  std::multimap<size_t, std::shared_ptr<Waker>> wakers_;
  size_t wanted_ = 0;
  bool is_pulling_ = false;
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

using FeedPtr = std::shared_ptr<Feed>;

}  // namespace tammar::internal
