#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "io/table.h"

namespace tammar::internal {

/// The tables that were asked for last, by any ordered key. Thread-safe.
template <class Key>
class RecentTables {
 public:
  explicit RecentTables(size_t capacity) : capacity_(capacity) {}

  /// Calls `open` unless the table is there. A second thread that wants it waits for the first.
  TablePtr FindOrOpen(const Key& key, const std::function<TablePtr()>& open) {
    const std::shared_ptr<Slot> slot = SlotOf(key);
    const std::scoped_lock lock(slot->mutex);
    if (!slot->table) slot->table = open();
    return slot->table;
  }

 private:
  struct Slot {
    std::mutex mutex;
    TablePtr table;
  };
  using Entries = std::list<std::pair<Key, std::shared_ptr<Slot>>>;

  std::shared_ptr<Slot> SlotOf(const Key& key) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = places_.find(key); known != places_.end()) {
      entries_.splice(entries_.begin(), entries_, known->second);
      return entries_.front().second;
    }
    if (entries_.size() == capacity_) {
      places_.erase(entries_.back().first);
      entries_.pop_back();
    }
    entries_.emplace_front(key, std::make_shared<Slot>());
    places_[key] = entries_.begin();
    return entries_.front().second;
  }

  const size_t capacity_;
  std::mutex mutex_;
  Entries entries_;  // The latest first.
  std::map<Key, typename Entries::iterator> places_;
};

}  // namespace tammar::internal
