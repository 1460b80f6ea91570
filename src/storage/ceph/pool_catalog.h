// A pool's catalog: the object that lists its tables, and records the objects that are in no table.
//
// Every object is recorded before it is written, and stays recorded until it is removed, so a
// process can die at any point without leaking objects. A table's objects go through these states:
//
//   Begin, Extend     Publish                 a later Publish or Remove    Discard
//   loose, leased --> in the table's entry --> loose, without a lease  --> gone
//
// Each change is a compare-and-swap on the catalog's keys. Collect revokes an expired lease in that
// way before it removes any object, and a revoked draft cannot be published. So a wrong clock can
// make a writer fail, but cannot cost a table its rows.
#pragma once

#include "storage/catalog.h"
#include "storage/ceph/rados.h"

namespace tammar::internal::storage {

inline constexpr const char* kCatalogObject = "tammar.catalog";

/// The objects of a table that is being written, or that has left the catalog.
struct LooseObjects {
  std::string table;
  std::string id;
  /// The objects are numbered from 0 to below this count.
  int64_t count = 0;
  /// The Unix time from which any process may remove the objects.
  int64_t lease_end = 0;
};

/// Thread-safe.
class PoolCatalog {
 public:
  /// `rados` must outlive it.
  PoolCatalog(const Rados& rados, const StorageSettings& settings);

  Catalog Tables() const;

  /// Records a draft of a table, which has no objects yet.
  LooseObjects Begin(const std::string& table) const;
  /// Counts one more object and renews the lease. Throws an I/O error if the draft was revoked.
  void Extend(LooseObjects& draft) const;
  /// Makes `table` the current table of its name, and removes the objects of the one it replaces.
  /// If the draft was revoked, discards it and throws an I/O error.
  void Publish(const LooseObjects& draft, const TableInfo& table) const;
  /// Removes objects that are in no table and never will be. Returns whether that succeeded.
  bool Discard(const LooseObjects& loose) const;

  /// Removes the table and all drafts of it. Throws a query error if there is neither.
  void Remove(const std::string& table) const;

 private:
  std::string EntryOf(const std::string& table) const;
  /// Swaps the table's entry from `old_entry` to `entry`, atomically with the changes `more`.
  /// Returns false, and changes nothing, if any key does not have its expected value.
  bool Replace(const std::string& table, const std::string& old_entry, const std::string& entry,
               std::vector<KeyChange> more) const;
  /// Discards the loose objects whose lease has ended, and all those of the table `unwanted`.
  /// Returns whether that table had any.
  bool Collect(std::string_view unwanted = {}) const;
  int64_t NewLeaseEnd() const;
  [[noreturn]] void FailRevoked(const LooseObjects& draft) const;

  const Rados& rados_;
  std::string location_;
  int timeout_;
};

}  // namespace tammar::internal::storage
