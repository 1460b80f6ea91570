#pragma once

#include <parquet/bloom_filter.h>

#include <span>

#include "core/string_view.h"

namespace tammar::internal {

/// Builds one of Parquet's Bloom filters. Arrow hashes the values and serializes the filter, but we
/// set the bits, with the vector instructions that Arrow's insertion lacks.
class BloomBuilder {
 public:
  /// Sizes the filter for about this many `values`, and this rate of false positives.
  BloomBuilder(size_t values, double false_share);

  template <class T>
  void Add(std::span<const T> values) {
    hashes_.resize(values.size());
    if constexpr (std::is_same_v<T, StringView>) {
      for (size_t i = 0; i < values.size(); ++i) hashes_[i] = filter_.Hash(values[i].view());
    } else {
      filter_.Hashes(values.data(), static_cast<int>(values.size()), hashes_.data());
    }
    InsertHashes();
  }

  /// Returns the filter with its header, folded to the size that the actual values need.
  std::string Finish();

 private:
  void InsertHashes();

  parquet::BlockSplitBloomFilter filter_;
  double false_share_;
  std::vector<uint32_t> words_;
  std::vector<uint64_t> hashes_;
};

}  // namespace tammar::internal
