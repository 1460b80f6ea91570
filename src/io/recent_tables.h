#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "io/table.h"

namespace tammar::internal {

/// The tables that were asked for last, by any ordered key. It keeps as many as have 64 MB of
/// metadata, and always the last few. Thread-safe.
template <class Key>
class RecentTables {
 public:
  /// Calls `open` unless the table is there. A second thread that wants it waits for the first.
  TablePtr FindOrOpen(const Key& key, const std::function<TablePtr()>& open) {
    const std::shared_ptr<Slot> slot = SlotOf(key);
    const std::scoped_lock lock(slot->mutex);
    if (slot->table) return slot->table;
    slot->table = open();
    Charge(*slot, slot->table->MetadataBytes());
    return slot->table;
  }

 private:
  static constexpr size_t kMostBytes = size_t{64} << 20;
  static constexpr size_t kFewestTables = 16;
  static constexpr size_t kBytesOfSlot = size_t{8} << 10;

  struct Slot {
    std::mutex mutex;
    TablePtr table;
    // The cache's lock guards these two.
    size_t bytes = 0;
    bool is_kept = true;
  };
  using Entries = std::list<std::pair<Key, std::shared_ptr<Slot>>>;

  std::shared_ptr<Slot> SlotOf(const Key& key) {
    std::unique_lock lock(mutex_);
    if (const auto known = places_.find(key); known != places_.end()) {
      entries_.splice(entries_.begin(), entries_, known->second);
      return entries_.front().second;
    }
    std::shared_ptr<Slot> slot = entries_.emplace_front(key, std::make_shared<Slot>()).second;
    places_[key] = entries_.begin();
    lock.unlock();
    Charge(*slot, kBytesOfSlot);
    return slot;
  }

  void Charge(Slot& slot, size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (!slot.is_kept) return;
    slot.bytes += bytes;
    bytes_ += bytes;
    for (; bytes_ > kMostBytes && entries_.size() > kFewestTables; entries_.pop_back()) {
      const auto& [key, oldest] = entries_.back();
      oldest->is_kept = false;
      bytes_ -= oldest->bytes;
      places_.erase(key);
    }
  }

  std::mutex mutex_;
  Entries entries_;  // The latest first.
  std::map<Key, typename Entries::iterator> places_;
  size_t bytes_ = 0;
};

}  // namespace tammar::internal
