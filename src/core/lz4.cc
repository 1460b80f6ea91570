#include "core/lz4.h"

#include <arrow/util/compression.h>

#include "core/arrow_status.h"

namespace tammar::internal {
namespace {

// The largest input that is compressed as one block, and the highest ratio that LZ4 can reach.
constexpr size_t kLargestLz4Block = size_t{1} << 30;
constexpr size_t kGreatestLz4Ratio = 255;

arrow::util::Codec& Lz4() {
  static auto* const kCodec = Unwrap(arrow::util::Codec::Create(arrow::Compression::LZ4)).release();
  return *kCodec;
}

}  // namespace

std::optional<std::string_view> CompressLz4(std::string_view bytes, Buffer& scratch) {
  if (bytes.size() > kLargestLz4Block) return std::nullopt;
  const auto* plain = reinterpret_cast<const uint8_t*>(bytes.data());
  const int64_t most = Lz4().MaxCompressedLen(std::ssize(bytes), plain);
  const int64_t size =
      Unwrap(Lz4().Compress(std::ssize(bytes), plain, most, scratch.Scratch<uint8_t>(most)));
  if (size >= std::ssize(bytes)) return std::nullopt;
  return std::string_view(scratch.as(), size);
}

std::optional<Buffer> DecompressLz4(std::string_view block, size_t size) {
  if (size > kGreatestLz4Ratio * block.size()) return std::nullopt;
  Buffer bytes(size);
  const arrow::Result<int64_t> unpacked =
      Lz4().Decompress(std::ssize(block), reinterpret_cast<const uint8_t*>(block.data()),
                       std::ssize(bytes), bytes.as<uint8_t>());
  if (!unpacked.ok() || *unpacked != std::ssize(bytes)) return std::nullopt;
  return bytes;
}

}  // namespace tammar::internal
