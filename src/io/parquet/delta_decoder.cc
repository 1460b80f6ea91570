#include "io/parquet/delta_decoder.h"

#include "core/string_view.h"
#include "core/type.h"

namespace tammar::internal::pq {
namespace {

[[noreturn]] void FailBadDeltas() { Fail(Fault::kData, "a page of differences is damaged"); }

uint64_t TakeZigzag(Bytes& bytes) { return FromZigzag(bytes.TakeVarint()); }

// out[i] = out[i - 1] + least + the i-th value of `bits` bits. Sums wrap around.
template <class T>
void AddUp(const uint8_t* packed, size_t bits, T least, size_t count, T* out) {
  const auto mask = static_cast<T>((UInt128{1} << bits) - 1);
  T sum = out[-1];
  for (size_t i = 0, bit = 0; i < count; ++i, bit += bits) {
    sum += least + (static_cast<T>(Load<UInt128>(packed + bit / 8) >> bit % 8) & mask);
    out[i] = sum;
  }
}

// After a header and the first value come blocks. Each has its least difference, the bit widths of
// its miniblocks, and then the miniblocks, which hold how far each difference exceeds the least.
template <class T>
Bytes DecodeDeltas(Bytes page, size_t most_values) {
  const size_t block_values = page.TakeVarint();
  const size_t miniblocks = page.TakeVarint();
  const size_t count = page.TakeVarint();
  const size_t miniblock_values = miniblocks == 0 ? 0 : block_values / miniblocks;
  if (miniblock_values == 0 || miniblock_values % 8 != 0 || block_values > INT32_MAX ||
      count > most_values) {
    FailBadDeltas();
  }
  auto plain = std::make_shared<Buffer>(count * sizeof(T));
  T* values = plain->as<T>();
  if (count > 0) values[0] = TakeZigzag(page);
  for (size_t done = 1; done < count;) {
    const T least = TakeZigzag(page);
    const uint8_t* widths = page.Take(miniblocks).data;
    for (size_t miniblock = 0; miniblock < miniblocks && done < count; ++miniblock) {
      const size_t bits = widths[miniblock];
      if (bits > 64) FailBadDeltas();
      const size_t wanted = std::min(miniblock_values, count - done);
      const Bytes packed = page.Take((wanted * bits + 7) / 8);
      AddUp(packed.data, bits, least, wanted, values + done);
      done += miniblock_values;
    }
  }
  return Bytes::Of(std::move(plain), count * sizeof(T));
}

}  // namespace

Bytes DeltasToPlain(Bytes page, size_t width, size_t most_values) {
  if (page.size == 0) return page;  // Every row is null.
  return width == 4 ? DecodeDeltas<uint32_t>(std::move(page), most_values)
                    : DecodeDeltas<uint64_t>(std::move(page), most_values);
}

}  // namespace tammar::internal::pq
