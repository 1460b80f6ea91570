// Integers are packed with a frame of reference. The header has a flag for delta encoding, the bit
// width, the minimum, and with delta encoding the first value. Each value or delta then follows as
// its offset from the minimum. For example, 100, 103, 105, 108 has the deltas 3, 2, 3, and becomes
//
//   header: delta, 1 bit, minimum 2, first 100     offsets: 1, 0, 1
//
// The arithmetic wraps round, so it is exact for any values.
#include "storage/packing.h"

#include <arrow/buffer.h>

#include <bit>

#include "core/cpu.h"
#include "core/lz4.h"

namespace tammar::internal::storage {
namespace {

// One 64-bit load covers a value of this many bits, at whichever bit of a byte the value begins.
constexpr int kWidestPacked = 56;
constexpr size_t kMinCompressedBytes = 128;

uint64_t ZigZag(int64_t number) { return static_cast<uint64_t>(number) << 1 ^ (number >> 63); }
uint64_t FromZigZag(uint64_t number) { return number >> 1 ^ -(number & 1); }

struct IntegerBounds {
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;

  void Add(int64_t value) {
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  int bits() const {
    const int needed =
        std::bit_width(static_cast<uint64_t>(greatest) - static_cast<uint64_t>(least));
    return needed > kWidestPacked ? 64 : needed;
  }
};

int64_t DeltaBetween(int64_t from, int64_t to) {
  return static_cast<int64_t>(static_cast<uint64_t>(to) - static_cast<uint64_t>(from));
}

size_t PackedBytes(size_t count, int bits) { return (count * bits + 7) / 8; }

// Writes up to 8 bytes past the packed bits, which must fall into the buffer's padding.
template <class ValueAt>
void PackBits(size_t count, IntegerBounds bounds, char* out, ValueAt value_at) {
  const int bits = bounds.bits();
  uint64_t pending = 0;
  unsigned filled = 0;
  for (size_t i = 0; bits > 0 && i < count; ++i) {
    pending |= static_cast<uint64_t>(DeltaBetween(bounds.least, value_at(i))) << filled;
    std::memcpy(out, &pending, sizeof pending);
    filled += bits;
    out += filled / 8;
    pending = bits == 64 ? 0 : pending >> (filled & ~7U);
    filled %= 8;
  }
}

// Each value is read with one 64-bit load. The last few would load past the end of `packed`, so
// they are read from a copy.
template <class Store>
void UnpackBits(std::string_view packed, size_t count, int bits, Store store) {
  const uint64_t mask = bits == 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1;
  const bool has_word = bits > 0 && packed.size() >= 8;
  const size_t in_whole_words = has_word ? std::min(count, (packed.size() - 8) * 8 / bits + 1) : 0;
  size_t i = 0;
  for (size_t bit = 0; i < in_whole_words; ++i, bit += bits) {
    store(i, Load<uint64_t>(packed.data() + bit / 8) >> bit % 8 & mask);
  }
  std::array<char, 16> tail{};
  const size_t tail_start = i * bits / 8;
  packed.copy(tail.data(), 8, std::min(tail_start, packed.size()));
  for (size_t bit = i * bits % 8; i < count; ++i, bit += bits) {
    store(i, Load<uint64_t>(tail.data() + bit / 8) >> bit % 8 & mask);
  }
}

// An Arrow buffer that owns one of ours.
class OwnedPacket : public arrow::Buffer {
 public:
  OwnedPacket(internal::Buffer bytes, size_t size)
      : Buffer(bytes.as<uint8_t>(), static_cast<int64_t>(size)), bytes_(std::move(bytes)) {}

