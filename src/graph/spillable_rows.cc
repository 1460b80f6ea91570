#include "graph/spillable_rows.h"

#include <algorithm>

namespace tammar::internal {

BatchBuilder& SpillableRows::OpenFor(const SchemaPtr& schema) {
  if (open_ && open_->schema() != schema && *open_->schema() != *schema) Seal();
  if (!open_) open_.emplace(schema);
  return *open_;
}

void SpillableRows::Append(const Batch& batch) { OpenFor(batch.schema).Append(batch); }

void SpillableRows::Append(const Batch& batch, std::span<const uint32_t> rows) {
  OpenFor(batch.schema).Append(batch, rows);
}

void SpillableRows::Seal() {
  if (!open_) return;
  const size_t bytes = open_->bytes();
  sealed_rows_ += open_->rows();
  sealed_bytes_ += bytes;
  entries_.push_back({open_->Finish(), bytes});
  open_.reset();
}

void SpillableRows::Extend(const SpillableRows& other) {
  Seal();
  const std::span added = std::span(other.entries_).subspan(other.first_);
  entries_.insert(entries_.end(), added.begin(), added.end());
  sealed_rows_ += other.sealed_rows_;
  sealed_bytes_ += other.sealed_bytes_;
}

void SpillableRows::Spill(const SpillFilePtr& file) {
  Seal();
  for (; first_in_memory_ < entries_.size(); ++first_in_memory_) {
    Entry& entry = entries_[first_in_memory_];
    if (entry.file) continue;
    sealed_bytes_ -= entry.bytes;
    entry = {file->Write(std::get<Batch>(entry.rows)), 0, file};
  }
}

void SpillableRows::Write(const Batch& batch, const SpillFilePtr& file) {
  Spill(file);
  entries_.push_back({file->Write(batch), 0, file});
  sealed_rows_ += batch.rows;
}

Batch SpillableRows::Read(size_t number) const {
  const Entry& entry = entries_[first_ + number];
  if (!entry.file) return std::get<Batch>(entry.rows);
  return entry.file->Read(std::get<SpilledBatch>(entry.rows));
}

Batch SpillableRows::TakeFirst() {
  Batch batch = Read(0);
  sealed_rows_ -= batch.rows;
  sealed_bytes_ -= entries_[first_].bytes;
  entries_[first_] = {};
  ++first_;
  first_in_memory_ = std::max(first_in_memory_, first_);
  return batch;
}

Batch SpillableRows::TakeAll() {
  Seal();
  std::vector<Batch> taken;
  while (batches() > 0) taken.push_back(TakeFirst());
  if (taken.empty()) return {};
  return taken.size() == 1 ? taken[0] : Concatenate(taken);
}

}  // namespace tammar::internal
