#include "storage/ceph/pool_catalog.h"

#include <ctime>
#include <random>
#include <sstream>

#include "storage/ceph/layout/object.h"

namespace tammar::internal::storage {
namespace {

// The prefixes of the catalog's keys. A table's name follows the first, and its id the second.
constexpr const char* kTableKeys = "table/";
constexpr const char* kLooseKeys = "loose/";

std::string RecordOf(const LooseObjects& loose) {
  return Cat(loose.lease_end, ' ', loose.count, ' ', loose.table);
}

std::optional<LooseObjects> ParseRecord(const std::string& id, const std::string& record) {
  LooseObjects loose{.id = id};
  std::istringstream text(record);
  text >> loose.lease_end >> loose.count;
  std::getline(text.ignore(), loose.table, '\0');
  return RecordOf(loose) == record ? std::optional(loose) : std::nullopt;
}

}  // namespace

PoolCatalog::PoolCatalog(const Rados& rados, const StorageSettings& settings)
    : rados_(rados), location_(settings.location), timeout_(settings.timeout) {}

Catalog PoolCatalog::Tables() const {
  Catalog catalog;
  for (const auto& [name, entry] : rados_.Entries(kCatalogObject, kTableKeys)) {
    catalog[name] = DecodeTable(entry, Cat("the entry of '", name, "' in ", location_));
  }
  return catalog;
}

LooseObjects PoolCatalog::Begin(const std::string& table) const {
  Collect();
  std::random_device random;
  LooseObjects draft{table, Cat(random(), '-', random(), '-', random()), 0, NewLeaseEnd()};
  const bool is_recorded =
      rados_.Exchange(kCatalogObject, {{kLooseKeys + draft.id, "", RecordOf(draft)}});
  if (!is_recorded) FailRevoked(draft);
  return draft;
}

void PoolCatalog::Extend(LooseObjects& draft) const {
  const LooseObjects next{draft.table, draft.id, draft.count + 1, NewLeaseEnd()};
  const bool is_renewed =
      rados_.Exchange(kCatalogObject, {{kLooseKeys + draft.id, RecordOf(draft), RecordOf(next)}});
  if (!is_renewed) FailRevoked(draft);
  draft = next;
}

void PoolCatalog::Publish(const LooseObjects& draft, const TableInfo& table) const {
  const std::string key = kLooseKeys + draft.id;
  const std::string entry = EncodeTable(table);
  // If Replace throws, the entry may have been written all the same, so the objects must stay.
  while (!Replace(table.name, EntryOf(table.name), entry, {{key, RecordOf(draft), ""}})) {
    if (rados_.Entries(kCatalogObject, key)[""] != RecordOf(draft)) {
      Discard(draft);
      FailRevoked(draft);
    }
  }
  Collect();
}

bool PoolCatalog::Discard(const LooseObjects& loose) const {
  for (int64_t fragment = 0; fragment < loose.count; ++fragment) {
    if (!rados_.Remove(ObjectName(loose.id, fragment))) return false;
  }
  return rados_.RemoveEntry(kCatalogObject, kLooseKeys + loose.id);
}

void PoolCatalog::Remove(const std::string& table) const {
  std::string entry = EntryOf(table);
  while (!entry.empty()) {
    if (Replace(table, entry, "", {})) break;
    entry = EntryOf(table);
  }
  const bool had_loose_objects = Collect(table);
  if (had_loose_objects || !entry.empty()) return;
  std::vector<std::string> names;
  for (const auto& known : rados_.Entries(kCatalogObject, kTableKeys)) names.push_back(known.first);
  FailUnknown("table", table, names);
}

std::string PoolCatalog::EntryOf(const std::string& table) const {
  return rados_.Entries(kCatalogObject, kTableKeys + table)[""];
}

// The old entry's objects become loose in the same step, so a process may die at any point.
bool PoolCatalog::Replace(const std::string& table, const std::string& old_entry,
                          const std::string& entry, std::vector<KeyChange> more) const {
  more.push_back({kTableKeys + table, old_entry, entry});
  if (old_entry.empty()) return rados_.Exchange(kCatalogObject, more);
  TableInfoPtr old;
  try {
    old = DecodeTable(old_entry, Cat("the catalog is updated, but the old objects of '", table,
                                     "' stay: its entry"));
  } catch (const Error&) {
    // A damaged entry can be replaced too, but its objects cannot be found, which the error says.
    const bool is_replaced = rados_.Exchange(kCatalogObject, more);
    if (is_replaced) throw;
    return false;
  }
  more.push_back(
      {kLooseKeys + old->id, "", RecordOf({table, old->id, std::ssize(old->fragments)})});
  return rados_.Exchange(kCatalogObject, more);
}

bool PoolCatalog::Collect(std::string_view unwanted) const {
  bool has_unwanted = false;
  for (auto [id, record] : rados_.Entries(kCatalogObject, kLooseKeys)) {
    // A writer that still runs may change its record meanwhile.
    while (std::optional<LooseObjects> loose = ParseRecord(id, record)) {
      if (loose->table != unwanted && loose->lease_end > std::time(nullptr)) break;
      has_unwanted |= loose->table == unwanted;
      loose->lease_end = 0;
      const bool is_revoked =
          rados_.Exchange(kCatalogObject, {{kLooseKeys + id, record, RecordOf(*loose)}});
      if (!is_revoked) {
        record = rados_.Entries(kCatalogObject, kLooseKeys + id)[""];
        continue;
      }
      if (Discard(*loose)) break;
      Fail(Fault::kIo, location_, ": cannot remove the unused objects of '", loose->table,
           "'; the next put or rm tries again");
    }
  }
  return has_unwanted;
}

int64_t PoolCatalog::NewLeaseEnd() const {
  // This leaves time to read the next object's rows, and allows for clocks that differ.
  constexpr int64_t kSpareSeconds = 600;
  return std::time(nullptr) + timeout_ + kSpareSeconds;
}

void PoolCatalog::FailRevoked(const LooseObjects& draft) const {
  Fail(Fault::kIo, location_, ": the put of '", draft.table,
       "' was cancelled by an rm, or stalled for so long that its objects were removed");
}

}  // namespace tammar::internal::storage
