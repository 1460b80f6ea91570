#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "io/table.h"

namespace tammar::internal {

/// An LRU cache of the tables, or single files of them, that a worker has opened for drivers. It
/// evicts entries once their metadata exceeds 64 MiB, but always keeps the latest 16. Thread-safe.
///
/// A driver opens a new table whenever a query names a path, and does not say when it drops one. So
/// that those do not fill the cache, it holds the entries of at most 64 of the drivers' tables.
class RecentTables {
 public:
  struct Key {
    uint64_t table = 0;  ///< See FileTable::id.
    size_t file = 0;
    auto operator<=>(const Key&) const = default;
  };

  /// Calls `open` unless the table is cached. A second thread that wants the same table waits for
  /// the first.
  TablePtr FindOrOpen(const Key& key, const std::function<TablePtr()>& open) {
    const std::shared_ptr<Slot> slot = SlotOf(key);
    const std::scoped_lock lock(slot->mutex);
    if (slot->table) return slot->table;
    slot->table = open();
    Charge(*slot, slot->table->MetadataBytes());
    return slot->table;
  }

 private:
  static constexpr size_t kMaxBytes = size_t{64} << 20;
  static constexpr size_t kMinEntries = 16;
  static constexpr size_t kMaxTables = 64;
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
    ++entries_of_table_[key.table];
    lock.unlock();
    Charge(*slot, kBytesOfSlot);
    return slot;
  }

  void Charge(Slot& slot, size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (!slot.is_kept) return;
    slot.bytes += bytes;
    bytes_ += bytes;
    while ((bytes_ > kMaxBytes && entries_.size() > kMinEntries) ||
           entries_of_table_.size() > kMaxTables) {
      const auto& [key, oldest] = entries_.back();
      oldest->is_kept = false;
      bytes_ -= oldest->bytes;
      places_.erase(key);
      --entries_of_table_[key.table];
      if (entries_of_table_[key.table] == 0) entries_of_table_.erase(key.table);
      entries_.pop_back();
    }
  }

  std::mutex mutex_;
  Entries entries_;  // The most recently used comes first.
  std::map<Key, Entries::iterator> places_;
  std::map<uint64_t, size_t> entries_of_table_;
  size_t bytes_ = 0;
};

}  // namespace tammar::internal
