#include "ops/linear/dot_products.h"

#include <cstring>

#include "core/cpu.h"

namespace tammar::internal {
namespace {

constexpr size_t kLanes = PaddedVectors::kBlock;
using Lanes = double __attribute__((vector_size(kLanes * sizeof(double))));

// Multiplies two vectors of `a` with four of `b`, which keeps the eight sums in registers.
inline void AddBlock(const double* a, const double* b, size_t stride, double* out, size_t width) {
  Lanes sums[2][4] = {};  // NOLINT(modernize-avoid-c-arrays): a template drops vector_size.
  for (size_t at = 0; at < stride; at += kLanes) {
    Lanes first;
    Lanes second;
    std::memcpy(&first, a + at, sizeof first);
    std::memcpy(&second, a + stride + at, sizeof second);
#pragma GCC unroll 4
    for (size_t j = 0; j < 4; ++j) {
      Lanes other;
      std::memcpy(&other, b + j * stride + at, sizeof other);
      sums[0][j] += first * other;
      sums[1][j] += second * other;
    }
  }
#pragma GCC unroll 8
  for (size_t n = 0; n < 8; ++n) {
    const Lanes& sum = sums[n / 4][n % 4];
    out[n / 4 * width + n % 4] += (sum[0] + sum[1]) + (sum[2] + sum[3]);
  }
}

}  // namespace

void AddDotProducts(const PaddedVectors& a, const PaddedVectors& b, bool is_symmetric,
                    double* out) {
  const size_t width = PaddedVectors::Padded(b.count());
  Vectorized([left = a[0], right = b[0], count = a.count(), stride = a.stride(), width,
              is_symmetric, out] {
    for (size_t j = 0; j < width; j += 4) {
      const size_t end = is_symmetric && j + 4 < count ? j + 4 : count;
      for (size_t i = 0; i < end; i += 2) {
        AddBlock(left + i * stride, right + j * stride, stride, out + i * width + j, width);
      }
    }
  });
}

}  // namespace tammar::internal
