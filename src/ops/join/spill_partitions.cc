#include "ops/join/spill_partitions.h"

#include "core/hash.h"

namespace tammar::internal {

void SpillPartitions::Add(const Batch& batch, std::span<const Column> keys) {
  constexpr size_t kBufferBytes = 128 << 10;
  Buffer scratch;
  auto* hashes = scratch.Scratch<uint64_t>(batch.rows);
  HashRows(keys, batch.rows, hashes, run_.settings.collide_hashes);
  Indices partitions(batch.rows);
  for (size_t i = 0; i < batch.rows; ++i) partitions.data()[i] = PartitionOf(hashes[i], kCount);
  const std::vector<IndicesPtr> groups = GroupRowsByPart(partitions, kCount);
  for (size_t partition = 0; partition < kCount; ++partition) {
    if (groups[partition]->size() == 0) continue;
    std::optional<BatchBuilder>& buffer = buffers_[partition];
    if (!buffer) buffer.emplace(batch.schema);
    buffer->Append(batch, *groups[partition]);
    if (buffer->rows() >= run_.settings.batch_rows || buffer->bytes() >= kBufferBytes) {
      Write(partition);
    }
  }
}

void SpillPartitions::Write(size_t partition) {
  std::optional<BatchBuilder>& buffer = buffers_[partition];
  if (buffer) written_[partition].push_back(file_->Write(buffer->Finish()));
  buffer.reset();
}

void SpillPartitions::Flush() {
  for (size_t partition = 0; partition < kCount; ++partition) Write(partition);
}

}  // namespace tammar::internal
