// The log to which a scheduler's channels write their lineage, before it is committed.
//
// The journal is cut into numbered *pages*. Channels write to the open page. cluster/committer.h
// seals it and sends it to the coordinator, and the next page opens.
#pragma once

#include <mutex>

#include "runtime/edge_schema.h"
#include "runtime/lineage.h"

namespace tammar::internal {

/// Everything that a scheduler's channels logged between two commits.
struct JournalPage {
  /// Counts from 1.
  uint64_t number = 1;
  Lineage lineage;
  /// The types that were learnt, by edge.
  std::map<size_t, EdgeTypes> types;
  /// The reports for adaptive exchanges (graph/adaptive.h).
  std::map<ChannelId, ChannelStatistics> statistics;

  bool is_blank() const { return lineage.empty() && types.empty() && statistics.empty(); }
};

/// All channels write under one lock. So whatever led to an entry, even in another channel, is on
/// the same page or an earlier one, and any prefix of the pages is a consistent history.
/// Thread-safe.
class Journal {
 public:
  /// Calls `change` with the channel's lineage on the open page, under the lock.
  template <class Change>
  void Write(ChannelId id, Change change) {
    const std::scoped_lock lock(mutex_);
    change(page_.lineage[id]);
  }
  void WriteTypes(size_t edge, EdgeTypes types) {
    const std::scoped_lock lock(mutex_);
    page_.types[edge].Merge(std::move(types));
  }
  void WriteStatistics(ChannelId id, const ChannelStatistics& statistics) {
    const std::scoped_lock lock(mutex_);
    page_.statistics.emplace(id, statistics);
  }

  /// The number of the open page. Once that page is committed, so is everything written so far.
  uint64_t open_page() const {
    const std::scoped_lock lock(mutex_);
    return page_.number;
  }
  bool has_entries() const {
    const std::scoped_lock lock(mutex_);
    return !page_.is_blank();
  }
  /// Returns the open page, and opens the next.
  JournalPage SealPage() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(page_, {.number = page_.number + 1});
  }

 private:
  mutable std::mutex mutex_;
  JournalPage page_;
};

}  // namespace tammar::internal