 private:
  internal::Buffer bytes_;
};

}  // namespace

char* Packer::Extend(size_t size) {
  bytes_.Grow(size_ + size, size_);
  size_ += size;
  return bytes_.as() + (size_ - size);
}

void Packer::PutNumber(uint64_t number) {
  for (; number >= 0x80; number >>= 7) *Extend(1) = static_cast<char>(number | 0x80);
  *Extend(1) = static_cast<char>(number);
}

void Packer::PutRaw(const void* bytes, size_t size) {
  std::copy_n(static_cast<const char*>(bytes), size, Extend(size));
}

void Packer::PutCompressed(std::string_view bytes) {
  std::string_view stored = bytes;
  if (bytes.size() >= kMinCompressedBytes) stored = CompressLz4(bytes, scratch_).value_or(bytes);
  PutNumber(bytes.size());
  PutNumber(stored.size());
  PutRaw(stored.data(), stored.size());
}

template <class T>
void Packer::PutIntegers(std::span<const T> values) {
  if (values.empty()) return;
  const auto value_at = [values](size_t i) { return static_cast<int64_t>(values[i]); };
  const auto delta_at = [values](size_t i) { return DeltaBetween(values[i], values[i + 1]); };
  const auto bounds_of = [](size_t count, auto at) {
    return Vectorized([=] {
      IntegerBounds bounds;
      for (size_t i = 0; i < count; ++i) bounds.Add(at(i));
      return bounds;
    });
  };
  const IntegerBounds of_values = bounds_of(values.size(), value_at);
  // If the values are unsorted, the first few deltas usually show it, which saves a second pass.
  constexpr size_t kSampledDeltas = 16;
  const size_t deltas = values.size() - 1;
  IntegerBounds of_deltas = bounds_of(std::min(deltas, kSampledDeltas), delta_at);
  if (of_deltas.bits() < of_values.bits()) of_deltas = bounds_of(deltas, delta_at);
  const bool is_delta_encoded = deltas > 0 && of_deltas.bits() < of_values.bits();
  const IntegerBounds& bounds = is_delta_encoded ? of_deltas : of_values;
  PutNumber(is_delta_encoded ? 1 : 0);
  PutNumber(bounds.bits());
  PutNumber(ZigZag(bounds.least));
  if (is_delta_encoded) {
    PutNumber(ZigZag(values[0]));
    PackBits(deltas, bounds, Extend(PackedBytes(deltas, bounds.bits())), delta_at);
  } else {
    PackBits(values.size(), bounds, Extend(PackedBytes(values.size(), bounds.bits())), value_at);
  }
}

Packet Packer::Finish() {
  Packet packet = std::make_shared<OwnedPacket>(std::move(bytes_), size_);
  bytes_ = {};
  size_ = 0;
  return packet;
}

void Unpacker::Require(bool is_well_formed) {
  if (!is_well_formed) Fail(Fault::kData, "a message of the storage protocol is malformed");
}

uint64_t Unpacker::TakeNumber() {
  uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    Require(shift < 64);
    const auto byte = static_cast<uint8_t>(TakeRaw(1)[0]);
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
}

std::string_view Unpacker::TakeRaw(size_t size) {
  Require(size <= rest_.size());
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

Buffer Unpacker::TakeCompressed() {
  const uint64_t size = TakeNumber();
  const std::string_view stored = TakeRaw(TakeNumber());
  Require(size >= stored.size());
  if (size == stored.size()) {
    Buffer bytes(size);
    stored.copy(bytes.as(), size);
    return bytes;
  }
  std::optional<Buffer> bytes = DecompressLz4(stored, size);
  Require(bytes.has_value());
  return std::move(bytes).value();
}

template <class T>
void Unpacker::TakeIntegers(std::span<T> values) {
  if (values.empty()) return;
  const bool is_delta_encoded = TakeNumber() != 0;
  const uint64_t width = TakeNumber();
  Require(width <= kWidestPacked || width == 64);
  const auto bits = static_cast<int>(width);
  const uint64_t least = FromZigZag(TakeNumber());
  T* const out = values.data();
  if (!is_delta_encoded) {
    UnpackBits(TakeRaw(PackedBytes(values.size(), bits)), values.size(), bits,
               [=](size_t i, uint64_t distance) { out[i] = static_cast<T>(least + distance); });
    return;
  }
  uint64_t value = FromZigZag(TakeNumber());
  out[0] = static_cast<T>(value);
  const size_t deltas = values.size() - 1;
  UnpackBits(TakeRaw(PackedBytes(deltas, bits)), deltas, bits, [&](size_t i, uint64_t distance) {
    value += least + distance;
    out[i + 1] = static_cast<T>(value);
  });
}

template void Packer::PutIntegers(std::span<const uint8_t>);
template void Packer::PutIntegers(std::span<const int32_t>);
template void Packer::PutIntegers(std::span<const uint32_t>);
template void Packer::PutIntegers(std::span<const int64_t>);
template void Unpacker::TakeIntegers(std::span<uint8_t>);
template void Unpacker::TakeIntegers(std::span<int32_t>);
template void Unpacker::TakeIntegers(std::span<uint32_t>);
template void Unpacker::TakeIntegers(std::span<int64_t>);

}  // namespace tammar::internal::storage
