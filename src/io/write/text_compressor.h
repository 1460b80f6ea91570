#pragma once

#include <memory>
#include <string>

namespace arrow::util {
class Codec;
}

namespace tammar::internal {

/// Compresses each piece of a text file on its own: gzip and zstd allow such parts in a row. Not
/// thread-safe.
class TextCompressor {
 public:
  /// Of the text in a piece, at which it is full.
  static constexpr size_t kPieceBytes = size_t{2} << 20;

  /// "none", "gzip" or "zstd".
  explicit TextCompressor(const std::string& compression);

  std::string Compress(std::string_view text) const;

 private:
  std::shared_ptr<arrow::util::Codec> codec_;
};

}  // namespace tammar::internal
