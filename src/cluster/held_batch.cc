#include "cluster/held_batch.h"

#include <map>

namespace tammar::internal {

// All held batches of the process.
struct HeldBatch::Registry {
  static Registry& Here() {
    static auto* const kHere = new Registry;
    return *kHere;
  }

  bool Exceeds(size_t limit) const { return meter.held > limit / 2; }

  // All batches share one file in each folder, since a process can keep only so many open.
  std::shared_ptr<SpillFile> FileIn(const std::string& directory) {
    std::shared_ptr<SpillFile> file = files[directory].lock();
    if (file) return file;
    file = std::make_shared<SpillFile>(directory, bytes_spilled);
    files[directory] = file;
    return file;
  }

  MemoryMeter meter;
  std::atomic<size_t> bytes_spilled = 0;
  // Guards the members below. Lock it before any batch's own mutex.
  std::mutex mutex;
  std::list<HeldBatch*> in_memory;
  std::map<std::string, std::weak_ptr<SpillFile>> files;
};

HeldBatch::HeldBatch(Batch batch, std::shared_ptr<MemoryBudget> memory,
                     const std::string& spill_dir)
    : schema_(batch.schema),
      rows_(batch.rows),
      bytes_(batch.Bytes()),
      memory_(std::move(memory)),
      reservation_(*memory_, Registry::Here().meter),
      columns_(std::move(batch.columns)) {
  Registry& registry = Registry::Here();
  reservation_.Resize(bytes_);
  std::unique_lock lock(registry.mutex);
  if (!registry.Exceeds(memory_->limit())) {
    place_ = registry.in_memory.insert(registry.in_memory.end(), this);
    return;
  }
  std::shared_ptr<SpillFile> file = registry.FileIn(spill_dir);
  lock.unlock();
  Spill(std::move(file));
}

HeldBatch::~HeldBatch() {
  Registry& registry = Registry::Here();
  std::unique_lock lock(registry.mutex);
  if (place_) registry.in_memory.erase(*place_);
  lock.unlock();
  for (const SpilledBatch& column : spilled_) file_->Free(column);
}

size_t HeldBatch::FitLimit(size_t limit, const std::string& spill_dir) {
  Registry& registry = Registry::Here();
  const std::scoped_lock lock(registry.mutex);
  size_t bytes = 0;
  while (registry.Exceeds(limit) && !registry.in_memory.empty()) {
    HeldBatch& oldest = *registry.in_memory.front();
    oldest.Spill(registry.FileIn(spill_dir));
    oldest.place_.reset();
    registry.in_memory.pop_front();
    bytes += oldest.bytes_;
  }
  return bytes;
}

void HeldBatch::Spill(std::shared_ptr<SpillFile> file) {
  const std::scoped_lock lock(mutex_);
  std::vector<SpilledBatch> spilled;
  for (size_t i = 0; i < columns_.size(); ++i) {
    spilled.push_back(file->Write(Batch{MakeSchema({(*schema_)[i]}), {columns_[i]}, rows_}));
  }
  file_ = std::move(file);
  spilled_ = std::move(spilled);
  columns_.clear();
  reservation_.Resize(0);
}

bool HeldBatch::is_spilled() const {
  const std::scoped_lock lock(mutex_);
  return file_ != nullptr;
}

Batch HeldBatch::Read(const SchemaPtr& columns) const {
  Batch batch{columns, {}, rows_};
  const std::scoped_lock lock(mutex_);
  for (const Field& field : columns->fields()) {
    const size_t index = schema_->IndexOf(field.name);
    batch.columns.push_back(file_ ? file_->Read(spilled_[index]).columns[0] : columns_[index]);
  }
  return batch;
}

}  // namespace tammar::internal
