// The dot products of all pairs of vectors from two sets, blocked for the cache and for SIMD.
#pragma once

#include <cstddef>
#include <vector>

namespace tammar::internal {

/// Vectors of one length, padded with zeros to the blocks that AddDotProducts works in.
class PaddedVectors {
 public:
  static constexpr size_t kBlock = 4;
  static constexpr size_t Padded(size_t size) { return (size + kBlock - 1) / kBlock * kBlock; }

  /// Makes room for `count` vectors of `length` zeros.
  void Reset(size_t count, size_t length) {
    count_ = count;
    stride_ = Padded(length);
    values_.assign(Padded(count) * stride_, 0);
  }

  size_t count() const { return count_; }
  size_t stride() const { return stride_; }
  double* operator[](size_t index) { return values_.data() + index * stride_; }
  const double* operator[](size_t index) const { return values_.data() + index * stride_; }

 private:
  size_t count_ = 0;
  size_t stride_ = 0;
  std::vector<double> values_;
};

/// Adds the dot product of a[i] and b[j] to out[i * Padded(b.count()) + j]. `out` must have
/// Padded(a.count()) such rows. With `is_symmetric`, it may leave out j < i.
///
/// A product has the same bits wherever its vectors lie in their sets, and on every CPU.
void AddDotProducts(const PaddedVectors& a, const PaddedVectors& b, bool is_symmetric, double* out);

}  // namespace tammar::internal
