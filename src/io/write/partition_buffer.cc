#include "io/write/partition_buffer.h"

#include <algorithm>

#include "graph/pending_input.h"

namespace tammar::internal {

PartitionBuffer::PartitionBuffer(SchemaPtr schema, ChannelContext& context, MemoryMeter& meter)
    : context_(context), memory_(*context.run().memory, meter), rows_(std::move(schema)) {
  std::vector<Field> fields = rows_.schema()->fields();
  std::string name = "partition";
  while (rows_.schema()->Find(name)) name += '_';
  fields.push_back({name, TypeId::kInt32});
  numbered_ = MakeSchema(std::move(fields));
}

void PartitionBuffer::Add(const Batch& batch, std::span<const uint32_t> rows,
                          std::span<const uint32_t> partitions) {
  constexpr size_t kMaxBytes = size_t{32} << 20;
  // Shorter runs would be so many that merging them took more memory than they save.
  constexpr size_t kMinBytes = size_t{1} << 20;
  rows_.Append(batch, rows);
  for (const uint32_t row : rows) partitions_.push_back(partitions[row]);
  const size_t bytes = rows_.bytes();
  const bool fits = memory_.Resize(bytes);
  if (bytes < kMinBytes) return;
  bool spills = bytes >= kMaxBytes;
  // Whether the rows fit depends on the free memory, so that choice is logged for a replay.
  if (!spills) spills = context_.Decide(!fits);
  if (spills) Spill();
}

// Sorts the buffered rows by counting, which keeps the order within each partition.
Batch PartitionBuffer::TakeSorted() {
  std::vector<uint32_t> starts(std::ranges::max(partitions_) + 2);
  for (const uint32_t partition : partitions_) ++starts[partition + 1];
  for (size_t i = 1; i < starts.size(); ++i) starts[i] += starts[i - 1];
  const auto order = Indices::Make(partitions_.size());
  const auto numbers = Vector::Make(TypeId::kInt32, partitions_.size());
  for (size_t row = 0; row < partitions_.size(); ++row) {
    const uint32_t place = starts[partitions_[row]];
    ++starts[partitions_[row]];
    order->data()[place] = row;
    numbers->mutable_values<uint32_t>()[place] = partitions_[row];
  }
  partitions_.clear();
  Batch sorted = rows_.Finish().Select(order);
  sorted.schema = numbered_;
  sorted.columns.emplace_back(numbers);
  return sorted;
}

void PartitionBuffer::Spill() {
  // Merging holds one batch of each run.
  constexpr size_t kBatchesInRun = 256;
  constexpr size_t kMinRows = 64;
  if (!file_) file_ = context_.run().NewSpillFile();
  const Batch sorted = TakeSorted();
  const size_t step =
      std::max(sorted.rows / kBatchesInRun, RowsInBatch(kMinRows, 8 * RowBytes(sorted)));
  Run& run = runs_.emplace_back();
  for (size_t row = 0; row < sorted.rows; row += step) {
    run.spilled.Write(sorted.Slice(row, std::min(step, sorted.rows - row)), file_);
  }
  memory_.Resize(0);
  Enqueue(runs_.size() - 1);
}

void PartitionBuffer::Enqueue(size_t run) {
  auto& [spilled, current, offset] = runs_[run];
  if (offset == current.rows) {
    current = spilled.batches() == 0 ? Batch() : spilled.TakeFirst();
    offset = 0;
    if (current.rows == 0) return;
  }
  heads_.emplace(current.columns.back().At<uint32_t>(offset), run);
}

bool PartitionBuffer::Next(uint32_t& partition, Batch& rows) {
  if (!partitions_.empty()) {
    runs_.push_back({.current = TakeSorted()});
    Enqueue(runs_.size() - 1);
  }
  if (heads_.empty()) return false;
  const size_t index = heads_.begin()->second;
  partition = heads_.begin()->first;
  heads_.erase(heads_.begin());
  Run& run = runs_[index];
  const size_t limit = std::min(run.current.rows, run.offset + kUserBatchRows);
  size_t end = run.offset;
  while (end < limit && run.current.columns.back().At<uint32_t>(end) == partition) ++end;
  rows = run.current.Slice(run.offset, end - run.offset);
  rows.schema = rows_.schema();
  rows.columns.pop_back();
  run.offset = end;
  Enqueue(index);
  return true;
}

}  // namespace tammar::internal
