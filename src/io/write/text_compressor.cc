#include "io/write/text_compressor.h"

#include <arrow/util/compression.h>

#include "core/arrow_status.h"
#include "io/write/formats.h"

namespace tammar::internal {

TextCompressor::TextCompressor(const std::string& compression) {
  if (compression == "none") return;
  codec_ = Unwrap(compression == "gzip"
                      ? arrow::util::Codec::Create(arrow::Compression::GZIP, kGzipLevel)
                      : arrow::util::Codec::Create(arrow::Compression::ZSTD));
}

std::string TextCompressor::Compress(std::string_view text) const {
  if (!codec_) return std::string(text);
  const auto* plain = reinterpret_cast<const uint8_t*>(text.data());
  std::string portion(codec_->MaxCompressedLen(std::ssize(text), plain), '\0');
  portion.resize(Unwrap(codec_->Compress(std::ssize(text), plain, std::ssize(portion),
                                         reinterpret_cast<uint8_t*>(portion.data()))));
  return portion;
}

}  // namespace tammar::internal
