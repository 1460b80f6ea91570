#include "ops/window/large_partition.h"

#include "ops/sort/row_compare.h"

namespace tammar::internal {

namespace {

uint32_t RowsInBlock(size_t row_bytes, const Settings& settings) {
  constexpr size_t kBatchesInBlock = 4;
  constexpr size_t kMaxBlockRows = size_t{1} << 14;
  return RowsInBatch(std::min(kBatchesInBlock * settings.batch_rows, kMaxBlockRows), row_bytes);
}

}  // namespace

LargePartition::LargePartition(size_t row_bytes, ChannelContext& context, MemoryMeter& meter)
    : context_(context),
      meter_(meter),
      file_(context.run().NewSpillFile()),
      block_rows_(RowsInBlock(row_bytes, context.settings())),
      rows_(NewStore()),
      peers_(NewStore()),
      peer_starts_(NewStore()) {}

void LargePartition::Append(const Batch& rows, std::span<const Column> order) {
  if (rows.rows == 0) return;
  std::vector<uint8_t> changes(rows.rows);
  FlagChanges(order, rows.rows, changes.data());
  if (size() > 0) {
    changes[0] = CompareRows(order, 0, last_order_, 0, std::vector<SortOrder>(order.size())) != 0;
  }
  std::vector<uint32_t> peers(rows.rows);
  std::vector<uint32_t> starts;
  for (uint32_t row = 0; row < rows.rows; ++row) {
    if (changes[row] != 0) starts.push_back(size() + row);
    peers[row] = peer_groups_ + starts.size() - 1;
  }
  peer_groups_ += starts.size();
  peers_.AppendNumbers(peers);
  peer_starts_.AppendNumbers(starts);
  rows_.Append(rows);
  last_order_ = SelectRows(order, Indices::Sequence(rows.rows - 1, 1));
}

void LargePartition::Seal() {
  const uint32_t end = size();
  peer_starts_.AppendNumbers({&end, 1});
  for (PagedRows* store : {&rows_, &peers_, &peer_starts_}) store->Seal();
}

Batch LargePartition::Block(size_t number) const {
  context_.run().CheckCancelled();
  return rows_.Block(number);
}

Frames LargePartition::PeersOf(const PartitionSlice& slice) const {
  const uint32_t first = slice.peers.front();
  const std::vector<uint32_t> starts =
      PeerStarts(*Indices::Sequence(first, slice.peers.back() - first + 2));
  Frames peers;
  for (const uint32_t group : slice.peers) {
    peers.push_back({starts[group - first], starts[group - first + 1]});
  }
  return peers;
}

PartitionSlice LargePartition::SliceAt(size_t block) const {
  const Batch peers = peers_.Block(block);
  const auto* numbers = peers.columns[0].vector()->values<uint32_t>();
  return {
      Block(block), static_cast<uint32_t>(block * block_rows()), {numbers, numbers + peers.rows}};
}

}  // namespace tammar::internal
