#include "io/parquet/delta_decoder.h"

#include "core/string_view.h"
#include "core/type.h"

namespace tammar::internal::pq {
namespace {

[[noreturn]] void FailBadDeltas() { Fail(Fault::kData, "a page of differences is damaged"); }

uint64_t TakeZigzag(Bytes& bytes) {
  const uint64_t code = bytes.TakeVarint();
  return (code >> 1) ^ -(code & 1);
}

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

template <class T>
Bytes DecodeDeltas(Bytes page, size_t most_values) {
  const size_t block_values = page.TakeVarint();
  const size_t parts = page.TakeVarint();
  const size_t count = page.TakeVarint();
  const size_t part_values = parts == 0 ? 0 : block_values / parts;
  if (part_values == 0 || part_values % 8 != 0 || block_values > INT32_MAX || count > most_values) {
    FailBadDeltas();
  }
  auto plain = std::make_shared<Buffer>(count * sizeof(T));
  T* values = plain->as<T>();
  if (count > 0) values[0] = TakeZigzag(page);
  for (size_t done = 1; done < count;) {
    const T least = TakeZigzag(page);
    const uint8_t* widths = page.Take(parts).data;
    for (size_t part = 0; part < parts && done < count; ++part, done += part_values) {
      const size_t bits = widths[part];
      if (bits > 64) FailBadDeltas();
      const size_t wanted = std::min(part_values, count - done);
      AddUp(page.Take((wanted * bits + 7) / 8).data, bits, least, wanted, values + done);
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
