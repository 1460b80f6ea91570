#include "io/write/bloom_builder.h"

#include "core/cpu.h"
#include "io/write/parquet_portion.h"

namespace tammar::internal {

BloomBuilder::BloomBuilder(size_t values, double false_share)
    : false_share_(false_share),
      words_(parquet::BlockSplitBloomFilter::OptimalNumOfBytes(values, false_share) /
             sizeof(uint32_t)) {
  // Arrow's filter has no hash function until it has been given a size.
  filter_.Init(parquet::BlockSplitBloomFilter::kMinimumBloomFilterBytes);
}

// A hash selects a block of eight words, and one bit in each of them. The salts are those of
// Parquet's specification.
void BloomBuilder::InsertHashes() {
  using Block = uint32_t __attribute__((vector_size(32), aligned(4), may_alias));
  Vectorized([hashes = std::span(hashes_), words = words_.data(), count = words_.size() / 8] {
    constexpr Block kSalts = {0x47b6137bU, 0x44974d91U, 0x8824ad5bU, 0xa2b7289dU,
                              0x705495c7U, 0x2df1424bU, 0x9efc4947U, 0x5c6bfb31U};
    for (const uint64_t hash : hashes) {
      Block& block = reinterpret_cast<Block*>(words)[(hash >> 32) * count >> 32];
      block |= 1U << (static_cast<uint32_t>(hash) * kSalts >> 27);
    }
  });
}

std::string BloomBuilder::Finish() {
  filter_.Init(reinterpret_cast<const uint8_t*>(words_.data()), words_.size() * sizeof(uint32_t));
  filter_.FoldToTargetFpp(false_share_);
  return Serialized(filter_);
}

}  // namespace tammar::internal
