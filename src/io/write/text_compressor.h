#pragma once

#include <memory>
#include <string>

namespace arrow::util {
class Codec;
}

namespace tammar::internal {

/// Compresses each portion of a text file on its own. That works because a concatenation of gzip
/// or zstd streams is a valid stream. Not thread-safe.
class TextCompressor {
 public:
  /// A portion is full when it has this much text.
  static constexpr size_t kPortionBytes = size_t{2} << 20;

  /// `compression` is "none", "gzip" or "zstd".
  explicit TextCompressor(const std::string& compression);

  std::string Compress(std::string_view text) const;

 private:
  std::shared_ptr<arrow::util::Codec> codec_;
};

}  // namespace tammar::internal
