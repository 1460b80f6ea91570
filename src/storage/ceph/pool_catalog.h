// The object that lists a pool's tables, and accounts for the objects that belong to none.
#pragma once

#include "storage/catalog.h"
#include "storage/ceph/rados.h"

namespace tammar::internal::storage {

inline constexpr const char* kCatalogObject = "tammar.catalog";

/// The objects of a table that is being written, or that has left the catalog.
struct LooseObjects {
  std::string table;
  std::string id;
  /// No object has this number or a higher one.
  int64_t count = 0;
  /// Unix time. From then on anyone may remove them.
  int64_t lease_end = 0;
};

/// Thread-safe. Every object is recorded here before it is written, and until it is removed. A
/// record is revoked before its objects go, and a revoked one cannot be published. So a wrong clock
/// can make a writer fail, but cannot cost a table its rows.
class PoolCatalog {
 public:
  /// `rados` must outlive it.
  PoolCatalog(const Rados& rados, const StorageSettings& settings);

  Catalog Tables() const;

  /// Records a new table without objects.
  LooseObjects Begin(const std::string& table) const;
  /// Counts one more object and renews the lease. Throws an I/O error if it was revoked.
  void Extend(LooseObjects& draft) const;
  /// Makes `table` that of its name, and removes the objects of the one before. If the draft was
  /// revoked, discards it and throws an I/O error.
  void Publish(const LooseObjects& draft, const TableInfo& table) const;
  /// Removes objects that are in no table and never will be. Returns whether that succeeded.
  bool Discard(const LooseObjects& loose) const;

  /// Removes the table and all drafts of it. Throws a query error if there is neither.
  void Remove(const std::string& table) const;

 private:
  std::string EntryOf(const std::string& table) const;
  bool Replace(const std::string& table, const std::string& old_entry, const std::string& entry,
               std::vector<KeyChange> more) const;
  /// Discards what has no lease, and the drafts of `unwanted`. Returns whether that had any.
  bool Collect(std::string_view unwanted = {}) const;
  int64_t NewLeaseEnd() const;
  [[noreturn]] void FailRevoked(const LooseObjects& draft) const;

  const Rados& rados_;
  std::string location_;
  int timeout_;
};

}  // namespace tammar::internal::storage
