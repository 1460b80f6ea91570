#pragma once

#include <mutex>

#include "runtime/edge_schema.h"
#include "runtime/lineage.h"

namespace tammar::internal {

/// What some channels did between two moments.
struct JournalPage {
  /// Counts from 1.
  uint64_t number = 1;
  Lineage lineage;
  /// What was learnt, by edge.
  std::map<size_t, EdgeTypes> types;
  /// For adaptive exchanges.
  std::map<ChannelId, ChannelStatistics> statistics;

  bool is_blank() const { return lineage.empty() && types.empty() && statistics.empty(); }
};

/// The lineage of the channels that one scheduler runs. They all write under one lock, so whatever
/// led to an entry is on its page or an earlier one. Thread-safe.
class Journal {
 public:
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

  /// The page that holds, or follows, everything written so far.
  uint64_t open_page() const {
    const std::scoped_lock lock(mutex_);
    return page_.number;
  }
  bool has_entries() const {
    const std::scoped_lock lock(mutex_);
    return !page_.is_blank();
  }
  JournalPage TurnPage() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(page_, {.number = page_.number + 1});
  }

 private:
  mutable std::mutex mutex_;
  JournalPage page_;
};

}  // namespace tammar::internal
