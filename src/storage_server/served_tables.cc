#include "storage_server/served_tables.h"

namespace tammar::internal::storage {

ServedTables::ServedTables(TableLocations locations) : locations_(std::move(locations)) {
  for (const auto& [name, paths] : locations_) {
    entries_[name].files = std::make_shared<StoredFiles>(name, ListTableFiles(paths));
  }
}

StoredFilesPtr ServedTables::Reopened(const std::string& name) const {
  const TableFiles files = ListTableFiles(locations_.at(name));
  {
    const std::scoped_lock lock(mutex_);
    const StoredFilesPtr& known = entries_.at(name).files;
    if (IdOfFiles(files) == known->info().id) return known;
  }
  return std::make_shared<StoredFiles>(name, files);
}

std::vector<StoredFilesPtr> ServedTables::Refresh() {
  constexpr size_t kMaxEarlier = 4;
  std::vector<StoredFilesPtr> tables;
  for (const auto& [name, paths] : locations_) {
    StoredFilesPtr files;
    std::exception_ptr fault;
    try {
      files = Reopened(name);
    } catch (const Error&) {
      fault = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    Entry& entry = entries_.at(name);
    entry.fault = fault;
    if (files && files != entry.files) {
      entry.earlier.push_back(entry.files);
      entry.files = files;
      if (entry.earlier.size() > kMaxEarlier) entry.earlier.pop_front();
    }
    tables.push_back(entry.files);
  }
  return tables;
}

const ServedTables::Entry& ServedTables::EntryOf(const std::string& name) const {
  if (entries_.contains(name)) return entries_.at(name);
  std::vector<std::string> names;
  for (const auto& [known, entry] : entries_) names.push_back(known);
  FailUnknown("table", name, names);
}

StoredFilesPtr ServedTables::Find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const Entry& entry = EntryOf(name);
  if (entry.fault) std::rethrow_exception(entry.fault);
  return entry.files;
}

StoredFilesPtr ServedTables::Find(const std::string& name, const std::string& id) const {
  {
    const std::scoped_lock lock(mutex_);
    for (const StoredFilesPtr& files : EntryOf(name).earlier) {
      if (files->info().id == id) return files;
    }
  }
  StoredFilesPtr files = Find(name);
  if (files->info().id == id) return files;
  Fail(Fault::kIo, "the table '", name, "' has changed; refresh and read it again");
}

}  // namespace tammar::internal::storage
